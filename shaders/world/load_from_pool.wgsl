// Reads a kernel's own entity from `RECORDS`, which are its pool's.

fn load_my_record(index: u32) -> storage_Packed {
    return RECORDS[index];
}
