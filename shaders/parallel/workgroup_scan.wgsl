// An exclusive sum across one workgroup, in three barriers. Reads and writes workgroup memory.
// Needs `SCAN_SATURATES`: whether sums stop at the largest u32 instead of wrapping round.

const SCAN_SEGMENT = 16u;
const SCAN_SEGMENTS = WORKGROUP_SIZE / SCAN_SEGMENT;

// One word of padding a segment keeps the segments' lanes on different banks.
var<workgroup> lane_sums: array<u32, WORKGROUP_SIZE + SCAN_SEGMENTS>;
var<workgroup> segment_sums: array<u32, SCAN_SEGMENTS + 1u>;

struct WorkgroupPrefix {
    before: u32,
    total: u32,
}

fn scan_plus(a: u32, b: u32) -> u32 {
    return select(a + b, a + min(b, ~a), SCAN_SATURATES);
}

// Call in uniform control flow.
fn workgroup_prefix(lane: u32, value: u32) -> WorkgroupPrefix {
    let segment = lane / SCAN_SEGMENT;
    lane_sums[lane + segment] = value;
    workgroupBarrier();

    var sum = 0u;
    let first = lane * (SCAN_SEGMENT + 1u);
    for (var i = 0u; i < SCAN_SEGMENT && lane < SCAN_SEGMENTS; i++) {
        let held = lane_sums[first + i];
        lane_sums[first + i] = sum;
        sum = scan_plus(sum, held);
    }
    if lane < SCAN_SEGMENTS {
        segment_sums[lane] = sum;
    }
    workgroupBarrier();

    sum = 0u;
    for (var i = 0u; i <= SCAN_SEGMENTS && lane == 0u; i++) {
        let held = segment_sums[i];
        segment_sums[i] = sum;
        sum = scan_plus(sum, held);
    }
    workgroupBarrier();

    return WorkgroupPrefix(scan_plus(segment_sums[segment], lane_sums[lane + segment]), segment_sums[SCAN_SEGMENTS]);
}
