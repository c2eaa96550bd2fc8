// Traversal hooks that call a user's `begin`, `pair` and `finish`.

struct RoundState {
    sum: Sum,
}

fn interaction_enter(slot: u32) {}

fn interaction_begin(slot: u32, me: Subject) -> RoundState {
    return RoundState(begin(slot, me)); // fn begin(slot: u32, me: Record) -> Sum
}

fn interaction_pair(state: RoundState, me: Subject, other: near_Record, link: Link) -> RoundState {
    var sum = state.sum;
    pair(&sum, me, other, link); // fn pair(sum: ptr<function, Sum>, me: Record, other: Record, link: Link)
    return RoundState(sum);
}

fn interaction_finish(slot: u32, me: Subject, state: RoundState) {
    finish(slot, me, state.sum); // fn finish(slot: u32, me: Record, sum: Sum)
}
