// Reads a kernel's own entity from the grid `GRID`, if it has not been written since the build.

fn take_me_up(index: u32) -> shelf_Packed {
    var record = GRID_record(index);
    if kernel_context.is_in_grid == 0u {
        record = shelf_records[index];
    }
    return record;
}
