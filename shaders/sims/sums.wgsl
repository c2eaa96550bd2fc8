// Reads a column of vectors, and writes the `summand` of each. One invocation is one of them.

var<uniform> count: u32;
var<uniform> source_layout: vec2u;
var<storage, read> source: array<u32>;
var<storage, read_write> summands: array<vec4f>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn write_summands(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < count {
        let first = index * source_layout.x + source_layout.y;
        summands[index] = summand(bitcast<vec3f>(vec3(source[first], source[first + 1u], source[first + 2u])));
    }
}
