// The hooks with which `scan_sums.wgsl` turns each subject's count of pairs into a start. They
// note the pass's total.

var<uniform> count: u32;
var<uniform> broad: BroadPass;
var<storage, read_write> pair_totals: vec2u;
var<storage, read_write> stored: Launch;

fn scan_count() -> u32 {
    return count;
}

fn scan_finish(total: u32) {
    store_total(total);
    pair_totals = select(vec2(total, 0u), vec2(pair_totals.x, total), broad.is_reversed != 0u);
    stored = launch_for(min(scan_plus(pair_totals.x, pair_totals.y), broad.room));
}
