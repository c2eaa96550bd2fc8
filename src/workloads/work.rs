//! Counting the commands in a model's step.

use crate::gpu::{Gpu, Work};
use crate::sims::{Model, Setup};
use crate::{Error, Result};

/// Enough for the host to have heard how crowded the grids are, and how many events there are.
const SETTLING_STEPS: u32 = 3;

/// The commands that a model records for one step in a caller's encoder.
#[derive(Clone, Copy, Debug)]
pub struct StepWork {
    /// In the first step, which sets the model up and has no read-back to go by.
    pub first: Work,
    /// In a later one, which follows another in its encoder.
    pub steady: Work,
}

/// Runs a few steps of a model, and counts their commands.
pub fn step_work(model: &Model, gpu: &Gpu, setup: Setup) -> Result<StepWork> {
    let mut simulation = (model.start)(Some(gpu), setup)?;
    let show = simulation
        .show()
        .ok_or_else(|| Error::Input(format!("{} records no commands", model.name)))?;
    let mut last_of = |steps: u32| {
        gpu.run_blocking(|recorder| {
            let mut work = Work::default();
            for _ in 0..steps {
                let before = gpu.usage().work;
                show.advance(recorder.encoder(), 1)?;
                work = gpu.usage().work.since(before);
            }
            Ok(work)
        })
    };
    let first = last_of(1)?;
    (0..SETTLING_STEPS).try_for_each(|_| last_of(1).map(drop))?;
    Ok(StepWork { first, steady: last_of(2)? })
}
