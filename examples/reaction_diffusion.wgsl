// Growth eats food and spreads half as fast. The first step fills the dish and seeds it.

fn both(dx: i32, dy: i32) -> vec2f {
    let cell = neighbor(dx, dy);
    return vec2(cell.food, cell.growth);
}

fn next(me: Mixture) -> Mixture {
    if step_number() == 1u {
        let is_seed = distance(vec2f(my_position() % 128u), vec2(64.0)) < 8.0 && random(0u) < 0.6;
        return Mixture(1.0, f32(is_seed));
    }
    let sides = both(-1, 0) + both(1, 0) + both(0, -1) + both(0, 1);
    let corners = both(-1, -1) + both(1, -1) + both(-1, 1) + both(1, 1);
    let spread = 0.2 * sides + 0.05 * corners - both(0, 0);
    let eaten = me.food * me.growth * me.growth;
    let food = me.food + spread.x - eaten + params.feed * (1.0 - me.food);
    let growth = me.growth + 0.5 * spread.y + eaten - (params.feed + params.kill) * me.growth;
    return Mixture(saturate(food), saturate(growth));
}
