//! A world into a checkpoint, and back.

use super::{Checkpoint, World};
use crate::{Error, Result};

impl World {
    /// Submits the host's queued changes, and puts the whole state in `checkpoint`: the seed, the
    /// step, the pools in their order, the boards, the contacts that go on, and the events that
    /// have not been drained. Buffers of your own are yours to [put](Checkpoint::put) beside them.
    pub async fn save(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        self.apply_changes().await?;
        checkpoint.version = Checkpoint::VERSION;
        for ((kind, number), part) in self.parts.named() {
            part.save(&self.gpu, format!("{kind}{number}"), checkpoint).await?;
        }
        Ok(())
    }

    /// The blocking twin of [`World::save`].
    pub fn save_blocking(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        pollster::block_on(self.save(checkpoint))
    }

    /// Replaces the whole state with a saved one, on any device. This world must have been built
    /// as that one was: the same pools, grids, boards, queues and kernels, in the same order. If
    /// its pools, boards or periodic boxes differ, nothing changes.
    pub async fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        for kind in ["pool", "board"] {
            let saved =
                (0..).take_while(|number| checkpoint.has(&format!("{kind}{number}"))).count();
            let ours = self.parts.each().filter(|part| part.kind() == kind).count();
            Error::check_saved(&format!("number of {kind}s"), saved, ours)?;
        }
        let names = Vec::from_iter(self.parts.named().into_iter().map(|(name, _)| name));
        for (pool, (kind, number)) in names.into_iter().enumerate().take(self.parts.pools.len()) {
            // The kernel that bore them need not be in this world.
            if checkpoint.has(&format!("{kind}{number}.extensions")) {
                self.extend_keys(pool)?;
            }
        }
        self.apply_changes().await?;
        let loads = self.parts.named().into_iter().map(|((kind, number), part)| {
            part.load(&self.gpu, &format!("{kind}{number}"), checkpoint)
        });
        let loads = loads.collect::<Result<Vec<_>>>()?;
        self.gpu.run(|recorder| loads.into_iter().try_for_each(|load| load(recorder))).await
    }

    /// The blocking twin of [`World::restore`].
    pub fn restore_blocking(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        pollster::block_on(self.restore(checkpoint))
    }
}
