// A balanced k-d tree: its root is node 1, the children of n are 2n and 2n + 1, and a node's points
// are consecutive. Reads its shape and its points.

var<uniform> tree: TreeShape;
var<storage, read> tree_points: array<TreePoint>;

// The last nodes of a level may be empty.
fn node_slots(node: u32) -> vec2u {
    let level = firstLeadingBit(node);
    let size = tree.leaf_size << (tree.depth - level);
    let start = (node - (1u << level)) * size;
    return min(vec2(start, start + size), vec2(tree.count));
}

fn is_leaf(node: u32) -> bool {
    return node >= (1u << tree.depth);
}

// WGSL lets a compiler regroup sums, but none can across this: it does not know that the count is not 0.
fn tree_rounded(value: vec3f) -> vec3f {
    return bitcast<vec3f>(bitcast<vec3u>(value) ^ vec3(u32(tree.count == 0u)));
}

// From `a` to `b`.
fn tree_delta(a: TreePoint, b: TreePoint) -> vec3f {
    return tree_rounded(b.high - a.high) + tree_rounded(b.low - a.low);
}
