// How a kernel fills in a `GpuCount`. Reads and writes nothing.

fn workgroups_for(count: u32, items_per_workgroup: u32) -> vec4u {
    let groups = max(divide_up(count, items_per_workgroup), 1u);
    if groups <= 65535u {
        return vec4(groups, 1u, 1u, 0u);
    }
    return vec4(WORKGROUPS_PER_ROW, divide_up(groups, WORKGROUPS_PER_ROW), 1u, 0u);
}

fn launch_for(count: u32) -> Launch {
    // FXC cannot write through a variable index to an array inside a local struct.
    var workgroups: array<vec4u, LAUNCH_SIZES>;
    for (var shift = 0u; shift < LAUNCH_SIZES; shift++) {
        workgroups[shift] = workgroups_for(count, 1u << shift);
    }
    return Launch(count, workgroups);
}
