// Counting-sort hooks that read `source_record`s and write them in order of their cells.

var<storage, read_write> sorted: array<grid_Record>;

fn sort_key(item: u32) -> u32 {
    let position = grid_position_of(source_record(item));
    let bucket = grid_bucket(grid_locate(position).cell);
    return select(key_count, bucket, grid_is_finite(position));
}

fn sort_place(item: u32, slot: u32) {
    sorted[slot] = source_record(item);
}
