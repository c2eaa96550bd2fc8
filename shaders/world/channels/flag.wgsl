// Despawns, enables and disables entities of the pool `THIS`. Agrees with `settle.wgsl`.

fn THIS_flag(handle: Handle, flags: u32) {
    let index = THIS_find(handle);
    if index != NOBODY {
        atomicOr(&scratch[channel_word(SLOT) + index], flags);
    }
}

fn THIS_despawn(handle: Handle) { THIS_flag(handle, ENTITY_DYING); }
fn THIS_set_enabled(handle: Handle, enabled: bool) { THIS_flag(handle, select(ENTITY_DISABLED, 1u, enabled)); }
