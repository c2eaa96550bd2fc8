// Hooks of `walk.wgsl` that count the points within a radius, or list them. One kernel does both,
// so the two cannot round a pair differently.

var<uniform> mode: ListMode;
var<storage, read_write> list_lengths: array<u32>;
var<storage, read> list_starts: array<u32>;
var<storage, read_write> list_neighbors: array<u32>;

var<private> first_slot: u32;
var<private> list_start: u32;

fn walk_begin() {
    first_slot = select(0u, subject_slot + 1u, mode.is_half != 0u);
    list_start = list_starts[subject_slot] - mode.base;
}

fn walk_enters(node: u32, slots: vec2u, gap_squared: f32) -> bool {
    if gap_squared >= mode.reach_squared || slots.y <= first_slot {
        return false;
    }
    let bounds = tree_nodes[node];
    let far = max(tree_delta(bounds.min, subject), tree_delta(subject, bounds.max));
    // Far enough inside that every point would pass its own test.
    let counts_whole = mode.fills == 0u && dot(far, far) < 0.9999 * mode.reach_squared;
    found += select(0u, slots.y - max(slots.x, first_slot), counts_whole);
    return !counts_whole;
}

fn walk_meet(slot: u32, other: TreePoint, distance_squared: f32) {
    if distance_squared < mode.reach_squared && slot >= first_slot {
        if mode.fills != 0u {
            list_neighbors[list_start + found] = slot;
        }
        found++;
    }
}

fn walk_finish() {
    list_lengths[subject_slot] = found;
}
