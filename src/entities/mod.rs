//! Entities: their names, their random numbers, and the pools that hold them.
//!
//! A [`World`](crate::world::World) owns the pools and drives them. This module has the types
//! that it takes and gives.

mod compaction;
mod directory;
mod event_ring;
mod handle;
mod headroom;
mod packing;
mod patches;
mod pool;
mod pool_kernels;
mod queue;
mod random;
mod scratch;
mod shelf;

pub use handle::{Entity, Handle, Spawned};
pub use pool::{Overflow, PoolDesc, PoolStatus};
pub use queue::Event;
pub use random::Random;

pub(crate) use directory::Directory;
pub(crate) use event_ring::EventRing;
pub(crate) use headroom::{Headroom, MORE_HEADROOM};
pub(crate) use packing::Packing;
pub(crate) use patches::Flag;
pub(crate) use pool::{PoolUndo, RawPool};
pub(crate) use queue::Queue;
pub(crate) use scratch::{BirthOutbox, ListRoom, Scratch, ScratchPlan};
pub(crate) use shelf::Shelf;
