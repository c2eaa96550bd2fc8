// Reads contacts, and writes each as a record whose tag is a fingerprint of its pair of handles,
// by which a lookup table can find it again. One invocation is one contact.

var<uniform> count: u32;
var<storage, read> contacts: array<Contact>;
var<storage, read_write> live: Launch;

@compute @workgroup_size(WORKGROUP_SIZE)
fn remember(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index == 0u {
        live = launch_for(count);
    }
    if index >= count {
        return;
    }
    let it = contacts[index];
    let swaps = SAME_SET && (it.owner_a.x > it.owner_b.x || (it.owner_a.x == it.owner_b.x && it.owner_a.y > it.owner_b.y));
    let a = select(it.owner_a, it.owner_b, swaps);
    let b = select(it.owner_b, it.owner_a, swaps);
    let event = ContactEvent(Handle(b.x, b.y), 0u, select(it.normal, -it.normal, swaps), it.depth, it.time);
    storage_records[index] = storage_pack(KnownContact(Handle(a.x, a.y), event), vec3(threefry(a, b) & vec2(ENTITY_ID_BITS, ~0u), 0u));
}
