// Reads the pool `THIS` as it was before this kernel.

var<uniform> THIS_live: Launch;

fn THIS_count() -> u32 { return THIS_live.count; }
fn THIS_at(index: u32) -> THIS_Entity { return THIS_unpack(THIS_records[index]); }
fn THIS_handle_at(index: u32) -> Handle { return THIS_handle_of(THIS_records[index]); }
fn THIS_is_alive(handle: Handle) -> bool { return THIS_find(handle) != NOBODY; }

fn THIS_find(handle: Handle) -> u32 {
    let lookup_table = channel_word(SLOT);
    if lookup_table != 0u {
        return THIS_look_up(lookup_table, THIS_count(), handle);
    }
    // A pool of a few has no lookup table. Stepping back from the first gives `NOBODY`.
    var index = THIS_count() - 1u;
    while index != NOBODY && !same_handle(THIS_handle_at(index), handle) {
        index--;
    }
    return index;
}

fn THIS_get(handle: Handle) -> THIS_Entity {
    let index = THIS_find(handle);
    if index == NOBODY {
        return THIS_Entity();
    }
    return THIS_at(index);
}
