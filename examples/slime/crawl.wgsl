// An agent smells the trail at three places ahead, turns to the strongest, and leaves its own.

fn ahead(me: Agent, turn: f32, distance: f32) -> vec2f {
    return me.position + distance * vec2(cos(me.heading + turn), sin(me.heading + turn));
}

fn smell(me: Agent, turn: f32) -> f32 {
    return trail_get(vec2i(floor(ahead(me, turn, 9.0))));
}

fn update(me: ptr<function, Agent>) {
    let size = vec2f(trail_size());
    if step_number() == 1u {
        *me = Agent(vec2(random(0u), random(1u)) * size, 6.283 * random(2u));
    }
    let left = smell(*me, -0.5);
    let right = smell(*me, 0.5);
    if max(left, right) > smell(*me, 0.0) {
        me.heading += select(0.5, -0.5, left > right);
    }
    me.heading += 0.5 * (random(3u) - 0.5);
    me.position = (ahead(*me, 0.0, 1.0) + size) % size;
    trail_deposit(vec2i(me.position), 1.0);
}
