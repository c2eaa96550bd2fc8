// The hooks that make `scan_sums.wgsl` a plain scan of `count` items.

var<uniform> count: u32;

fn scan_count() -> u32 {
    return count;
}

fn scan_finish(total: u32) {
    store_total(total);
}
