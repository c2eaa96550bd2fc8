// For `entity.wgsl`: reads the lists that had room.

struct StoredRow {
    is_stored: bool,
    span: vec2u,
}

var<storage, read> stored_starts: array<u32>;
var<storage, read> stored_neighbors: array<u32>;

fn stored_row(slot: u32) -> StoredRow {
    let span = vec2(stored_starts[slot], stored_starts[slot + 1u]);
    return StoredRow(span.y <= arrayLength(&stored_neighbors), span);
}

fn stored_slot(row: StoredRow, i: u32) -> u32 {
    return select(i, stored_neighbors[select(0u, i, row.is_stored)], row.is_stored);
}
