// Reads a kernel's own entity from the grid `GRID`, if that has it in its place, or else from `RECORDS`.

fn load_my_record(index: u32) -> storage_Packed {
    var record = GRID_record(index);
    if kernel_context.is_in_grid == 0u {
        record = RECORDS[index];
    }
    return record;
}
