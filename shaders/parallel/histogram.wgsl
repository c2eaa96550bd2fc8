// Reads a column of `Number`s and adds to the count of each one's bin. A workgroup counts in its
// own memory first. One invocation is 16 items.

var<uniform> count: u32;
var<uniform> start_and_width: vec2f;
var<storage, read_write> counts: array<atomic<u32>>;
var<workgroup> own_counts: array<atomic<u32>, BINS>;

// WGSL's division may be off in the last place, which would move a value that is on an edge.
fn bin_of(value: f32) -> u32 {
    let past = value - start_and_width.x;
    let nearest = round(past / start_and_width.y);
    return u32(clamp(nearest - f32(past < nearest * start_and_width.y), 0.0, f32(BINS - 1u)));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn tally(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var bin = lane; bin < BINS; bin += WORKGROUP_SIZE) {
        atomicStore(&own_counts[bin], 0u);
    }
    workgroupBarrier();
    let first = workgroup_index(group) * ITEMS_PER_INVOCATION * WORKGROUP_SIZE;
    for (var item = first + lane; item < min(first + ITEMS_PER_INVOCATION * WORKGROUP_SIZE, count); item += WORKGROUP_SIZE) {
        let value = f32(bitcast<Number>(source_word(item)));
        if (bitcast<u32>(value) & 0x7fffffffu) <= 0x7f800000u {
            atomicAdd(&own_counts[bin_of(value)], 1u);
        }
    }
    workgroupBarrier();
    for (var bin = lane; bin < BINS; bin += WORKGROUP_SIZE) {
        let own = atomicLoad(&own_counts[bin]);
        if own > 0u {
            atomicAdd(&counts[bin], own);
        }
    }
}
