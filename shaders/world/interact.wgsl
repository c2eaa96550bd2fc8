// Traversal hooks that call a user's `begin`, `pair` and `finish` with neighbours from `POOL`.

struct RoundState {
    sum: Sum,
}

fn interaction_enter(slot: u32) {
    my_index = slot;
    my_record = load_my_record(slot);
    if !takes_its_turn() {
        visit_nobody();
    }
}

fn interaction_begin(slot: u32, placed: Subject) -> RoundState {
    if !takes_its_turn() {
        return RoundState();
    }
    return RoundState(begin(storage_unpack(my_record))); // fn begin(me: OWN_TYPE) -> Sum
}

fn interaction_pair(state: RoundState, placed: Subject, built: POOL_Packed, link: Link) -> RoundState {
    let other = neighbor_now(built, link);
    var sum = state.sum;
    pair(&sum, storage_unpack(my_record), POOL_unpack(other), link_now(other, link)); // fn pair(sum: ptr<function, Sum>, me: OWN_TYPE, other: OTHER_TYPE, link: Link)
    return RoundState(sum);
}

fn interaction_finish(slot: u32, placed: Subject, state: RoundState) {
    var me = storage_unpack(my_record);
    if takes_its_turn() {
        finish(&me, state.sum); // fn finish(me: ptr<function, OWN_TYPE>, sum: Sum)
    }
    store_my_record(me);
}
