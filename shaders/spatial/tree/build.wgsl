// Builds a tree a level at a time: each node's points are sorted along its widest axis, and its
// children take half each. Then writes each node's box, from the leaves up.

// The level, and the bits of a key that are left for the coordinate.
var<uniform> sorting: vec2u;
var<storage, read_write> splits: array<TreeSplit>;
var<storage, read_write> keys: array<u32>;
var<storage, read> order: array<u32>;
var<storage, read_write> reordered: array<TreePoint>;
var<storage, read_write> tree_nodes: array<TreeNode>;

const SAMPLES = 32u;

// One invocation is one node. A poor choice makes a search slower, and never wrong.
@compute @workgroup_size(WORKGROUP_SIZE)
fn choose_splits(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index >= (1u << sorting.x) {
        return;
    }
    let slots = node_slots((1u << sorting.x) + index);
    let pivot = tree_points[min((slots.x + slots.y) / 2u, tree.count - 1u)];
    let stride = divide_up(slots.y - slots.x, SAMPLES);
    var low = vec3(0.0);
    var high = vec3(0.0);
    for (var i = 0u; i < SAMPLES; i++) {
        let slot = slots.x + i * stride;
        if slot < slots.y {
            let delta = tree_delta(pivot, tree_points[slot]);
            low = min(low, delta);
            high = max(high, delta);
        }
    }
    let size = high - low;
    let y_or_z = select(vec3(0.0, 0.0, 1.0), vec3(0.0, 1.0, 0.0), size.y >= size.z);
    splits[index] = TreeSplit(pivot, select(y_or_z, vec3(1.0, 0.0, 0.0), size.x >= max(size.y, size.z)));
}

// One invocation is one point. The coordinate is the leading bits of a float, measured from one of
// the node's points, so that no outlier takes up the key's range.
@compute @workgroup_size(WORKGROUP_SIZE)
fn make_keys(@builtin(global_invocation_id) id: vec3u) {
    let slot = invocation_index(id);
    if slot >= tree.count {
        return;
    }
    let index = slot / (tree.leaf_size << (tree.depth - sorting.x));
    let split = splits[index];
    let bits = bitcast<u32>(dot(tree_delta(split.pivot, tree_points[slot]), split.axis));
    let in_order = select(bits | 0x80000000u, ~bits, bits >= 0x80000000u);
    keys[slot] = (index << sorting.y) | (in_order >> (32u - sorting.y));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn reorder(@builtin(global_invocation_id) id: vec3u) {
    let slot = invocation_index(id);
    if slot < tree.count {
        reordered[slot] = tree_points[order[slot]];
    }
}

// Takes the coordinates of `b` where `takes`, and otherwise those of `a`.
fn corner(a: TreePoint, b: TreePoint, takes: vec3<bool>) -> TreePoint {
    return TreePoint(select(a.high, b.high, takes), 0u, select(a.low, b.low, takes), min(a.row, b.row));
}

fn joined(a: TreeNode, b: TreeNode) -> TreeNode {
    return TreeNode(
        corner(a.min, b.min, tree_delta(a.min, b.min) < vec3(0.0)),
        corner(a.max, b.max, tree_delta(a.max, b.max) > vec3(0.0)),
    );
}

// One invocation is one node. An empty one gets the box of the last point, and no search enters it.
@compute @workgroup_size(WORKGROUP_SIZE)
fn bound_nodes(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index >= (1u << sorting.x) {
        return;
    }
    let node = (1u << sorting.x) + index;
    if !is_leaf(node) {
        tree_nodes[node] = joined(tree_nodes[2u * node], tree_nodes[2u * node + 1u]);
        return;
    }
    let slots = node_slots(node);
    let first = tree_points[min(slots.x, tree.count - 1u)];
    var bounds = TreeNode(first, first);
    for (var slot = slots.x; slot < slots.y; slot++) {
        bounds = joined(bounds, TreeNode(tree_points[slot], tree_points[slot]));
    }
    tree_nodes[node] = bounds;
}
