// Copies a buffer. One invocation is one vector.

var<storage, read> source: array<vec4u>;
var<storage, read_write> copy: array<vec4u>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn copy_vectors(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < arrayLength(&source) {
        copy[index] = source[index];
    }
}
