// The hooks with which `scan_sums.wgsl` turns a counting sort's tallies into starts.

fn scan_count() -> u32 {
    return key_count + divide_up(count, RUN);
}

fn scan_finish(total: u32) {
    store_total(total);
    close_census();
}
