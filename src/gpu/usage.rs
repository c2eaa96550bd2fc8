//! Counts of what teem asks of a device.

use std::sync::Mutex;

use super::{Gpu, lock};

/// What teem has asked of a [`Gpu`] so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Bytes in the [`Buffer`](super::Buffer)s that teem made and that are still alive.
    pub bytes: u64,
    /// Buffers and bind groups ever made. Steady stepping leaves this as it is.
    pub allocations: u64,
    /// The commands ever recorded.
    pub work: Work,
}

/// Recorded commands. They depend on a device's limits and [`Tuning`](super::Tuning), not on its speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// Dispatches, with the one that wgpu puts before an indirect dispatch to check it.
    pub dispatches: u64,
    /// Compute passes.
    pub passes: u64,
    /// Barriers. wgpu puts one before each command that writes: a dispatch, a copy or a clear.
    pub barriers: u64,
    /// Bytes that copies read and write, and that dispatches have bound. No kernel that passes
    /// once over its buffers moves more.
    pub bytes: u64,
    /// The submits that teem made itself.
    pub submits: u64,
}

impl Work {
    /// What has been added to an `earlier` count.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            dispatches: self.dispatches - earlier.dispatches,
            passes: self.passes - earlier.passes,
            submits: self.submits - earlier.submits,
            barriers: self.barriers - earlier.barriers,
            bytes: self.bytes - earlier.bytes,
        }
    }
}

impl Gpu {
    /// Memory held and work recorded so far.
    pub fn usage(&self) -> Usage {
        *lock(&self.shared::<Mutex<Usage>>())
    }

    pub(super) fn count(&self, add: impl FnOnce(&mut Usage)) {
        add(&mut lock(&self.shared()));
    }

    pub(super) fn count_allocation(&self) {
        self.count(|usage| usage.allocations += 1);
    }

    /// Counts commands that each have a barrier before them.
    pub(super) fn count_commands(&self, dispatches: u64, transfers: u64, bytes: u64) {
        self.count(|Usage { work, .. }| {
            work.dispatches += dispatches;
            work.barriers += dispatches + transfers;
            work.bytes += bytes;
        });
    }
}
