// A moth flocks with the others, flees the lantern, and glances off scenery. Edit this while the game runs.

alias Sum = vec4f;

fn begin(me: Moth) -> Sum {
    return Sum();
}

fn pair(sum: ptr<function, Sum>, me: Moth, other: Moth, link: Link) {
    let closeness = inverseSqrt(link.distance_squared + 1e-6);
    *sum += vec4(2.0 * (other.velocity - me.velocity) + link.delta * (3.0 - 6.0 * closeness), 1.0);
}

fn finish(me: ptr<function, Moth>, sum: Sum) {
    let away = me.position - params.position;
    if length(away) < params.reach {
        sparks_burst(0u, me.position, me.velocity);
        caught_emit(Caught(me.position));
        despawn();
    }
    let home = (vec3(0.0, 1.5, 0.0) - me.position) * vec3(0.25, 2.0, 0.25);
    let flutter = 8.0 * (vec3(random(0u), random(1u), random(2u)) - 0.5);
    let steering = sum.xyz / max(sum.w, 1.0) + home + flutter + 20.0 * away / dot(away, away);
    me.velocity = 4.0 * normalize(me.velocity + steering * step_length());

    let slide = level_slide(me.position, me.position + me.velocity * step_length(), 0.15);
    me.position = slide.position;
    me.velocity -= 2.0 * min(dot(me.velocity, slide.hit.normal), 0.0) * slide.hit.normal;
}
