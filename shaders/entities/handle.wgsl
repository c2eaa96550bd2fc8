// Comparing handles. Reads and writes nothing.

fn same_handle(a: Handle, b: Handle) -> bool {
    return a.id == b.id && a.key == b.key;
}

// False for the handle that a zeroed field holds.
fn is_somebody(handle: Handle) -> bool {
    return handle.key != 0u;
}
