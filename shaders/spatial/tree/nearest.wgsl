// Hooks of `walk.wgsl` that keep each subject's nearest points in a heap, with the furthest on top.
// An entry is the bits of a squared distance, which order as it does, and a slot.

// The subject whose heap comes first, and the size of each heap.
var<uniform> heap_layout: vec2u;
var<storage, read_write> heaps: array<vec2u>;

var<private> heap_start: u32;
// The distance and the row to beat.
var<private> worst: vec2u;

fn comes_before(a: vec2u, b: vec2u) -> bool {
    return a.x < b.x || (a.x == b.x && tree_points[a.y].row < tree_points[b.y].row);
}

fn beats_worst(distance_squared: f32, row: u32) -> bool {
    let bits = bitcast<u32>(distance_squared);
    return (bits < worst.x) | ((bits == worst.x) & (row < worst.y));
}

fn note_worst() {
    worst = vec2(~0u);
    if found == heap_layout.y {
        let top = heaps[heap_start];
        worst = vec2(top.x, tree_points[top.y].row);
    }
}

fn heap_push(entry: vec2u) {
    var hole = found;
    for (var level = 0u; level < firstLeadingBit(found + 1u); level++) {
        let parent = heaps[heap_start + (hole - 1u) / 2u];
        if !comes_before(parent, entry) {
            break;
        }
        heaps[heap_start + hole] = parent;
        hole = (hole - 1u) / 2u;
    }
    heaps[heap_start + hole] = entry;
    found++;
}

fn heap_replace_top(entry: vec2u) {
    var hole = 0u;
    for (var level = 0u; level < select(0u, 32u, 2u * hole + 1u < found); level++) {
        let left = heaps[heap_start + 2u * hole + 1u];
        let right = heaps[heap_start + min(2u * hole + 2u, found - 1u)];
        let goes_right = comes_before(left, right);
        let child = select(left, right, goes_right);
        if !comes_before(entry, child) {
            break;
        }
        heaps[heap_start + hole] = child;
        hole = 2u * hole + 1u + u32(goes_right);
    }
    heaps[heap_start + hole] = entry;
}

fn walk_begin() {
    heap_start = (subject_slot - heap_layout.x) * heap_layout.y;
    note_worst();
}

fn walk_enters(node: u32, slots: vec2u, gap_squared: f32) -> bool {
    return beats_worst(gap_squared, tree_nodes[node].min.row);
}

fn walk_meet(slot: u32, other: TreePoint, distance_squared: f32) {
    if beats_worst(distance_squared, other.row) {
        let entry = vec2(bitcast<u32>(distance_squared), slot);
        if found < heap_layout.y {
            heap_push(entry);
        } else {
            heap_replace_top(entry);
        }
        note_worst();
    }
}

fn walk_finish() {}
