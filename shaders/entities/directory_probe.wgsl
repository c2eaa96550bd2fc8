// The shape of the table of `directory.wgsl`. Reads and writes nothing.

// Agrees with `Directory::words`.
fn directory_size(count: u32) -> u32 {
    return 4u * (count / 16u * 7u + count % 16u + 1u);
}

fn directory_next(probe: u32, size: u32) -> u32 {
    return select(probe + 1u, 0u, probe + 1u == size);
}
