// Traversal hooks that write how many neighbours each subject has.

struct RoundState {
    neighbors: u32,
}

var<storage, read_write> list_lengths: array<u32>;

fn interaction_begin(slot: u32, me: Subject) -> RoundState {
    return RoundState(0u);
}

fn interaction_pair(state: RoundState, me: Subject, other: GRID_Record, link: Link) -> RoundState {
    return RoundState(state.neighbors + 1u);
}

fn interaction_finish(slot: u32, me: Subject, state: RoundState) {
    list_lengths[list_row(slot, me)] = state.neighbors;
}
