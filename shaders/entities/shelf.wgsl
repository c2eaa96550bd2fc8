// The records and the counters of a pool or an event queue.

struct ShelfState {
    count: u32,
    // Records after the first `count`, which join them when the step ends.
    added: u32,
    // Records that are flagged to go when the step ends.
    dying: atomic<u32>,
    // Kernels' births so far, which numbers the next.
    births: u32,
    // Records that there was no room for, so far, and the most room that was ever asked for.
    refused: u32,
    needed: u32,
    // The deaths of the step that is ending, and how many of them leave a hole to fill.
    buried: u32,
    holes: u32,
}

var<storage, read_write> shelf_records: array<shelf_Packed>;
var<storage, read_write> shelf_state: ShelfState;

fn saturating_sum(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

// Takes room for as many of `offered` records as fit under `limit`, and counts the rest of the
// `wanted` as refused. Returns where they go and how many. Call from one invocation in all.
fn shelf_admit(wanted: u32, offered: u32, limit: u32) -> vec2u {
    let first = shelf_state.count + shelf_state.added;
    let admitted = min(offered, max(limit, first) - first);
    shelf_state.added += admitted;
    shelf_state.refused = saturating_sum(shelf_state.refused, wanted - admitted);
    shelf_state.needed = max(shelf_state.needed, saturating_sum(first, wanted));
    return vec2(first, admitted);
}

// Replaces a record, and counts its death if this is what flags it.
fn shelf_store(index: u32, before: shelf_Packed, after: shelf_Packed) {
    shelf_records[index] = after;
    if shelf_has_flag(after, ENTITY_DYING) && !shelf_has_flag(before, ENTITY_DYING) {
        atomicAdd(&shelf_state.dying, 1u);
    }
}
