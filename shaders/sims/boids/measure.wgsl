// Reads velocities, and writes each as a heading and a speed, to be summed. One invocation is one boid.

var<uniform> count: u32;
var<uniform> source_layout: vec2u;
var<storage, read> source: array<u32>;
var<storage, read_write> flights: array<vec4f>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < count {
        let first = index * source_layout.x + source_layout.y;
        let velocity = bitcast<vec3f>(vec3(source[first], source[first + 1u], source[first + 2u]));
        flights[index] = vec4(velocity / max(length(velocity), 1e-30), length(velocity));
    }
}
