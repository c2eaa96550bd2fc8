// The words through which kernels reach beyond their own entity. See `scratch.rs`.

var<storage, read_write> scratch: array<atomic<u32>>;

// Takes the next place in a list whose length is the two words at `counter`, or-ed together.
fn scratch_take_place(counter: u32) -> u32 {
    let place = atomicAdd(&scratch[counter], 1u);
    if place == ~0u {
        // The length has wrapped round.
        atomicStore(&scratch[counter + 1u], ~0u);
    }
    return place;
}

fn scratch_list_length(counter: u32) -> u32 {
    return atomicLoad(&scratch[counter]) | atomicLoad(&scratch[counter + 1u]);
}

fn scratch_vector(first: u32) -> vec4u {
    return vec4(atomicLoad(&scratch[first]), atomicLoad(&scratch[first + 1u]), atomicLoad(&scratch[first + 2u]), atomicLoad(&scratch[first + 3u]));
}

fn scratch_clear_vector(first: u32) {
    atomicStore(&scratch[first], 0u);
    atomicStore(&scratch[first + 1u], 0u);
    atomicStore(&scratch[first + 2u], 0u);
    atomicStore(&scratch[first + 3u], 0u);
}
