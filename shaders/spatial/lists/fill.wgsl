// Traversal hooks that read where each list starts, and write those that have room.
// `list_neighbors` may hold a piece of all the lists, from entry `list_base` on.

struct RoundState {
    next: u32,
    // Zero if the list has no room.
    end: u32,
}

var<uniform> list_base: u32;
var<storage, read> list_starts: array<u32>;
var<storage, read_write> list_neighbors: array<u32>;

fn list_entries(slot: u32, me: Subject) -> vec2u {
    let row = list_row(slot, me);
    return vec2(list_starts[row], list_starts[row + 1u]) - list_base;
}

fn list_store(entry: u32, other: GRID_Record, other_slot: u32) {
    list_neighbors[entry] = select(other_slot, GRID_index_of(other, other_slot), LIST_BY_INDEX);
}

// Writes a list again: from the front go the pairs that are sure, and from the back, while they fit,
// those within `doubt` of the radius. Returns whether that filled it and left out none that is sure.
fn list_refill(slot: u32, me: Subject, doubt: f32) -> bool {
    let entries = list_entries(slot, me);
    var front = entries.x;
    var back = entries.y;
    var search = GRID_search(subject_position(me));
    // Counted, so that the loop is seen to end.
    for (var spans = 0u; spans < ~0u; spans++) {
        if !GRID_next(&search) {
            break;
        }
        let span = visit_slots(search.start, search.end);
        for (var other_slot = span.x; other_slot < span.y; other_slot++) {
            let other = GRID_record(other_slot);
            let link = visit_link(other_slot, GRID_position_of(other));
            let excess = link.distance_squared / current_visit.reach_squared - 1.0;
            if excess > doubt || (VISIT_SAME_SET && other_slot == slot) {
                continue;
            }
            if excess < -doubt {
                if front < entries.y {
                    list_store(front, other, other_slot);
                }
                front++;
            } else if front < back {
                back--;
                list_store(back, other, other_slot);
            }
        }
    }
    return back <= front && front <= entries.y;
}

fn interaction_begin(slot: u32, me: Subject) -> RoundState {
    let entries = list_entries(slot, me);
    return RoundState(entries.x, select(0u, entries.y, entries.y <= arrayLength(&list_neighbors)));
}

fn interaction_pair(state: RoundState, me: Subject, other: GRID_Record, link: Link) -> RoundState {
    if state.next < state.end {
        list_store(state.next, other, link.other_slot);
    }
    return RoundState(state.next + 1u, state.end);
}

// The count is another kernel, which may round a pair at the very radius the other way. Wrapping a
// position from many periods away rounds it by more, so the doubt grows until it explains the count.
fn interaction_finish(slot: u32, me: Subject, state: RoundState) {
    let attempts = select(0u, 5u, state.end != 0u && state.next != state.end);
    for (var attempt = 0u; attempt < attempts; attempt++) {
        if list_refill(slot, me, LIST_ROUNDING * f32(1u << (4u * attempt))) {
            break;
        }
    }
}
