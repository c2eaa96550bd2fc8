// Gives each target a place within `params` of the origin on each axis.

fn update(me: ptr<function, Target>) {
    me.position = (vec3(random(0u), random(1u), random(2u)) * 2.0 - 1.0) * params;
}
