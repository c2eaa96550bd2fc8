// Chooses the player's input. Reads the dangers that the bullets have left, the enemies and the shots.

// It fires while it has this much of its energy, at what a shot would reach within this many seconds.
const RESERVE = 0.4;
const LONGEST_SHOT = 1.5;
// How far its aim may be off.
const TREMOR = 1.5;

// The least dangerous. It would rather stay near the middle, and stand still.
fn chosen_course(me: Player) -> vec2f {
    var best = vec3(0.0, 0.0, 1e30);
    for (var course = 0u; course < COURSES; course++) {
        let axes = axes_of(course);
        let place = (me.position + axes * params.player_speed * FORESIGHT / 2.0) / max(params.bounds, vec2(1.0));
        let cost = f32(atomicLoad(&cockpit.dangers[course])) / DANGER_UNITS + 0.1 * dot(place, place) + 0.01 * length(axes);
        best = select(best, vec3(axes, cost), cost < best.z);
    }
    return best.xy;
}

fn is_doomed(enemy: Enemy) -> bool {
    var gap = 1e30;
    for (var i = 0u; i < shots_count(); i++) {
        let shot = shots_at(i);
        gap = min(gap, closest_approach(enemy.position - shot.position, enemy.heading * params.enemy_speed - shot.velocity, f32(shot.steps_left) * DT).x);
    }
    return gap < params.enemy_radius;
}

fn autopilot(me: Player) -> Input {
    var aim = me.position + vec2(cos(cockpit.heading), sin(cockpit.heading));
    var soonest = LONGEST_SHOT;
    for (var i = 0u; i < enemies_count(); i++) {
        // When a shot would meet it.
        let enemy = enemies_at(i);
        let delta = enemy.position - me.position;
        let velocity = enemy.heading * params.enemy_speed;
        let gain = max(params.shot_speed * params.shot_speed - dot(velocity, velocity), 1.0);
        let parting = dot(delta, velocity);
        let time = (parting + sqrt(parting * parting + gain * dot(delta, delta))) / gain;
        if time < soonest && !is_doomed(enemy) {
            soonest = time;
            aim = enemy.position + velocity * time + TREMOR * (2.0 * vec2(random(2u), random(3u)) - 1.0);
        }
    }
    return Input(chosen_course(me), aim, u32(soonest < LONGEST_SHOT && me.energy > RESERVE * params.energy));
}
