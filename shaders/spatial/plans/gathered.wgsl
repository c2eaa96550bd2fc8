// A unit's subjects share all the cells around them, gathered into one list in workgroup memory.
// Each tests only its own window of the list. A list that is too long is taken in parts.

const GATHERED_AT_ONCE = 256u;

// Where each cell starts in the list.
var<workgroup> gathered_starts: array<u32, UNIT_MOST_CELLS + 1u>;
var<workgroup> gathered_slots: array<u32, GATHERED_AT_ONCE>;
var<workgroup> gathered_positions: array<GRID_Position, GATHERED_AT_ONCE>;

// Fills `gathered_starts` and returns the length of the list. Call in uniform control flow.
fn lay_out_gathered(cells: CellBox, cell_count: u32, lane: u32) -> u32 {
    let share = divide_up(cell_count, WORKGROUP_SIZE);
    let end = min((lane + 1u) * share, cell_count);
    var length = 0u;
    for (var number = lane * share; number < end; number++) {
        let slots = GRID_cell_slots(cell_in_box(cells, number));
        gathered_starts[number] = length;
        length += slots.y - slots.x;
    }
    let prefix = workgroup_prefix(lane, length);
    for (var number = lane * share; number < end; number++) {
        gathered_starts[number] += prefix.before;
    }
    if lane == 0u {
        gathered_starts[cell_count] = prefix.total;
    }
    return workgroupUniformLoad(&gathered_starts[cell_count]);
}

fn slot_to_gather(cells: CellBox, cell_count: u32, place: u32) -> u32 {
    var range = vec2(0u, cell_count);
    while range.y - range.x > 1u {
        let middle = (range.x + range.y) / 2u;
        range = select(vec2(range.x, middle), vec2(middle, range.y), gathered_starts[middle] <= place);
    }
    return GRID_cell_slots(cell_in_box(cells, range.x)).x + place - gathered_starts[range.x];
}

fn visit_gathered(cells: CellBox, window: CellBox, first: u32) {
    let size = vec3i(cell_box_size(cells));
    for (var z = window.low.z; z <= window.high.z; z++) {
        for (var y = window.low.y; y <= window.high.y; y++) {
            let row = ((z - cells.low.z) * size.y + y - cells.low.y) * size.x - cells.low.x;
            let span = vec2(gathered_starts[row + window.low.x], gathered_starts[row + window.high.x + 1]);
            let part = round_clip(clamp(span, vec2(first), vec2(first + GATHERED_AT_ONCE)) - first);
            for (var i = part.x; i < part.y; i++) {
                visit_shared_candidate(gathered_slots[i], gathered_positions[i]);
            }
        }
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn traverse(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let unit = round_workgroup(workgroup_index(group));
    if unit >= unit_count {
        return;
    }
    let member = unit_join(unit, lane);
    let cells = unit_cells(lane, member.window);
    let size = cell_box_size(cells);
    let cell_count = size.x * size.y * size.z;
    let length = lay_out_gathered(cells, cell_count, lane);

    for (var first = 0u; first < length; first += GATHERED_AT_ONCE) {
        for (var i = lane; i < min(GATHERED_AT_ONCE, length - first); i += WORKGROUP_SIZE) {
            let slot = slot_to_gather(cells, cell_count, first + i);
            gathered_slots[i] = slot;
            gathered_positions[i] = GRID_position(slot);
        }
        workgroupBarrier();
        visit_gathered(cells, member.window, first);
        workgroupBarrier();
    }
    if member.is_subject {
        visit_finish();
    }
}
