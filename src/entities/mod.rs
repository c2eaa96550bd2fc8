//! Entities: their names, their random numbers, and the pools that hold them.
//!
//! A [`World`](crate::world::World) owns the pools and drives them. This module has the types
//! that it takes and gives.

mod directory;
mod handle;
mod outbox;
mod packing;
mod patches;
mod pool;
mod pool_kernels;
mod queue;
mod random;
mod shelf;

pub use handle::{Entity, Handle, Spawned};
pub use pool::{Overflow, PoolDesc, PoolStatus};
pub use queue::Event;
pub use random::Random;

pub(crate) use directory::Directory;
pub(crate) use outbox::{Outbox, OutboxRegion};
pub(crate) use packing::Packing;
pub(crate) use patches::Flag;
pub(crate) use pool::{PoolUndo, RawPool};
pub(crate) use queue::Queue;
pub(crate) use shelf::Shelf;

/// The lanes of a workgroup. For this many records one dispatch, with barriers inside it, does the
/// work of several and gives the same result.
const FEW: u32 = 256;
