// Takes each subject through a tree, nearer child first, for at most NODES_AT_ONCE nodes; the next
// dispatch goes on from there. One invocation is one subject. What is sought is up to four hooks:
//   walk_begin()                               at the start of each dispatch
//   walk_enters(node, slots, gap_squared)      whether to look inside a node
//   walk_meet(slot, other, distance_squared)   for each point of a leaf that was entered
//   walk_finish()                              once

var<uniform> walk_round: WalkRound;
var<storage, read> subjects: array<TreePoint>;
var<storage, read> tree_nodes: array<TreeNode>;
// The next node, or 0 at the end; a bit for each level whose other child is still to come; `found`.
var<storage, read_write> walks: array<vec4u>;
var<storage, read_write> unfinished: atomic<u32>;

var<private> subject_slot: u32;
var<private> subject: TreePoint;
// The hooks' own count, which is kept from one dispatch to the next.
var<private> found: u32;

fn gap_squared_to(node: u32) -> f32 {
    let bounds = tree_nodes[node];
    let gap = max(max(tree_delta(subject, bounds.min), tree_delta(bounds.max, subject)), vec3(0.0));
    return dot(gap, gap);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn walk(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index >= walk_round.count {
        return;
    }
    let state = select(walks[index], vec4(1u, 0u, 0u, 0u), walk_round.is_first != 0u);
    var node = state.x;
    var trail = state.y;
    if node == 0u {
        return;
    }
    subject_slot = walk_round.first + index;
    subject = subjects[subject_slot];
    found = state.z;
    walk_begin();

    var gap = gap_squared_to(node);
    for (var turn = 0u; turn < select(0u, NODES_AT_ONCE, node != 0u); turn++) {
        let slots = node_slots(node);
        if slots.x < slots.y && walk_enters(node, slots, gap) {
            if !is_leaf(node) {
                let gaps = vec2(gap_squared_to(2u * node), gap_squared_to(2u * node + 1u));
                node = 2u * node + u32(gaps.y < gaps.x);
                trail = 2u * trail + 1u;
                gap = min(gaps.x, gaps.y);
                continue;
            }
            for (var slot = slots.x; slot < slots.y; slot++) {
                let other = tree_points[slot];
                let delta = tree_delta(subject, other);
                walk_meet(slot, other, dot(delta, delta));
            }
        }
        let levels_up = countTrailingZeros(trail);
        node = select((node >> levels_up) ^ 1u, 0u, trail == 0u);
        trail = (trail >> levels_up) ^ 1u;
        gap = gap_squared_to(node);
    }

    walks[index] = vec4(node, trail, found, 0u);
    if node == 0u {
        walk_finish();
    } else {
        atomicStore(&unfinished, 1u);
    }
}
