// Adds to an integer field of the pool `THIS`. Integer sums do not depend on the order of threads.

fn FUNCTION(handle: Handle, amount: NUMBER) {
    let index = THIS_find(handle);
    if index != NOBODY {
        atomicAdd(&scratch[channel_word(SLOT) + index], bitcast<u32>(amount));
    }
}
