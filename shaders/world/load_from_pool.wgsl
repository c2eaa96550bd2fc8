// Reads a kernel's own entity from its pool.

fn load_my_record(index: u32) -> storage_Packed {
    return storage_records[index];
}
