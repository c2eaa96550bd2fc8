// Gives new boids a place in the middle of the cube, and a heading.

fn update(me: ptr<function, Boid>) {
    if my_handle().id < params.first_id || my_handle().id >= params.end_id {
        return;
    }
    me.position = (vec3(random(0u), random(1u), random(2u)) * 2.0 - 1.0) * (0.8 * params.half_box);
    let height = random(3u) * 2.0 - 1.0;
    let turn = (random(4u) * 2.0 - 1.0) * 3.14159265;
    let across = sqrt(1.0 - height * height);
    me.velocity = 3.0 * normalize(vec3(across * cos(turn), height, across * sin(turn)));
}
