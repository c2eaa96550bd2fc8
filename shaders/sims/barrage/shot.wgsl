// A shot of the player's moves, and expires or is spent on the lowest-id enemy that it overlaps.
// Reads the enemies, which are few.

fn update(me: ptr<function, Bullet>) {
    if params.restart != 0u {
        despawn();
    }
    if params.restart != 0u || players_at(0u).is_over != 0u {
        return;
    }
    me.position += me.velocity * DT;
    me.steps_left--;

    var lowest = ~0u;
    for (var i = 0u; i < enemies_count() && me.steps_left > 0u; i++) {
        let enemy = enemies_at(i);
        if enemy.age < params.enemy_life && overlap(me.position, enemy.position, params.bullet_radius + params.enemy_radius) {
            lowest = min(lowest, enemies_handle_at(i).id);
        }
    }
    me.mark = select(lowest, 0u, lowest == ~0u);
    if me.steps_left == 0u || me.mark != 0u {
        despawn();
    }
}
