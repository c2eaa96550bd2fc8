alias Sum = vec4f;
fn begin(me: Boid) -> Sum { return Sum(); }
fn pair(sum: ptr<function, Sum>, me: Boid, other: Boid, link: Link) {
    *sum += vec4(1.5 * (other.velocity - me.velocity) + link.delta * (3.0 - 5.0 * inverseSqrt(link.distance_squared + 1e-6)), 1.0);
}
fn finish(me: ptr<function, Boid>, sum: Sum) {
    let noise = vec3(random(0u), random(1u), random(2u)) - 0.5;
    me.velocity = 6.0 * normalize(me.velocity + step_length() * (sum.xyz / max(sum.w, 1.0) - 0.4 * me.position + noise));
    me.position += step_length() * me.velocity + select(vec3(0.0), 20.0 * noise.yzx, step_number() == 1u);
}
