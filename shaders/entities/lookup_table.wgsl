// Finds the records `THIS_records` by handle, in a hash table at `start` in `scratch`.
// Each entry is an index plus one, or zero.

// The index of a record, or `NOBODY`. Keys are random already, so they need no hashing.
fn THIS_look_up(start: u32, count: u32, handle: Handle) -> u32 {
    let size = lookup_table_size(count);
    var probe = handle.key % size;
    var index = atomicLoad(&scratch[start + probe]) - 1u;
    while index != NOBODY && !same_handle(THIS_handle_of(THIS_records[index]), handle) {
        probe = lookup_table_next(probe, size);
        index = atomicLoad(&scratch[start + probe]) - 1u;
    }
    return index;
}
