//! What the host has heard of a counting sort's fullest keys.

use super::SortPasses;
use super::counting_sort::{Census, RUN};
use crate::Result;
use crate::gpu::{Feedback, Recorder};

/// About a tenth of a second on an integrated GPU, and well inside any watchdog.
pub(crate) const TESTS_PER_DISPATCH: u64 = 1 << 32;

/// Follows a sort's census. It arrives late, so it may steer how work is split but never a result.
#[derive(Default)]
pub(crate) struct Crowding {
    feedback: Feedback<Census>,
    latest: Option<Census>,
    flagged: u32,
}

impl Crowding {
    pub fn follow(&mut self, recorder: &mut Recorder, sort: &SortPasses) -> Result<()> {
        self.feedback.push((), recorder.read(&sort.census, 0..1)?);
        self.catch_up()
    }

    pub fn catch_up(&mut self) -> Result<()> {
        while let Some(((), census)) = self.feedback.next()? {
            self.flagged = self.flagged.max(census[0].flagged);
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
