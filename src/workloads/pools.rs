//! What births, deaths and spare room cost.

use glam::Vec3;

use super::Trial;
use crate::entities::{Overflow, PoolDesc};
use crate::world::World;
use crate::{Result, gpu_struct, wgsl};

gpu_struct! {
    struct Mote { position: Vec3, velocity: Vec3 }
}

/// Times steps as a game would record them, with each entity replaced at this `chance`.
fn time_steps(trial: &mut Trial, variant: &str, capacity: u32, chance: f32) -> Result<()> {
    let gpu = trial.device()?;
    let mut world = World::new(gpu, 0);
    let motes = world.pool(PoolDesc { capacity, overflow: Overflow::Refuse })?;
    let churn =
        world.kernel(motes, wgsl!("../../shaders/workloads/churn.wgsl")).params().build()?;
    world.spawn_copies(motes, Mote { position: Vec3::ZERO, velocity: Vec3::X }, trial.count)?;
    trial.time(variant, || {
        gpu.run_blocking(|recorder| world.step(recorder.encoder(), |step| step.run(churn, &chance)))
    })
}

pub(super) fn churn(trial: &mut Trial) -> Result<()> {
    let capacity = trial.count + trial.count / 4;
    time_steps(trial, "none", capacity, 0.0)?;
    time_steps(trial, "a tenth", capacity, 0.1)
}

pub(super) fn room(trial: &mut Trial) -> Result<()> {
    let room = std::mem::replace(&mut trial.count, 1000);
    time_steps(trial, "for 1250", 1250, 0.1)?;
    time_steps(trial, "for 20000", 20_000, 0.1)?;
    time_steps(trial, &format!("for {room}"), room, 0.1)
}
