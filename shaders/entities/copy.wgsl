// Copies as many records as there are. One invocation is one record.

var<uniform> count: u32;
var<storage, read> source: array<Packed>;
var<storage, read_write> copy: array<Packed>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn copy_records(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < count {
        copy[index] = source[index];
    }
}
