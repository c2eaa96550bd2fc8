// Copies a grid's records to a buffer. One invocation is one slot.

var<uniform> count: u32;
var<storage, read_write> exported: array<Record>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn export_records(@builtin(global_invocation_id) id: vec3u) {
    let slot = invocation_index(id);
    if slot < count {
        exported[slot] = records_load(slot);
    }
}
