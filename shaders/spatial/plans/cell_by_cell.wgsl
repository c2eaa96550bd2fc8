// A unit's subjects share the cells around them, one cell and one workgroup's worth at a time.

var<workgroup> shared_positions: array<GRID_Position, WORKGROUP_SIZE>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn traverse(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let unit = round_workgroup(workgroup_index(group));
    if unit >= unit_count {
        return;
    }
    let member = unit_join(unit, lane);
    let cells = unit_cells(lane, member.window);
    let size = cell_box_size(cells);

    for (var number = 0u; number < size.x * size.y * size.z; number++) {
        let cell = cell_in_box(cells, number);
        let slots = GRID_cell_slots(cell);
        let wanted = all(cell >= member.window.low) && all(cell <= member.window.high);
        for (var first = slots.x; first < slots.y; first += WORKGROUP_SIZE) {
            shared_positions[lane] = GRID_position(min(first + lane, slots.y - 1u));
            workgroupBarrier();
            let part = round_clip(vec2(0u, select(0u, min(WORKGROUP_SIZE, slots.y - first), wanted)));
            for (var i = part.x; i < part.y; i++) {
                visit_shared_candidate(first + i, shared_positions[i]);
            }
            workgroupBarrier();
        }
    }
    if member.is_subject {
        visit_finish();
    }
}
