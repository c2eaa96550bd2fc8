//! What the host has heard of a counting sort's fullest keys.

use super::SortPasses;
use super::counting_sort::{Census, RUN};
use crate::Result;
use crate::gpu::{Gpu, ReadbackQueue, Recorder};

/// About a tenth of a second on an integrated GPU, and well inside any watchdog.
const TESTS_PER_DISPATCH: u64 = 1 << 32;
/// The most that a search is split into before anything is known of its crowding.
const BLIND_DISPATCHES: u64 = 4;

/// The part of a search that could make it long.
#[derive(Clone, Copy, Default)]
pub(crate) struct SearchLoad {
    /// The most candidates of one subject.
    pub candidates: u32,
    /// The candidates of all the subjects that have many.
    pub tests: u64,
}

impl SearchLoad {
    /// Each subject tests each item.
    pub fn of_all(subjects: u32, items: u32) -> Self {
        Self { candidates: items, tests: u64::from(subjects) * u64::from(items) }
    }

    /// How many dispatches it should be shared among.
    pub fn dispatches(self) -> u64 {
        self.tests.div_ceil(TESTS_PER_DISPATCH).max(1)
    }
}

/// Follows a sort's census. It arrives late, so it may steer how work is split but never a result.
pub(crate) struct Crowding {
    readbacks: ReadbackQueue<Census>,
    latest: Option<Census>,
    flagged: u32,
    assumes_worst: bool,
}

impl Crowding {
    pub fn new(gpu: &Gpu) -> Self {
        let assumes_worst = gpu.tuning().assumes_one_cell;
        Self { readbacks: ReadbackQueue::default(), latest: None, flagged: 0, assumes_worst }
    }

    /// The most items that the next sort should expect to have one key.
    pub fn fullest(&self) -> u32 {
        let known = self.latest.filter(|_| !self.assumes_worst);
        known.map_or(u32::MAX, |census| census.most.saturating_mul(2))
    }

    pub fn follow(&mut self, recorder: &mut Recorder, sort: &SortPasses) -> Result<()> {
        self.readbacks.follow(recorder, &sort.census, 0..1, ())?;
        self.poll()
    }

    pub fn poll(&mut self) -> Result<()> {
        while let Some(((), census)) = self.readbacks.next()? {
            if census[0].flagged_sorts != self.latest.map_or(0, |census| census.flagged_sorts) {
                self.flagged = self.flagged.max(census[0].flagged);
            }
            self.latest = Some(census[0]);
        }
        Ok(())
    }

    /// The most items that one sort has flagged since the last call.
    pub fn take_flagged(&mut self) -> Result<u32> {
        self.poll()?;
        Ok(std::mem::take(&mut self.flagged))
    }

    /// What searches of `window` keys each are expected to cost, for `subjects`, or else for the
    /// sort's own `items`.
    pub fn load(&self, items: u32, window: u32, subjects: Option<u32>) -> SearchLoad {
        let worst = SearchLoad::of_all(subjects.unwrap_or(items), items);
        let candidates = |likely: u32| if self.assumes_worst { items } else { likely };
        let Some(Census { most, crowded, .. }) = self.latest else {
            let tests = worst.tests.min(BLIND_DISPATCHES * TESTS_PER_DISPATCH);
            return SearchLoad { candidates: candidates(0), tests };
        };
        // The neighbours of a crowded key search it too.
        let around = crowded.saturating_add(2 * window * RUN);
        let longest = most.saturating_mul(window).min(around).min(items);
        SearchLoad {
            candidates: candidates(longest.saturating_mul(2).min(items)),
            tests: SearchLoad::of_all(subjects.unwrap_or(crowded), longest).tests,
        }
    }
}
