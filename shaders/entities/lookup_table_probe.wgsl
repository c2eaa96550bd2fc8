// The shape of the table of `lookup_table.wgsl`. Reads and writes nothing.

// Agrees with `LookupTable::words`.
fn lookup_table_size(count: u32) -> u32 {
    return 4u * (count / 16u * 7u + count % 16u + 1u);
}

fn lookup_table_next(probe: u32, size: u32) -> u32 {
    return select(probe + 1u, 0u, probe + 1u == size);
}
