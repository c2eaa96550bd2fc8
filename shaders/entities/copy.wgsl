// Copies as many records as there are, into records that may be wider. One invocation is one record.

var<uniform> count: u32;
var<storage, read> source: array<vec4u>;
var<storage, read_write> copy: array<vec4u>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn copy_records(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < count {
        for (var vector = 0u; vector < SOURCE_VECTORS; vector++) {
            copy[index * COPY_VECTORS + vector] = source[index * SOURCE_VECTORS + vector];
        }
    }
}
