// Traversal hooks that call a user's `begin`, `pair` and `finish`.

struct RoundState {
    sum: Sum,
}

fn interaction_enter(slot: u32) {}

fn interaction_begin(slot: u32, me: Subject) -> RoundState {
    return RoundState(begin(slot, me));
}

fn interaction_pair(state: RoundState, me: Subject, other: near_Record, link: Link) -> RoundState {
    var sum = state.sum;
    pair(&sum, me, other, link);
    return RoundState(sum);
}

fn interaction_finish(slot: u32, me: Subject, state: RoundState) {
    finish(slot, me, state.sum);
}
