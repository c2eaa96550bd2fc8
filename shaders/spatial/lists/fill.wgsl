// Traversal hooks that read where each list starts, and write those that have room.
// `list_neighbors` may hold a piece of all the lists, from entry `list_base` on.

struct RoundState {
    next: u32,
    has_room: u32,
}

var<uniform> list_base: u32;
var<storage, read> list_starts: array<u32>;
var<storage, read_write> list_neighbors: array<u32>;
var<storage, read_write> list_total: u32;

fn interaction_enter(slot: u32) {}

fn interaction_begin(slot: u32, me: Subject) -> RoundState {
    let row = select(slot, subject_index(me, slot), LIST_BY_INDEX);
    let has_room = list_starts[row + 1u] - list_base <= arrayLength(&list_neighbors);
    return RoundState(list_starts[row] - list_base, u32(has_room));
}

fn interaction_pair(state: RoundState, me: Subject, other: GRID_Record, link: Link) -> RoundState {
    if state.has_room != 0u {
        list_neighbors[state.next] = select(link.other_slot, GRID_index_of(other, link.other_slot), LIST_BY_INDEX);
    }
    return RoundState(state.next + 1u, state.has_room);
}

fn interaction_finish(slot: u32, me: Subject, state: RoundState) {
    if slot == 0u {
        list_total = list_starts[subject_count];
    }
}
