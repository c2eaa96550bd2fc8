//! What a world's random numbers follow from, besides its seed.

use glam::UVec3;
use xxhash_rust::xxh3::xxh3_64;

use crate::entities::Random;

#[derive(Clone, Default)]
pub(super) struct StepClock {
    pub steps: u64,
    /// Each name that has run in the last step or in edits since: its hash in two words, and how often.
    pub runs: Vec<UVec3>,
}

impl StepClock {
    pub fn advance(&mut self) {
        self.steps += 1;
        self.runs.clear();
    }

    /// Counts a run of the kernel in the file `name`, and gives its numbers.
    pub fn next_run(&mut self, seed: u64, name: &str) -> Random {
        let hash = xxh3_64(name.as_bytes());
        let unrun = UVec3::new(hash as u32, (hash >> 32) as u32, 0);
        let index =
            self.runs.iter().position(|known| known.with_z(0) == unrun).unwrap_or_else(|| {
                self.runs.push(unrun);
                self.runs.len() - 1
            });
        let run = self.runs[index].z;
        self.runs[index].z = run.wrapping_add(1);
        Random::of_kernel(seed, self.steps, name, run)
    }
}
