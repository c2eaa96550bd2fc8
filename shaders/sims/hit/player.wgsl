// The player's collider, which the host moves.

fn collider(me: u32) -> Collider {
    var player = sphere(params.position, params.radius);
    player.offset = params.offset;
    return player;
}
