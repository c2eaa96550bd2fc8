// The start of a step: the player regains energy, moves and fires, and an enemy may come.

fn new_enemy() -> Enemy {
    // Three places on each of the four sides.
    let side = random_bits(0u) % 12u / 3u;
    let along = f32(random_bits(0u) % 3u) - 1.0;
    let outwards = select(1.0, -1.0, side % 2u == 1u);
    var enemy = Enemy(vec2(50.0 * outwards, 8.0 * along), vec2(-outwards, 0.0), 0u, 0u, 0u);
    if side >= 2u {
        enemy = Enemy(vec2(15.0 * along, 30.0 * outwards), vec2(0.0, -outwards), 0u, 0u, 0u);
    }
    for (var draw = random_bits(1u) % params.total_weight; draw >= volleys[enemy.pattern].weight; enemy.pattern++) {
        draw -= volleys[enemy.pattern].weight;
    }
    return enemy;
}

fn take_input(me: Player) -> Input {
    var input = Input(params.axes, params.aim, params.fire);
    if params.is_autopilot != 0u {
        input = autopilot(me);
    }
    if params.is_recorded != 0u {
        happenings_emit(Happening(input.axes, INPUT + input.fire + 2u * params.restart, bitcast<u32>(input.aim.x), bitcast<u32>(input.aim.y)));
    }
    for (var course = 0u; course < COURSES; course++) {
        atomicStore(&cockpit.dangers[course], 0u);
    }
    return input;
}

fn show_in_cockpit(me: Player, aim: vec2f) {
    let heading = direction_to(me.position, aim);
    cockpit.position = me.position;
    cockpit.last_move = me.last_move;
    cockpit.heading = atan2(heading.y, heading.x);
}

fn update(me: ptr<function, Player>) {
    let input = take_input(*me);
    if params.restart != 0u {
        *me = Player();
        show_in_cockpit(*me, me.position);
        me.energy = params.energy;
    }
    if params.restart != 0u || me.is_over != 0u {
        return;
    }
    me.age++;
    me.energy = min(me.energy + params.regain, params.energy);
    let arrival = clamp(me.position + input.axes * params.player_speed * DT, -params.bounds, params.bounds);
    me.last_move = arrival - me.position;
    me.position = arrival;
    show_in_cockpit(*me, input.aim);

    if input.fire != 0u && me.age >= me.next_shot && me.energy > params.shot_cost {
        me.energy -= params.shot_cost;
        me.next_shot = me.age + params.shot_cooldown;
        shots_spawn(Bullet(me.position, params.shot_speed * direction_to(me.position, input.aim), params.shot_life, 0u));
        happenings_emit(Happening(me.position, SHOT, 0u, 0u));
    }
    if me.age - me.last_enemy >= params.spawn_interval && params.total_weight > 0u {
        me.last_enemy = me.age;
        enemies_spawn(new_enemy());
    }
}
