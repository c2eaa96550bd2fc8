// Answers the host's questions about the colliders `asked`.

var<uniform> count: u32;
var<storage, read_write> flags: array<u32>;
var<storage, read> kept: array<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn cast_ray(@builtin(global_invocation_id) id: vec3u) {
    if invocation_index(id) == 0u {
        let origin = NARROW(question.origin);
        let direction = NARROW(question.direction);
        let hit = asked_raycast(origin, direction, question.reach, question.mask);
        if hit.found {
            answer_hit(asked_collider(hit.index).owner, hit.distance, WIDEN(origin + hit.distance * normalize(direction)), hit.normal);
        }
    }
}

// One invocation is one collider: for one sphere, that is quicker than one that walks the grid.
@compute @workgroup_size(WORKGROUP_SIZE)
fn flag_overlaps(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < count {
        let collider = asked_collider(index);
        let delta = asked_to_center(question.origin, index);
        let reach = question.reach + collider.radius;
        let is_sound = collider.radius >= 0.0 && all_finite(delta + collider.radius);
        flags[index] = u32(is_sound && (collider.layers & question.mask) != 0u && dot(delta, delta) < reach * reach);
    }
}

// One invocation is one of the `count` that were kept.
@compute @workgroup_size(WORKGROUP_SIZE)
fn name_overlaps(@builtin(global_invocation_id) id: vec3u) {
    let number = invocation_index(id);
    if number == 0u {
        answer[0] = count;
    }
    if number < min(count, answer_words / 2u) {
        let owner = asked_collider(kept[number]).owner;
        answer[1u + 2u * number] = owner.x;
        answer[2u + 2u * number] = owner.y;
    }
}
