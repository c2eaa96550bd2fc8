// Which bucket of the counting sort a cell of the grid `THIS` belongs to. Reads its state.

// Direct indexing and hashing are one formula with different strides. Both keep a row's cells
// next to each other, and never give two cells of one search the same bucket.
fn THIS_bucket(cell: vec3i) -> u32 {
    let c = vec3u(cell);
    return (c.x + c.y * THIS_grid.strides.x + c.z * THIS_grid.strides.y) & THIS_grid.mask;
}

// Records without a place sort last, and no search meets them.
fn THIS_has_place(record: THIS_Record) -> bool {
    return THIS_is_enabled(record) && THIS_is_finite(THIS_position_of(record));
}
