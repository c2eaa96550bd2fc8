// Reads a column of `Number`s and writes their `Summary`, through a tree of fixed shape, so that
// float sums repeat. One invocation is 16 items in the first pass, and a share of the tiles in
// the second.

const TILE = WORKGROUP_SIZE * ITEMS_PER_INVOCATION;
const SEGMENT = 16u;

var<uniform> count: u32;
var<storage, read_write> tile_summaries: array<Summary>;
var<storage, read_write> summary: Summary;
var<workgroup> partial: array<Summary, WORKGROUP_SIZE>;

fn nothing() -> Summary {
    return Summary(0u, HIGHEST, LOWEST, Total());
}

fn combine(a: Summary, b: Summary) -> Summary {
    return Summary(a.count + b.count, min(a.min, b.min), max(a.max, b.max), add(a.sum, b.sum));
}

// The result is lane 0's.
fn combine_workgroup(lane: u32, own: Summary) -> Summary {
    var combined = own;
    partial[lane] = combined;
    workgroupBarrier();
    for (var other = lane + SEGMENT; other < WORKGROUP_SIZE && lane < SEGMENT; other += SEGMENT) {
        combined = combine(combined, partial[other]);
    }
    if lane < SEGMENT {
        partial[lane] = combined;
    }
    workgroupBarrier();
    for (var other = 1u; other < SEGMENT && lane == 0u; other++) {
        combined = combine(combined, partial[other]);
    }
    return combined;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn summarise_tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = workgroup_index(group);
    var own = nothing();
    for (var item = tile * TILE + lane; item < min((tile + 1u) * TILE, count); item += WORKGROUP_SIZE) {
        let value = bitcast<Number>(source_word(item));
        own = combine(own, Summary(1u, value, value, widen(value)));
    }
    let combined = combine_workgroup(lane, own);
    if lane == 0u && tile * TILE < count {
        tile_summaries[tile] = combined;
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn summarise_all(@builtin(local_invocation_index) lane: u32) {
    var own = nothing();
    for (var tile = lane; tile < divide_up(count, TILE); tile += WORKGROUP_SIZE) {
        own = combine(own, tile_summaries[tile]);
    }
    let combined = combine_workgroup(lane, own);
    if lane == 0u {
        summary = combined;
    }
}
