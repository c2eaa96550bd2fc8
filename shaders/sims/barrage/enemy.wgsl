// An enemy moves, fires its pattern if it is time, and may expire. Reads the player.

fn fire(me: Enemy, volley: Volley) {
    let t = f32(me.age) / 60.0;
    let ahead = select(vec2(1.0, 0.0), direction_to(me.position, players_at(0u).position), volley.aim != 0u);
    let first = volley.angles.x + fract(volley.angles.z * t) + volley.sway * direction_of_turns(volley.sway_rate * t).y;
    for (var i = 0u; i < volley.count; i++) {
        let turn = direction_of_turns(first + volley.angles.y * f32(i) + volley.angles.w * (2.0 * random(i) - 1.0));
        let heading = turn.x * ahead + turn.y * vec2(-ahead.y, ahead.x);
        bullets_spawn(Bullet(me.position, volley.speed * heading, volley.life, 0u));
    }
}

fn update(me: ptr<function, Enemy>) {
    if params.restart != 0u {
        despawn();
    }
    if params.restart != 0u || players_at(0u).is_over != 0u {
        return;
    }
    me.position += me.heading * params.enemy_speed * DT;
    if me.age >= me.next_volley {
        fire(*me, volleys[me.pattern]);
        me.next_volley = me.age + volleys[me.pattern].cooldown;
    }
    me.age++;
    if me.age >= params.enemy_life {
        despawn();
    }
}
