//! A player's sphere that flies through a field of targets, and destroys those that it overlaps.

mod gpu;
mod reference;
mod show;

use glam::{DVec3, Vec3};

pub use gpu::Hit;
pub use reference::Range;

use super::{
    Model, ModelEvent, Parameters, Population, Setting, Setup, Shape, Simulation, State, Table,
};
use crate::error::ensure;
use crate::gpu::Gpu;
use crate::spatial::Sphere;
use crate::world::Checkpoint;
use crate::{Result, gpu_struct, parameters};

const POPULATION: Population =
    Population { noun: "targets", usual: 10_000, record_bytes: 32, total_bytes: 128 };

/// The model `hit`.
pub const MODEL: Model = Model {
    name: "hit",
    about: "a sphere that destroys the targets in its way",
    noun: POPULATION.noun,
    shape: Shape::Table(Table::SPHERES, POPULATION),
    has_player: false,
    parameters: || HitParams::default().list(),
    start,
    verify,
};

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
    keys: Option<(u64, Vec3, Vec3)>,
}

impl Pilot {
    /// Holds the keys at `axes`, each from −1 to 1, in the steps after `step`.
    pub fn steer(&mut self, params: &HitParams, step: u64, axes: Vec3) {
        self.keys = Some((step, self.position(params, step), axes.clamp(Vec3::NEG_ONE, Vec3::ONE)));
    }

    fn save(&self, checkpoint: &mut Checkpoint) {
        if let Some((since, start, axes)) = self.keys {
            checkpoint.put_number("hit.keys.step", since);
            checkpoint.put("hit.keys", &[[start, axes]]);
        }
    }

    fn saved(checkpoint: &Checkpoint) -> Self {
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
    fn radius_under(&self, params: &HitParams) -> f32 {
        if self.radius < 0.0 { params.radius } else { self.radius }
    }
}

fn start(gpu: Option<&Gpu>, setup: Setup) -> Result<Box<dyn Simulation>> {
    setup.check_for(&MODEL, false)?;
    let params = HitParams::with(&setup.settings)?;
    let count = setup.population(gpu, &POPULATION)?;
    let target = |(row, Sphere { center, radius })| {
        ensure!(radius >= 0.0, "the target in row {row} has the negative radius {radius}");
        Ok(Target { position: center.as_vec3(), radius: radius as f32 })
    };
    let loaded = setup
        .table(Table::SPHERES)?
        .map(|table| table.spheres().enumerate().map(target).collect::<Result<Vec<_>>>())
        .transpose()?;
    Ok(match (gpu, loaded) {
        (Some(gpu), Some(targets)) => Box::new(Hit::with_targets(gpu, params, &targets)?),
        (Some(gpu), None) => Box::new(Hit::scattered(gpu, setup.seed, params, count)?),
        (None, Some(targets)) => Box::new(Range::with_targets(params, &targets)),
        (None, None) => Box::new(Range::scattered(setup.seed, params, count)),
    })
}

fn to_state(params: &HitParams, targets: impl Iterator<Item = Target>) -> State {
    State::Table(Table::of(
        Table::SPHERES[0],
        targets.map(|target| target.position.extend(target.radius_under(params)).to_array()),
    ))
}

fn hit_event(step: u64, id: u32, position: Vec3) -> ModelEvent {
    ModelEvent { step, kind: "hit", id, other: 0, position }
}

fn verify(gpu: &Gpu) -> Result<String> {
    let setup = Setup {
        seed: 1,
        settings: vec![Setting::new("offset", "0.5,-1,0.25")],
        ..Default::default()
    };
    super::compare_exactly(&MODEL, gpu, &setup, &[0, 300])
        .map(|()| "10000 targets, 300 steps, every hit".to_owned())
}
