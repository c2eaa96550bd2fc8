// Enters the ticket of each listed claim that has its prize's highest priority.
// Any number of invocations gives the same result.

var<uniform> claims: ClaimRegions;

@compute @workgroup_size(WORKGROUP_SIZE)
fn enter_claims(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let length = scratch_list_length(CLAIM_LIST_LENGTH);
    // Which claims an overfull list kept was up to the threads, so none of them wins.
    let entered = select(0u, length, length <= claims.capacity);
    for (var place = invocation_index(id); place < entered; place += groups.x * groups.y * WORKGROUP_SIZE) {
        let first = claims.list + 3u * place;
        let entry = atomicLoad(&scratch[first]);
        if atomicLoad(&scratch[first + 1u]) == atomicLoad(&scratch[entry + 1u]) {
            atomicMax(&scratch[entry], atomicLoad(&scratch[first + 2u]));
        }
    }
}
