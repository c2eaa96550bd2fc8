//! `hit` on the CPU.

use glam::Vec3;

use super::{HitParams, Pilot, Target};
use crate::Result;
use crate::entities::{Entity, Handle, Random, Spawned};
use crate::sims::{Live, ModelEvent, Parameter, Parameters, Simulation, State};
use crate::world::{Checkpoint, SavedPool};

/// `hit` on the CPU.
pub struct Range {
    /// The rules.
    pub params: HitParams,
    /// Who moves the player.
    pub pilot: Pilot,
    steps: u64,
    targets: Vec<(Target, u32)>,
    events: Vec<ModelEvent>,
}

impl Range {
    /// As [`Hit::scattered`](super::Hit::scattered).
    pub fn scattered(seed: u64, params: HitParams, count: u32) -> Self {
        let random = Random::of_kernel(seed, 0, "scatter.wgsl", 0);
        let target = |handle: Handle| {
            let unit = Vec3::from([0, 1, 2].map(|stream| random.float(handle.key, stream)));
            Target { position: (unit * 2.0 - 1.0) * params.extent, radius: -1.0 }
        };
        let targets: Vec<_> = Spawned::first(seed, 0, count).iter().map(target).collect();
        Self::with_targets(params, &targets)
    }

    /// As [`Hit::with_targets`](super::Hit::with_targets).
    pub fn with_targets(params: HitParams, targets: &[Target]) -> Self {
        Self {
            params,
            pilot: Pilot::default(),
            steps: 0,
            targets: targets.iter().copied().zip(0..).collect(),
            events: Vec::new(),
        }
    }

    fn step(&mut self) {
        self.steps += 1;
        let player = self.pilot.position(&self.params, self.steps);
        self.targets.retain(|(target, id)| {
            let reach = self.params.player_radius + target.radius_under(&self.params);
            let is_hit =
                (player - target.position + self.params.offset).length_squared() < reach * reach;
            self.events.extend(is_hit.then(|| super::hit_event(self.steps, *id, target.position)));
            !is_hit
        });
    }
}

impl Live for Range {
    fn steps(&self) -> u64 {
        self.steps
    }

    fn parameters(&self) -> Vec<Parameter> {
        self.params.list()
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.params.set(key, value)
    }
}

impl Simulation for Range {
    fn run_blocking(&mut self, steps: u64) -> Result<()> {
        self.params.check().map(|()| (0..steps).for_each(|_| self.step()))
    }

    fn state_blocking(&mut self) -> Result<State> {
        Ok(super::to_state(&self.params, self.targets.iter().map(|(target, _)| *target)))
    }

    fn drain(&mut self) -> Result<Vec<ModelEvent>> {
        Ok(std::mem::take(&mut self.events))
    }

    fn measures_blocking(&mut self) -> Result<Vec<(&'static str, f64)>> {
        Ok(vec![("count", self.targets.len() as f64)])
    }

    fn save_blocking(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        let (seed, spawned) =
            (checkpoint.number("seed")?, self.targets.last().map_or(0, |(_, id)| id + 1));
        let handles = Spawned::first(seed, 0, spawned);
        let entities = self
            .targets
            .iter()
            .map(|&(value, id)| Entity { handle: handles.get(id), enabled: true, value })
            .collect();
        let player =
            Entity { handle: Spawned::first(seed, 1, 1).get(0), enabled: true, value: 0u32 };
        checkpoint.put_number("count", self.targets.len() as u64);
        checkpoint.put_pool(0, &SavedPool { entities, spawned: spawned.into(), births: 0 });
        checkpoint.put_pool(1, &SavedPool { entities: vec![player], spawned: 1, births: 0 });
        self.pilot.save(checkpoint);
        Ok(())
    }

    fn restore_blocking(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.targets = checkpoint
            .pool::<Target>(0)?
            .entities
            .iter()
            .map(|target| (target.value, target.handle.id))
            .collect();
        self.targets.sort_unstable_by_key(|(_, id)| *id);
        (self.steps, self.pilot) = (checkpoint.number("step")?, Pilot::saved(checkpoint));
        Ok(())
    }
}
