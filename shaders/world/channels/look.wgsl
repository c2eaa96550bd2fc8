// Reads the pool `THIS` as it was before this kernel.

fn THIS_count() -> u32 { return atomicLoad(&scratch[kernel_context.regions[REGION].start]); }
fn THIS_at(index: u32) -> THIS_Entity { return THIS_unpack(THIS_records[index]); }
fn THIS_handle_at(index: u32) -> Handle { return THIS_handle_of(THIS_records[index]); }
fn THIS_find(handle: Handle) -> u32 { return THIS_look_up(kernel_context.regions[REGION].start, handle); }
fn THIS_is_alive(handle: Handle) -> bool { return THIS_find(handle) != NOBODY; }

fn THIS_get(handle: Handle) -> THIS_Entity {
    let index = THIS_find(handle);
    if index == NOBODY {
        return THIS_Entity();
    }
    return THIS_at(index);
}
