// A target that the player overlaps is reported, and dies. One sphere against many needs no grid:
// a test for each costs less than sorting them would.

fn update(me: ptr<function, Target>) {
    let apart = params.position - me.position + params.offset;
    let reach = params.radius + select(me.radius, params.target_radius, me.radius < 0.0);
    if dot(apart, apart) < reach * reach {
        hits_emit(me.position);
        sparks_burst(0u, me.position, vec3(0.0));
        despawn();
    }
}
