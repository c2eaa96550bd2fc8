// A target's collider. `params` is the radius of those that have none of their own.

fn collider(me: Target) -> Collider {
    return sphere(me.position, select(me.radius, params, me.radius < 0.0));
}
