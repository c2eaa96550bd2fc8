// Reads a pool, and writes its records as they are now in the order of a grid's slots.
// One invocation is one slot.

var<uniform> count: u32;

// For a pool that is still in that order.
@compute @workgroup_size(WORKGROUP_SIZE)
fn refresh_in_order(@builtin(global_invocation_id) id: vec3u) {
    let slot = invocation_index(id);
    if slot < count {
        latest_store(slot, pool_records[slot]);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn refresh_by_handle(@builtin(global_invocation_id) id: vec3u) {
    let slot = invocation_index(id);
    if slot < count {
        latest_store(slot, pool_records[pool_look_up(0u, count, pool_handle_of(built_records_load(slot)))]);
    }
}
