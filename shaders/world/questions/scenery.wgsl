// Answers the host's ray against the scenery `asked`, in one invocation.

@compute @workgroup_size(WORKGROUP_SIZE)
fn cast_at_scenery(@builtin(global_invocation_id) id: vec3u) {
    if invocation_index(id) == 0u {
        let hit = asked_raycast(question.origin, question.direction, question.reach);
        if hit.found {
            answer_hit(vec2(hit.body, hit.obstacle), hit.distance, hit.point, hit.normal);
        }
    }
}
