// Claims an entity of the pool `THIS`. The claimant that is first in its own pool wins.

fn FUNCTION(handle: Handle) {
    let index = THIS_find(handle);
    if index != NOBODY {
        atomicMax(&scratch[kernel_context.regions[REGION].start + index], ~my_index);
        let mine = kernel_context.regions[CLAIMANTS].start + 2u * my_index;
        atomicStore(&scratch[mine], my_handle().id);
        atomicStore(&scratch[mine + 1u], my_handle().key);
    }
}
