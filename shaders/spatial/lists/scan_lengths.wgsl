// The hooks with which `scan_sums.wgsl` turns the lengths of lists into starts, and notes their total.

var<uniform> count: u32;
var<storage, read_write> list_total: u32;

fn scan_count() -> u32 {
    return count;
}

// Kept lists that are still fresh are scanned as none, and the host may not have read their total yet.
fn scan_finish(total: u32) {
    store_total(total);
    if count > 0u || !LIST_IS_REPLAYED {
        list_total = total;
    }
}
