// An enemy's bullet moves, and expires or hits the player. Reads the player, and warns the autopilot.

// The autopilot would like this much room beside a bullet.
const BERTH = 0.7;

// A stress test's bullet starts anywhere in the view, and lasts up to six seconds.
fn new_stray() -> Bullet {
    let bits = vec2(random_bits(0u), random_bits(1u));
    let place = (unpack2x16unorm(bits.x) * 2.0 - 1.0) * params.bounds;
    return Bullet(place, 16.0 * direction_of_turns(f32(bits.y >> 16u) * 0x1p-16f), 1u + (bits.y & 0xffffu) % 360u, 1u);
}

// Adds to the danger of each course: the more, the nearer and the sooner the bullet would pass.
fn warn(me: Bullet, player: vec2f) {
    let delta = me.position - player;
    let radii = params.bullet_radius + params.player_radius;
    let is_in_sight = length(delta) <= radii + BERTH + FORESIGHT * (length(me.velocity) + params.player_speed);
    for (var course = 0u; course < select(0u, COURSES, is_in_sight); course++) {
        let approach = closest_approach(delta, me.velocity - axes_of(course) * params.player_speed, FORESIGHT);
        let threat = saturate((radii + BERTH - approach.x) / BERTH) * (1.0 - 0.9 * approach.y / FORESIGHT);
        if threat > 0.0 {
            atomicAdd(&cockpit.dangers[course], u32(threat * threat * DANGER_UNITS));
        }
    }
}

fn update(me: ptr<function, Bullet>) {
    let is_stray = me.mark != 0u;
    if params.restart != 0u && !is_stray {
        despawn();
    }
    let player = players_at(0u);
    if params.restart != 0u || player.is_over != 0u {
        return;
    }
    if me.steps_left == 0u {
        *me = new_stray();
        return;
    }
    me.position += me.velocity * DT;
    me.steps_left--;

    let hits = me.steps_left > 0u && overlap(me.position, player.position + params.player_offset, params.bullet_radius + params.player_radius);
    if hits {
        players_add_hits(players_handle_at(0u), 1u);
        happenings_emit(Happening(me.position, HURT, 0u, my_handle().id));
    }
    if hits || me.steps_left == 0u {
        despawn();
        if is_stray {
            // It is given its place when it first acts.
            spawn(Bullet(me.position, vec2(0.0), 0u, 1u));
        }
    } else if !is_stray {
        warn(*me, player.position + params.player_offset);
    }
}
