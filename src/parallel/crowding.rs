//! What the host has heard of a counting sort's fullest keys.

use super::SortPasses;
use super::counting_sort::{Census, RUN};
use crate::Result;
use crate::gpu::{Feedback, Gpu, Recorder};

/// About a tenth of a second on an integrated GPU, and well inside any watchdog.
pub(crate) const TESTS_PER_DISPATCH: u64 = 1 << 32;

/// Follows a sort's census. It arrives late, so it may steer how work is split but never a result.
pub(crate) struct Crowding {
    feedback: Feedback<Census>,
    latest: Option<Census>,
    flagged: u32,
    assumes_worst: bool,
}

impl Crowding {
    pub fn new(gpu: &Gpu) -> Self {
        let assumes_worst = gpu.tuning().assumes_one_cell;
        Self { feedback: Feedback::default(), latest: None, flagged: 0, assumes_worst }
    }

    /// The most items that the next sort should expect to have one key.
    pub fn fullest(&self) -> u32 {
        let heard = self.latest.filter(|_| !self.assumes_worst);
        heard.map_or(u32::MAX, |census| census.most.saturating_mul(2))
    }

    pub fn follow(&mut self, recorder: &mut Recorder, sort: &SortPasses) -> Result<()> {
        self.feedback.push((), recorder.read(&sort.census, 0..1)?);
        self.catch_up()
    }

    pub fn catch_up(&mut self) -> Result<()> {
        while let Some(((), census)) = self.feedback.next()? {
            if census[0].flagged_sorts != self.latest.map_or(0, |census| census.flagged_sorts) {
                self.flagged = self.flagged.max(census[0].flagged);
            }
            self.latest = Some(census[0]);
        }
        Ok(())
    }

    /// The most items that one sort has flagged since the last call.
    pub fn take_flagged(&mut self) -> Result<u32> {
        self.catch_up()?;
        Ok(std::mem::take(&mut self.flagged))
    }

    /// The most items in `window` keys, if searching round every crowded item could take long.
    pub fn long_searches(&self, items: u32, window: u64, software: bool) -> Option<u64> {
        let (most, crowded) = match self.latest {
            Some(census) => (census.most.max(RUN), census.crowded),
            // A software adapter has no watchdog to be careful of.
            None if software => return None,
            None => (items, items),
        };
        let candidates = (window * u64::from(most)).min(items.into());
        (candidates * u64::from(crowded) > TESTS_PER_DISPATCH).then_some(candidates)
    }
}
