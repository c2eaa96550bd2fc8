// One invocation is one subject, which finds its own candidates with `walk_cells`.

@compute @workgroup_size(WORKGROUP_SIZE)
fn traverse(@builtin(global_invocation_id) id: vec3u) {
    let slot = round_subject(id);
    if visit_is_due(slot) {
        visit_begin(slot);
        walk_cells(visit_search());
        visit_finish();
    }
}
