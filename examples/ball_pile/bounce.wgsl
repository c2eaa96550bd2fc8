// Each contact, and each wall, is a damped spring that only pushes.

const STIFFNESS = 6000.0;
const DAMPING = 12.0;

fn spring(normal: vec2f, depth: f32, closing: vec2f) -> vec2f {
    let push = STIFFNESS * depth + DAMPING * dot(closing, normal);
    return -normal * select(0.0, max(push, 0.0), depth > 0.0);
}

fn update(me: ptr<function, Ball>) {
    var force = spring(vec2(0.0, -1.0), me.radius - me.position.y, me.velocity);
    let past_wall = abs(me.position.x) + me.radius - params.half_width;
    force += spring(vec2(sign(me.position.x), 0.0), past_wall, me.velocity);
    for (var i = 0u; i < touch_count(); i++) {
        let touch = touch_at(i);
        force += spring(touch.normal.xy, touch.depth, me.velocity - balls_get(touch.other).velocity);
    }

    let mass = 0.2 + me.radius * me.radius;
    me.velocity += (force / mass - vec2(0.0, params.gravity) - 0.3 * me.velocity) * params.dt;
    me.position += me.velocity * params.dt;
}
