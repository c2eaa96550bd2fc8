// An enemy that any shots were spent on dies, and scores once. Reads the shots, which are few.

fn update(me: ptr<function, Enemy>) {
    var killer = ~0u;
    for (var i = 0u; i < shots_count(); i++) {
        killer = min(killer, select(~0u, shots_handle_at(i).id, shots_at(i).mark == my_handle().id));
    }
    if killer != ~0u {
        players_add_score(players_handle_at(0u), params.points);
        happenings_emit(Happening(me.position, KILL, my_handle().id, killer));
        explosions_burst(ENEMY_EXPLOSION, vec3(me.position, 0.0), vec3(0.0));
        despawn();
    }
}
