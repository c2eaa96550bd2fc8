// What both ways to sum across one workgroup share. Reads and writes workgroup memory.
// Needs `SCAN_SATURATES`: whether sums stop at the largest u32 instead of wrapping round.

const SCAN_BANKS = 32u;

var<workgroup> lane_sums: array<u32, WORKGROUP_SIZE + WORKGROUP_SIZE / SCAN_BANKS>;

struct WorkgroupPrefix {
    before: u32,
    total: u32,
}

// Padding keeps lanes that each walk a few consecutive words on different banks.
fn scan_padded(index: u32) -> u32 {
    return index + index / SCAN_BANKS;
}

fn scan_plus(a: u32, b: u32) -> u32 {
    return select(a + b, a + min(b, ~a), SCAN_SATURATES);
}

// Replaces the value of each of these lanes with the sum before it, and returns the sum after all.
fn scan_lanes(first: u32, end: u32, before: u32) -> u32 {
    var sum = before;
    for (var lane = first; lane < end; lane++) {
        let held = lane_sums[scan_padded(lane)];
        lane_sums[scan_padded(lane)] = sum;
        sum = scan_plus(sum, held);
    }
    return sum;
}
