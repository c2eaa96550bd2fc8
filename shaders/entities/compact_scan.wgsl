// Scan hooks that plan a pool's compaction. They read a flag for each record, set if it is dying,
// and then each parent's count of children. They write the indices of the dying, the rank of each
// parent's first child, and the plan. Nothing is scanned in a step with no births or deaths.

var<uniform> compaction: Compaction;
var<storage, read> scratch: array<vec4u>;
var<storage, read_write> dying: array<u32>;
var<storage, read_write> ranks: array<vec4u>;
var<storage, read_write> plan: CompactionPlan;

fn header_word(word: u32) -> u32 {
    return scratch[compaction.outbox.header / 4u][word];
}

fn record_vectors() -> u32 {
    let has_deaths = compaction.deaths == DEATHS_CERTAIN || (compaction.deaths == DEATHS_POSSIBLE && header_word(HEADER_DEATHS) != 0u);
    return select(0u, divide_up(storage_counters.count, 4u), has_deaths);
}

fn parent_vectors() -> u32 {
    let ends = scratch[(compaction.outbox.header + HEADER_RUN_ENDS) / 4u];
    return divide_up(max(max(ends.x, ends.y), max(ends.z, ends.w)), 4u);
}

fn is_dying(index: u32) -> u32 {
    let count = storage_counters.count;
    return u32(storage_has_flag(storage_records[min(index, count - 1u)], ENTITY_DYING) & (index < count));
}

fn scan_count() -> u32 {
    return 4u * (record_vectors() + parent_vectors());
}

fn scan_load(vector: u32) -> vec4u {
    if vector >= record_vectors() {
        return scratch[compaction.outbox.counts / 4u + vector - record_vectors()];
    }
    let first = 4u * vector;
    return vec4(is_dying(first), is_dying(first + 1u), is_dying(first + 2u), is_dying(first + 3u));
}

fn scan_store(vector: u32, values: vec4u, before: vec4u) {
    if vector >= record_vectors() {
        ranks[vector - record_vectors()] = before;
        return;
    }
    if values.x != 0u { dying[before.x] = 4u * vector; }
    if values.y != 0u { dying[before.y] = 4u * vector + 1u; }
    if values.z != 0u { dying[before.z] = 4u * vector + 2u; }
    if values.w != 0u { dying[before.w] = 4u * vector + 3u; }
}

fn scan_finish(total: u32) {
    let before = storage_counters;
    let deaths = total - header_word(HEADER_BIRTHS);
    let asked = header_word(HEADER_BIRTHS) | header_word(HEADER_BIRTHS + 1u);
    // Which births an overfull outbox kept was up to the threads, so it delivers none.
    let messages = select(0u, asked, asked <= compaction.outbox.capacity);

    var state = storage_admit(before, asked, messages, compaction.limit);
    let admitted = state.added - before.added;
    state.births += admitted;
    state.most_births = max(state.most_births, asked);
    if compaction.deaths != DEATHS_WAIT {
        state.count += state.added - deaths;
        state.added = 0u;
    }
    plan = CompactionPlan(state, before.count + before.added, deaths, messages, admitted, parent_vectors());
}
