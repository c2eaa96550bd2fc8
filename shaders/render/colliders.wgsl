// Reads colliders and their contacts, and writes a sphere for each collider.

var<uniform> count: u32;
// 1 for each end of a contact that is one of these colliders.
var<uniform> ends: vec2u;
var<storage, read> colliders: array<Collider>;
var<storage, read> contacts: array<Contact>;
var<storage, read_write> wires: array<Wire>;

// One invocation is one collider.
@compute @workgroup_size(WORKGROUP_SIZE)
fn outline_colliders(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < count {
        let collider = colliders[index];
        // Steps of the golden ratio keep the hues of any few layers apart. The first is green.
        let hue = 0.4 + 0.618034 * f32(countTrailingZeros(collider.layers));
        let color = 0.6 + 0.4 * cos(6.283185 * (hue - vec3(0.0, 1.0, 2.0) / 3.0));
        wires[index] = Wire(collider_center(collider), pack4x8unorm(vec4(color, 0.6)), vec3(max(collider.radius, 0.0)));
    }
}

// One invocation is one contact. Those that share a collider all write the same white.
@compute @workgroup_size(WORKGROUP_SIZE)
fn light_contacts(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < count && ends.x != 0u {
        wires[contacts[index].a].color = ~0u;
    }
    if index < count && ends.y != 0u {
        wires[contacts[index].b].color = ~0u;
    }
}
