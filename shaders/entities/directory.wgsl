// Finds the records `THIS_records` by handle, in a hash table at `start` in `scratch`.
// The table's first word is the count of records, and each entry is an index plus one, or zero.

// At most half of the entries are used.
fn THIS_directory_mask(count: u32) -> u32 {
    return (4u << firstLeadingBit(max(count, 2u) - 1u)) - 1u;
}

// The index of a record, or `NOBODY`. Keys are random already, so they need no hashing.
fn THIS_look_up(start: u32, handle: Handle) -> u32 {
    let mask = THIS_directory_mask(atomicLoad(&scratch[start]));
    var probe = handle.key;
    var index = atomicLoad(&scratch[start + 1u + (probe & mask)]) - 1u;
    while index != NOBODY && !same_handle(THIS_handle_of(THIS_records[index]), handle) {
        probe++;
        index = atomicLoad(&scratch[start + 1u + (probe & mask)]) - 1u;
    }
    return index;
}
