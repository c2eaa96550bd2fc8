fn collider(me: Ball) -> Collider {
    return circle(me.position, me.radius);
}
