// What the hooks that count lists share with those that fill them. Reads and writes nothing.

// More than two kernels should differ by in a squared distance, as a part of it.
const LIST_ROUNDING = 0x1p-19f;

fn list_row(slot: u32, me: Subject) -> u32 {
    return select(slot, subject_index(me, slot), LIST_BY_INDEX);
}

// A kernel that replays lists tests each entry again, so they reach far enough that none it could
// accept is in doubt.
fn interaction_enter(slot: u32) {
    current_visit.reach_squared *= select(1.0, 1.0 + 2.0 * LIST_ROUNDING, LIST_IS_REPLAYED);
}
