// Counting-sort hooks that read `source_record`s and write them in order of their cells.

fn sort_key(item: u32) -> u32 {
    let record = source_record(item);
    let position = grid_position_of(record);
    if grid_is_enabled(record) && !grid_is_finite(position) {
        atomicAdd(&census.flagged, 1u);
    }
    return select(key_count, grid_bucket(grid_locate(position).cell), grid_has_place(record));
}

fn sort_place(item: u32, slot: u32) {
    sorted_store(slot, source_record(item));
}
