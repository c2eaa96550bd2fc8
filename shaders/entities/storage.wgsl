// The records and the counters of a pool.

var<storage, read_write> storage_records: array<storage_Packed>;
var<storage, read_write> storage_counters: PoolCounters;

fn saturating_sum(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

// Adds as many of `offered` records as fit under `limit`, and counts the rest of the `wanted` as refused.
fn storage_admit(before: PoolCounters, wanted: u32, offered: u32, limit: u32) -> PoolCounters {
    let first = before.count + before.added;
    let admitted = min(offered, max(limit, first) - first);
    var state = before;
    state.added += admitted;
    state.refused = saturating_sum(state.refused, wanted - admitted);
    state.needed = max(state.needed, saturating_sum(first, wanted));
    return state;
}
