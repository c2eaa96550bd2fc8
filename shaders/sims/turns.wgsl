// Angles in whole turns. WGSL's own `sin` may be off by 2⁻¹¹, and these by less than 2⁻²⁰.
// Reads and writes nothing.

// The cosine and the sine.
fn direction_of_turns(turns: f32) -> vec2f {
    let quarters = round(4.0 * turns);
    let angle = (turns - quarters / 4.0) * 6.283185307;
    let square = angle * angle;
    let sine = angle * (1.0 - square / 6.0 * (1.0 - square / 20.0 * (1.0 - square / 42.0)));
    let cosine = 1.0 - square / 2.0 * (1.0 - square / 12.0 * (1.0 - square / 30.0 * (1.0 - square / 56.0)));
    let quadrant = i32(quarters);
    let turned = select(vec2(cosine, sine), vec2(-sine, cosine), (quadrant & 1) != 0);
    return select(turned, -turned, (quadrant & 2) != 0);
}
