//! What both back ends of `hit` share: its targets, its parameters and the player's path.

use glam::{DVec3, Vec3};

use crate::world::Checkpoint;
use crate::{gpu_struct, parameters};

gpu_struct! {
    /// A sphere to be hit.
    pub struct Target {
        /// Its centre.
        pub position: Vec3,
        /// Its radius, or a negative number for the parameter `radius`.
        pub radius: f32,
    }
}

parameters! {
    /// The rules of `hit`.
    pub struct HitParams {
        /// The radius of the targets that were not loaded with their own.
        radius: f32 = 0.5, 0.0..=1e6;
        /// The radius of the player.
        player_radius: f32 = 2.5, 0.0..=1e6;
        /// The centre of the player's collider, as seen from the player.
        offset: Vec3 = Vec3::ZERO, -1e6..=1e6;
        /// Targets start, and the keys keep the player, within this of the origin on each axis.
        extent: f32 = 32.0, 0.0..=1e6;
        /// How far the keys move the player in a step, on each axis.
        speed: f32 = 0.5, 0.0..=1e6;
    }
}

/// Where the player is at each step: on a fixed curve, until somebody takes the keys.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pilot {
    /// The step and the place at which the keys last changed, and the keys.
    pub(super) keys: Option<(u64, Vec3, Vec3)>,
}

impl Pilot {
    /// Holds the keys at `axes`, each from −1 to 1, in the steps after `step`.
    pub fn steer(&mut self, params: &HitParams, step: u64, axes: Vec3) {
        self.keys = Some((step, self.position(params, step), axes.clamp(Vec3::NEG_ONE, Vec3::ONE)));
    }

    pub(super) fn save(&self, checkpoint: &mut Checkpoint) {
        if let Some((since, start, axes)) = self.keys {
            checkpoint.put_number("hit.keys.step", since);
            checkpoint.put("hit.keys", &[[start, axes]]);
        }
    }

    pub(super) fn saved(checkpoint: &Checkpoint) -> Self {
        let keys = checkpoint
            .number("hit.keys.step")
            .ok()
            .zip(checkpoint.value::<[Vec3; 2]>("hit.keys").ok());
        Self { keys: keys.map(|(since, [start, axes])| (since, start, axes)) }
    }

    /// Where the player arrives in a step.
    pub fn position(&self, params: &HitParams, step: u64) -> Vec3 {
        let Some((since, start, axes)) = self.keys else {
            return (28.0 * (DVec3::new(0.31, 0.43, 0.59) * (step as f64 / 60.0)).map(f64::sin))
                .as_vec3();
        };
        let moved = start + axes * params.speed * step.saturating_sub(since) as f32;
        moved.clamp(Vec3::splat(-params.extent), Vec3::splat(params.extent))
    }
}

impl Target {
    pub(super) fn radius_under(&self, params: &HitParams) -> f32 {
        if self.radius < 0.0 { params.radius } else { self.radius }
    }
}
