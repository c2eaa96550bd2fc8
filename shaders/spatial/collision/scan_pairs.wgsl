// Scan hooks that turn each subject's count of pairs into a start, and note the pass's total.

var<uniform> broad: BroadPass;
var<storage, read_write> pair_starts: array<vec4u>;
var<storage, read_write> pair_totals: vec2u;
var<storage, read_write> stored: Launch;

fn scan_load(vector: u32) -> vec4u {
    return pair_starts[vector];
}

fn scan_store(vector: u32, values: vec4u, before: vec4u) {
    pair_starts[vector] = before;
}

fn scan_finish(total: u32) {
    if count % 4u == 0u {
        pair_starts[count / 4u].x = total;
    }
    pair_totals = select(vec2(total, 0u), vec2(pair_totals.x, total), broad.is_reversed != 0u);
    stored = launch_for(min(scan_plus(pair_totals.x, pair_totals.y), broad.room));
}
