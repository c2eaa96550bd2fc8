// The records and the counters of a pool.

var<storage, read_write> shelf_records: array<shelf_Packed>;
var<storage, read_write> shelf_state: ShelfState;

fn saturating_sum(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

// Adds as many of `offered` records as fit under `limit`, and counts the rest of the `wanted` as refused.
fn shelf_admit(before: ShelfState, wanted: u32, offered: u32, limit: u32) -> ShelfState {
    let first = before.count + before.added;
    let admitted = min(offered, max(limit, first) - first);
    var state = before;
    state.added += admitted;
    state.refused = saturating_sum(state.refused, wanted - admitted);
    state.needed = max(state.needed, saturating_sum(first, wanted));
    return state;
}
