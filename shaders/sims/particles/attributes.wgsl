// Reads and writes a particle's attributes, around a user's `motion`.

var<storage, read_write> particle_attributes: array<ParticleAttributes>;
var<private> attributes: ParticleAttributes;

fn load_attributes(slot: u32) {
    attributes = ParticleAttributes();
    if !is_newborn() {
        attributes = particle_attributes[slot];
    }
}

fn store_attributes(slot: u32) {
    particle_attributes[slot] = attributes;
}
