// An exclusive sum across one workgroup, in two barriers. Reads and writes workgroup memory.
// WGSL says neither how large a subgroup is nor which lanes it has, so the one that has lane 0
// counts its members and shares out all the values among them.

var<workgroup> lanes_total: u32;

fn scan_across_subgroup(value: u32) -> u32 {
    if SCAN_SATURATES {
        // The sums of half words cannot wrap round.
        let low = subgroupExclusiveAdd(value & 0xffffu);
        let high = subgroupExclusiveAdd(value >> 16u);
        return select(scan_plus(high << 16u, low), ~0u, high > 0xffffu);
    }
    return subgroupExclusiveAdd(value);
}

// Call in uniform control flow. One call may follow another with no barrier between.
fn workgroup_prefix(lane: u32, value: u32) -> WorkgroupPrefix {
    lane_sums[scan_padded(lane)] = value;
    workgroupBarrier();

    let share = select(0u, divide_up(WORKGROUP_SIZE, subgroupAdd(1u)), subgroupAny(lane == 0u));
    let first = subgroupExclusiveAdd(1u) * share;
    let end = min(first + share, WORKGROUP_SIZE);
    var sum = 0u;
    for (var other = first; other < end; other++) {
        sum = scan_plus(sum, lane_sums[scan_padded(other)]);
    }
    sum = scan_lanes(first, end, scan_across_subgroup(sum));
    if first < end && end == WORKGROUP_SIZE {
        lanes_total = sum;
    }
    workgroupBarrier();

    return WorkgroupPrefix(lane_sums[scan_padded(lane)], lanes_total);
}
