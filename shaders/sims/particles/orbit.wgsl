// A particle circles its emitter's vertical axis and bobs up and down. Agrees with `orbit.rs`.

// A whole number from a range, by the fraction `bits` / 2¹⁶ of its width.
fn rate_between(range: vec2u, bits: u32) -> i32 {
    let width = range.y - range.x;
    return bitcast<i32>(range.x + (width >> 16u) * bits + (((width & 0xffffu) * bits) >> 16u));
}

fn motion(me: ptr<function, Particle>) {
    let rates = settings(0u);
    let sizes = bitcast<vec4f>(settings(1u));
    let place = random_bits(0u);
    let pace = random_bits(1u);

    let height = 2.0 * unit_float(place.x) - 1.0;
    let turns = unit_float(place.y) + clock_turns(rate_between(rates.xy, pace.x >> 16u));
    let around = sqrt((1.0 - height) * (1.0 + height)) * direction_of_turns(turns);
    let bob = mix(sizes.y, sizes.z, unit_float(pace.y)) * direction_of_turns(clock_turns(rate_between(rates.zw, pace.x & 0xffffu))).y;
    let was = me.position - me.velocity * elapsed();
    me.position = emitter().position + sizes.x * vec3(around.x, height, around.y) + vec3(0.0, bob, 0.0);
    // Only for drawing between steps.
    me.velocity = select(me.velocity, (me.position - was) / elapsed(), elapsed() > 0.0 && !is_newborn());
}
