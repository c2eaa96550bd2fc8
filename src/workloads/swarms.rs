//! Particles and bullets.

use super::Trial;
use crate::gpu::{Bindings, Buffer, Shader};
use crate::sims::particles::{self, Particle};
use crate::sims::{Model, Setup, barrage};
use crate::{Result, wgsl};

fn time_model(trial: &mut Trial, model: &Model, settling_steps: u64) -> Result<()> {
    let mut simulation =
        (model.start)(trial.gpu, Setup { count: Some(trial.count.into()), ..trial.setup.clone() })?;
    simulation.run_blocking(settling_steps)?;
    trial.time("", || simulation.run_blocking(1).and_then(|()| simulation.drain().map(drop)))
}

pub(super) fn particles(trial: &mut Trial) -> Result<()> {
    time_model(trial, &particles::MODEL, 1)?;
    let Some(gpu) = trial.gpu else { return Ok(()) };
    let copy = Shader::new("copy")
        .declare::<Particle>()
        .source(wgsl!("../../shaders/workloads/copy.wgsl"))
        .kernel(gpu, "copy_particles")?;
    let (count, buffer) = (trial.count, || Buffer::<Particle>::new(gpu, "particles", trial.count));
    let bindings = Bindings::new()
        .buffer("source", &buffer()?)
        .buffer("copy", &buffer()?)
        .value("count", &count);
    trial.time("only copied", || {
        gpu.run_blocking(|recorder| recorder.dispatch(&copy, count, &bindings))
    })
}

pub(super) fn barrage(trial: &mut Trial) -> Result<()> {
    time_model(trial, &barrage::MODEL, 3)
}
