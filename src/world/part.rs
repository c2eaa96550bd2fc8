//! The one trait through which a world steps, undoes, goes back over and saves all that it owns.

use std::any::Any;
use std::pin::Pin;

use super::Checkpoint;
use super::saved_resources::SavedResources;
use crate::entities::Headroom;
use crate::gpu::{Gpu, Recorder};
use crate::{Error, Result};

/// What the host knows of a part, from before a step that may yet be dropped.
pub(super) type Snapshot = Box<dyn Any + Send + Sync>;
pub(super) type Saving<'a> = Pin<Box<dyn Future<Output = Result<()>> + Send + 'a>>;
/// Puts saved state into a part. Nothing changes until all parts have accepted a checkpoint.
pub(super) type Loading<'a> = Box<dyn FnOnce(&mut Recorder) -> Result<()> + Send + 'a>;

/// A pool, a grid, a board, or anything else of a world's. A part leaves out what it has no use for.
#[allow(unused_variables)]
pub(super) trait Part: Any + Send + Sync {
    /// With its number among its kind, this names its entries in a checkpoint.
    fn kind(&self) -> &'static str;

    /// Takes in what has come back from the device. Never waits.
    fn poll(&mut self) -> Result<()> {
        Ok(())
    }

    /// Makes room for a step. `entities` is about how many each pool has.
    fn make_room(
        &mut self,
        recorder: &mut Recorder,
        headroom: Headroom,
        entities: &[u64],
    ) -> Result<()> {
        Ok(())
    }

    fn end_step(&mut self, recorder: &mut Recorder, step: u64) -> Result<()> {
        Ok(())
    }

    fn may_lack_room(&self) -> bool {
        false
    }

    /// What a step has lost for lack of room, or [`Error::TooLarge`] if there can never be enough.
    /// Otherwise the next step must have enough.
    fn shortage(&self, gpu: &Gpu) -> Option<Error> {
        None
    }

    /// Forgets any shortage, and fails once for each other fault.
    fn check(&mut self) -> Result<()> {
        Ok(())
    }

    fn snapshot(&self) -> Snapshot {
        Box::new(())
    }

    /// Undoes the host's side of a step whose encoder was dropped.
    fn revert(&mut self, snapshot: Snapshot) {}

    /// Whether later steps have counted on a dropped one, which began with this snapshot.
    fn has_relied_on(&self, snapshot: &Snapshot) -> bool {
        false
    }

    /// Keeps a copy of all its state for [`Part::go_back`]. `resources` puts buffers back by itself.
    fn back_up(&mut self, recorder: &mut Recorder, resources: &mut SavedResources) -> Result<()> {
        Ok(())
    }

    fn go_back(&mut self, recorder: &mut Recorder) -> Result<()> {
        Ok(())
    }

    fn save<'a>(
        &'a mut self,
        gpu: &'a Gpu,
        name: String,
        checkpoint: &'a mut Checkpoint,
    ) -> Saving<'a> {
        Box::pin(async { Ok(()) })
    }

    fn load(&mut self, gpu: &Gpu, name: &str, checkpoint: &Checkpoint) -> Result<Loading<'_>> {
        Ok(Box::new(|_| Ok(())))
    }
}
