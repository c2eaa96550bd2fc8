// The end of a step: the player pays for its hits, and the game ends if it has no energy left.

fn update(me: ptr<function, Player>) {
    if params.is_immortal == 0u {
        me.energy -= f32(me.hits) * params.hit_cost;
    }
    me.hits = 0u;
    if me.energy <= 0.0 && me.is_over == 0u {
        me.is_over = 1u;
        happenings_emit(Happening(me.position, GAME_OVER, 0u, 0u));
        explosions_burst(PLAYER_EXPLOSION, vec3(me.position, 0.0), vec3(0.0));
    }
}
