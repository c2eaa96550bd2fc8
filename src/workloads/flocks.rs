//! Whole simulation steps.

use glam::Vec3;

use super::{Effort, Trial, inputs, seconds_of};
use crate::entities::PoolDesc;
use crate::gpu::Gpu;
use crate::sims::{Model, Setup, State, boids};
use crate::spatial::{Axis, GridDesc, Plan};
use crate::world::World;
use crate::{Result, gpu_struct, wgsl};

const SETTLING_STEPS: u64 = 600;
const CIRCLES_STEPS: u64 = 200;

/// A model's state 600 steps in, from whichever back end gets there sooner.
pub(super) fn settled(
    model: &Model,
    gpu: Option<&Gpu>,
    setup: &Setup,
    effort: Effort,
) -> Result<State> {
    let mut simulation = (model.start)(
        gpu.filter(|gpu| !gpu.tuning().is_software),
        Setup { plan: Plan::Auto, ..setup.clone() },
    )?;
    simulation.run_blocking(effort.steps(SETTLING_STEPS))?;
    simulation.state_blocking()
}

pub(super) fn boids(trial: &mut Trial) -> Result<()> {
    let mut setup = trial.setup_of(&boids::MODEL);
    if setup.load.is_none() {
        setup.load = Some(settled(&boids::MODEL, trial.gpu, &setup, trial.effort)?);
    }
    let mut flock = (boids::MODEL.start)(trial.gpu, setup)?;
    trial.time_steps("", |steps| flock.run_blocking(steps))
}

gpu_struct! {
    struct Circle { position: Vec3 }
}

/// The figure that others publish is the mean of the first 200 steps, during which points clump.
pub(super) fn circles(trial: &mut Trial) -> Result<()> {
    let side = f64::from(trial.count).cbrt();
    let mut world = World::new(trial.device()?, 0);
    let circles = world.pool(PoolDesc { capacity: trial.count, ..Default::default() })?;
    let desc = GridDesc {
        radius: 2.0,
        axes: [Axis::Bounded { min: 0.0, max: side }; 3],
        plan: trial.setup.plan,
        ..Default::default()
    };
    let near = world.grid(circles, "position", desc)?;
    let repel = world
        .kernel(circles, wgsl!("../../examples/circles.wgsl"))
        .interact("near", near)
        .build()?;
    let start: Vec<_> = inputs::uniform(trial.count, side)
        .iter()
        .map(|point| Circle { position: point.as_vec3() })
        .collect();
    world.spawn_batch(circles, &start)?;

    let mut run = |steps| {
        world.run_blocking(steps, |step| step.build(near).and_then(|()| step.run(repel, &())))
    };
    run(1)?;
    let steps = trial.effort.steps(CIRCLES_STEPS);
    let mean = seconds_of(|| run(steps))? / steps as f64;
    trial.add("", mean * 1e3, || run(1))
}
