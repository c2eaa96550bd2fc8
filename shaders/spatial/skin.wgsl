// Lets a grid keep its order while points stay close to their anchors, the records of the last
// sort. Reads the source and the anchors. One invocation is one slot.

var<uniform> count: u32;
var<storage, read_write> strayed: atomic<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_strays(@builtin(global_invocation_id) id: vec3u) {
    let slot = invocation_index(id);
    if slot >= count || count != grid_grid.count {
        return;
    }
    let anchor = anchors_load(slot);
    let record = source_record(grid_index_of(anchor, slot));
    let moved = grid_delta(grid_position_of(anchor), grid_position_of(record));
    // A little under half the skin, which leaves room for rounding.
    let leash = 0.499 * grid_grid.shape.skin;
    let placed = grid_has_place(record);
    let changed = placed != grid_has_place(anchor) || grid_is_enabled(record) != grid_is_enabled(anchor);
    if changed || (placed && dot(moved, moved) > leash * leash) {
        atomicStore(&strayed, 1u);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn refresh(@builtin(global_invocation_id) id: vec3u) {
    let slot = invocation_index(id);
    if slot >= count {
        return;
    }
    var record = anchors_load(slot);
    if grid_grid.kept != 0u {
        record = source_record(grid_index_of(record, slot));
    }
    current_store(slot, record);
}
