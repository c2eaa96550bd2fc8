// A random step, or at the very start a jump to anywhere.
fn wander(position: vec2f, speed: f32) -> vec2f {
    let reach = select(speed, SIDE, step_number() == 1u);
    let moved = position + reach * (vec2(random(0u), random(1u)) * 2.0 - 1.0);
    return moved - SIDE * floor(moved / SIDE);
}
