//! The CPU twin of `autopilot.wgsl`, and of the warnings that bullets give it.

use glam::{Vec2, vec2};

use super::{BarrageParams, Bullet, Enemy, Input, Player, Scene};
use crate::entities::Random;
use crate::world::Checkpoint;
use crate::{Result, gpu_struct};

const COURSES: usize = 25;
const FORESIGHT: f32 = 0.45;
const DANGER_UNITS: f32 = 4096.0;
const BERTH: f32 = 0.7;
const RESERVE: f32 = 0.4;
const LONGEST_SHOT: f32 = 1.5;
const TREMOR: f32 = 1.5;

gpu_struct! {
    /// What the player's kernel leaves for drawing, and what the bullets leave for the autopilot.
    #[derive(Default)]
    pub(super) struct Cockpit {
        pub position: Vec2,
        pub last_move: Vec2,
        /// Of the aim, in radians.
        pub heading: f32,
        pub dangers: [u32; COURSES],
    }
}

fn axes_of(course: usize) -> Vec2 {
    0.25 * (vec2((course % 5) as f32, (course / 5) as f32) - 2.0)
}

/// How near something comes within `seconds`, and when.
fn closest_approach(delta: Vec2, velocity: Vec2, seconds: f32) -> (f32, f32) {
    let time = (-delta.dot(velocity) / velocity.length_squared().max(1e-6)).clamp(0.0, seconds);
    ((delta + velocity * time).length(), time)
}

impl Cockpit {
    pub fn save(self, checkpoint: &mut Checkpoint) {
        checkpoint.put("barrage.cockpit", &[self]);
    }

    /// Version 1 has none, and its autopilot is warned again after a step.
    pub fn saved(checkpoint: &Checkpoint) -> Result<Self> {
        let position = checkpoint.pool::<Player>(0)?.entities[0].value.position;
        match checkpoint.has("barrage.cockpit") {
            true => checkpoint.value("barrage.cockpit"),
            false => Ok(Self { position, ..Default::default() }),
        }
    }

    /// `player` is the centre of its collider.
    pub fn warn(&mut self, bullet: &Bullet, player: Vec2, params: &BarrageParams) {
        let (delta, radii) =
            (bullet.position - player, params.bullet_radius + params.player_radius);
        if delta.length()
            > radii + BERTH + FORESIGHT * (bullet.velocity.length() + params.player_speed)
        {
            return;
        }
        for (course, danger) in self.dangers.iter_mut().enumerate() {
            let velocity = bullet.velocity - axes_of(course) * params.player_speed;
            let (gap, time) = closest_approach(delta, velocity, FORESIGHT);
            let threat =
                ((radii + BERTH - gap) / BERTH).clamp(0.0, 1.0) * (1.0 - 0.9 * time / FORESIGHT);
            *danger = danger.wrapping_add((threat * threat * DANGER_UNITS) as u32);
        }
    }

    /// `closest_call` is lowered to how near any choice came to going another way.
    pub fn autopilot(
        &self,
        scene: &Scene,
        params: &BarrageParams,
        random: Random,
        closest_call: &mut f32,
    ) -> Input {
        let (me, key) = (scene.player.value, scene.player.handle.key);
        let mut is_less = |a: f32, b: f32| {
            // Mirrored courses tie, and the first is taken on any device.
            *closest_call = closest_call.min(if a == b { f32::MAX } else { 10.0 * (a - b).abs() });
            a < b
        };
        let (mut axes, mut least) = (Vec2::ZERO, f32::MAX);
        for (course, &danger) in self.dangers.iter().enumerate() {
            let way = axes_of(course);
            let place = (me.position + way * params.player_speed * FORESIGHT / 2.0)
                / params.bounds.max(Vec2::ONE);
            let cost =
                danger as f32 / DANGER_UNITS + 0.1 * place.length_squared() + 0.01 * way.length();
            if is_less(cost, least) {
                (axes, least) = (way, cost);
            }
        }

        let (mut aim, mut soonest) = (me.position + Vec2::from_angle(self.heading), LONGEST_SHOT);
        for Enemy { position, heading, .. } in scene.enemies.iter().map(|enemy| enemy.value) {
            let (delta, velocity) = (position - me.position, heading * params.enemy_speed);
            let gain = (params.shot_speed.powi(2) - velocity.length_squared()).max(1.0);
            let parting = delta.dot(velocity);
            let time =
                (parting + (parting * parting + gain * delta.length_squared()).sqrt()) / gain;
            let gaps = scene.shots.iter().map(|shot| {
                let seconds = shot.value.steps_left as f32 / 60.0;
                closest_approach(
                    position - shot.value.position,
                    velocity - shot.value.velocity,
                    seconds,
                )
                .0
            });
            if is_less(time, soonest)
                && !is_less(gaps.fold(f32::MAX, f32::min), params.enemy_radius)
            {
                let tremor =
                    TREMOR * (2.0 * vec2(random.float(key, 2), random.float(key, 3)) - 1.0);
                (aim, soonest) = (position + velocity * time + tremor, time);
            }
        }
        let fire = soonest < LONGEST_SHOT && me.energy > RESERVE * params.energy;
        Input { axes, aim, fire, restart: false }
    }
}
