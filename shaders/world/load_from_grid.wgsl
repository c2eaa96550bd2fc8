// Reads a kernel's own entity from the grid `GRID`, if it has not been written since the build.

fn load_my_record(index: u32) -> storage_Packed {
    var record = GRID_record(index);
    if kernel_context.is_in_grid == 0u {
        record = storage_records[index];
    }
    return record;
}
