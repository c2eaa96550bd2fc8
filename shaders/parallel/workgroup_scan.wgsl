// An exclusive sum across one workgroup, in three barriers. Reads and writes workgroup memory.
// Needs `SATURATE`: whether sums stop at the largest u32 instead of wrapping round.

const SEGMENT = 16u;
const SEGMENTS = WORKGROUP_SIZE / SEGMENT;

// One word of padding a segment keeps the segments' lanes on different banks.
var<workgroup> lane_sums: array<u32, WORKGROUP_SIZE + SEGMENTS>;
var<workgroup> segment_sums: array<u32, SEGMENTS + 1u>;

struct Prefix {
    before: u32,
    total: u32,
}

fn plus(a: u32, b: u32) -> u32 {
    return select(a + b, a + min(b, ~a), SATURATE);
}

// Call in uniform control flow.
fn workgroup_prefix(lane: u32, value: u32) -> Prefix {
    let segment = lane / SEGMENT;
    lane_sums[lane + segment] = value;
    workgroupBarrier();

    var sum = 0u;
    let first = lane * (SEGMENT + 1u);
    for (var i = 0u; i < SEGMENT && lane < SEGMENTS; i++) {
        let held = lane_sums[first + i];
        lane_sums[first + i] = sum;
        sum = plus(sum, held);
    }
    if lane < SEGMENTS {
        segment_sums[lane] = sum;
    }
    workgroupBarrier();

    sum = 0u;
    for (var i = 0u; i <= SEGMENTS && lane == 0u; i++) {
        let held = segment_sums[i];
        segment_sums[i] = sum;
        sum = plus(sum, held);
    }
    workgroupBarrier();

    return Prefix(plus(segment_sums[segment], lane_sums[lane + segment]), segment_sums[SEGMENTS]);
}
