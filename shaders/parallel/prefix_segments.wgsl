// An exclusive sum across one workgroup, in three barriers. Reads and writes workgroup memory.

const SCAN_SEGMENT = 16u;
const SCAN_SEGMENTS = WORKGROUP_SIZE / SCAN_SEGMENT;

var<workgroup> segment_sums: array<u32, SCAN_SEGMENTS + 1u>;

// Call in uniform control flow. One call may follow another with no barrier between.
fn workgroup_prefix(lane: u32, value: u32) -> WorkgroupPrefix {
    lane_sums[scan_padded(lane)] = value;
    workgroupBarrier();

    // Idle lanes get empty loops, because Mesa's software driver runs both sides of a branch.
    let segment_sum = scan_lanes(lane * SCAN_SEGMENT, min((lane + 1u) * SCAN_SEGMENT, WORKGROUP_SIZE), 0u);
    if lane < SCAN_SEGMENTS {
        segment_sums[lane] = segment_sum;
    }
    workgroupBarrier();

    var sum = 0u;
    for (var i = 0u; i < select(0u, SCAN_SEGMENTS + 1u, lane == 0u); i++) {
        let held = segment_sums[i];
        segment_sums[i] = sum;
        sum = scan_plus(sum, held);
    }
    workgroupBarrier();

    let before = scan_plus(segment_sums[lane / SCAN_SEGMENT], lane_sums[scan_padded(lane)]);
    return WorkgroupPrefix(before, segment_sums[SCAN_SEGMENTS]);
}
