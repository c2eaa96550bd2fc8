// Reads a kernel's own entity from its pool.

fn take_me_up(index: u32) -> shelf_Packed {
    return shelf_records[index];
}
