//! Counts of what teem asks of a device.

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
        *lock(&self.0.usage)
    }

    pub(super) fn count_allocation(&self) {
        lock(&self.0.usage).allocations += 1;
    }

    pub(super) fn count_dispatch(&self, bound_bytes: u64, is_indirect: bool) {
        let work = &mut lock(&self.0.usage).work;
        work.dispatches += 1 + u64::from(is_indirect);
        work.barriers += 1 + u64::from(is_indirect);
        work.bytes += bound_bytes;
    }

    pub(super) fn count_pass(&self) {
        lock(&self.0.usage).work.passes += 1;
    }

    pub(super) fn count_submit(&self) {
        lock(&self.0.usage).work.submits += 1;
    }

    pub(super) fn count_transfer(&self, moved_bytes: u64) {
        let work = &mut lock(&self.0.usage).work;
        work.barriers += 1;
        work.bytes += moved_bytes;
    }
}
