// A drop is thrown upwards, falls, and is gone below the window.

fn update(me: ptr<function, Droplet>) {
    if all(me.velocity == vec2(0.0)) {
        me.velocity = vec2(0.012 * (random(0u) - random(1u)), 0.025 + 0.01 * random(2u));
    }
    me.velocity.y -= 0.00035;
    me.position += me.velocity;
    if me.position.y < -1.0 {
        despawn();
    }
}
