// Runs an interaction with one invocation a subject, which walks its own candidates.
// Reads the grid `near`; the interaction does the writing.

var<uniform> work: Work;

@compute @workgroup_size(WORKGROUP_SIZE)
fn walk(@builtin(global_invocation_id) id: vec3u) {
    let slot = work.first + round_subject(invocation_index(id));
    if slot >= min(work.end, subject_count()) {
        return;
    }
    let me = subject(slot);
    let position = near_position_of(me);
    var sum = round_resume(slot, HOOK_begin(slot, me));

    var candidates = candidates_of(slot, position);
    var seen = 0u;
    while next_candidates(&candidates) {
        let span = round_clip(candidates.start, candidates.end, &seen);
        for (var other = span.x; other < span.y; other++) {
            let delta = near_delta(position, near_position(other));
            if dot(delta, delta) < near_radius_squared() && !(SAME_SET && other == slot) {
                sum = HOOK_pair(sum, me, near_record(other), Link(slot, other, delta));
            }
        }
    }
    if round_is_last(slot, sum, seen) {
        HOOK_finish(slot, me, sum);
    }
}
