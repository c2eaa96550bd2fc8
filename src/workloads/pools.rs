//! What births, deaths, events and spare room cost.

use glam::Vec3;

use super::{Trial, seconds_of};
use crate::entities::{Overflow, PoolDesc, Spawned};
use crate::world::World;
use crate::{Result, gpu_struct, wgsl};

gpu_struct! {
    struct Mote { position: Vec3, velocity: Vec3 }
}

const MOTE: Mote = Mote { position: Vec3::ZERO, velocity: Vec3::X };

/// Times steps as a game would record them, with each entity replaced at this `chance`.
fn time_steps(trial: &mut Trial, variant: &str, capacity: u32, chance: f32) -> Result<()> {
    let gpu = trial.device()?;
    let mut world = World::new(gpu, 0);
    let motes = world.pool(PoolDesc { capacity, overflow: Overflow::Refuse })?;
    let churn =
        world.kernel(motes, wgsl!("../../shaders/workloads/churn.wgsl")).params().build()?;
    world.spawn_copies(motes, MOTE, trial.count)?;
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
    time_steps(trial, &format!("for {room}"), room.max(1250), 0.1)
}

pub(super) fn spawn(trial: &mut Trial) -> Result<()> {
    let (mut world, batch) = (World::new(trial.device()?, 0), vec![MOTE; trial.count as usize]);
    let motes = world.pool(PoolDesc::default())?;
    // The seconds to spawn them all, and then to despawn each.
    let mut cycle = || {
        let mut spawned = None;
        let spawning = seconds_of(|| {
            spawned = Some(world.spawn_batch(motes, &batch)?);
            world.run_blocking(1, |_| Ok(()))
        })?;
        let despawning = seconds_of(|| {
            let mut handles = spawned.iter().flat_map(Spawned::iter);
            handles.try_for_each(|handle| world.despawn(motes, handle))?;
            world.run_blocking(1, |_| Ok(()))
        })?;
        Ok([spawning, despawning])
    };
    trial.note("a batch", || cycle().map(|[spawning, _]| spawning))?;
    trial.note("undone by handle", || cycle().map(|[_, despawning]| despawning))
}

pub(super) fn events(trial: &mut Trial) -> Result<()> {
    let mut world = World::new(trial.device()?, 0);
    let (motes, news) =
        (world.pool(PoolDesc::default())?, world.events::<f32>(trial.count.max(1))?);
    let tell = world
        .kernel(motes, wgsl!("../../shaders/workloads/tell.wgsl"))
        .events("news", news)
        .build()?;
    world.spawn_copies(motes, MOTE, trial.count)?;
    trial.time("", || {
        world.run_blocking(1, |step| step.run(tell, &()))?;
        world.drain(news).map(drop)
    })
}
