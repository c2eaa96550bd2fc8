//! Submitting steps in batches, each recorded while the one before it runs.

use web_time::Instant;

use super::submit::Submitted;
use super::{Gpu, Recorder};
use crate::Result;

/// Some watchdogs time a whole submit, and steps can get slower from one batch to the next.
const SECONDS_PER_BATCH: f64 = 0.05;
/// More would save nothing, and keep the host from hearing of the steps.
const MOST_STEPS: u64 = 32;

/// Sizes batches by the time that earlier ones took. The first are one step each.
pub(crate) struct Batches {
    steps: u64,
    /// With its steps, and since when the device has been at it.
    running: Option<(Submitted, u64, Instant)>,
}

impl Default for Batches {
    fn default() -> Self {
        Self { steps: 1, running: None }
    }
}

impl Batches {
    /// How many steps to put in the next.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Takes a batch that has just been submitted, and resolves when the one before has finished.
    pub async fn push(&mut self, batch: Submitted, steps: u64) -> Result<()> {
        self.finish().await?;
        self.running = Some((batch, steps, Instant::now()));
        Ok(())
    }

    /// Resolves when all have finished.
    pub async fn finish(&mut self) -> Result<()> {
        if let Some((batch, steps, began)) = self.running.take() {
            batch.finished().await?;
            self.steps = next_steps(steps, began.elapsed().as_secs_f64());
        }
        Ok(())
    }
}

fn next_steps(steps: u64, seconds: f64) -> u64 {
    ((steps as f64 * SECONDS_PER_BATCH / seconds) as u64).clamp(1, (8 * steps).min(MOST_STEPS))
}

impl Gpu {
    /// Submits `steps` steps, each as `step` records it, and resolves when they have finished.
    /// No submit is long enough for a watchdog, unless one step is.
    pub async fn run_steps(
        &self,
        steps: u64,
        mut step: impl FnMut(&mut Recorder) -> Result<()>,
    ) -> Result<()> {
        let (mut batches, mut left) = (Batches::default(), steps);
        while left > 0 {
            let now = batches.steps().min(left);
            let ((), batch) = self.submit(|recorder| (0..now).try_for_each(|_| step(recorder)))?;
            batches.push(batch, now).await?;
            left -= now;
        }
        batches.finish().await
    }

    /// The blocking twin of [`Gpu::run_steps`].
    pub fn run_steps_blocking(
        &self,
        steps: u64,
        step: impl FnMut(&mut Recorder) -> Result<()>,
    ) -> Result<()> {
        pollster::block_on(self.run_steps(steps, step))
    }
}

#[cfg(test)]
mod tests {
    use super::next_steps;

    #[test]
    fn batches_grow_while_they_are_quick_and_shrink_at_once() {
        let cases = [(1, 0.0), (8, 0.001), (32, 0.2), (32, 5.0), (1, 0.024)];
        assert_eq!(cases.map(|(steps, seconds)| next_steps(steps, seconds)), [8, 32, 8, 1, 2]);
    }
}
