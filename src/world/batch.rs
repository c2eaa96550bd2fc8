//! Running steps to the end, and going back when they turn out to need more room.

use super::saved_textures::SavedTextures;
use super::state::Parts;
use super::{Step, World};
use crate::Result;
use crate::entities::{Queue, Shelf};
use crate::gpu::{Buffer, Recorder};
use crate::lattice::Clock;
use crate::lazy::made;
use crate::spatial::Contact;

/// Steps in one submit. More would only make going back dearer.
const STEPS_PER_BATCH: u64 = 32;

/// The state at the start of a batch. Its buffers serve one batch after another.
#[derive(Default)]
pub(super) struct Savepoint {
    steps: u64,
    pools: Vec<Option<Shelf>>,
    /// The anchors of each grid that has a skin, and their count.
    grids: Vec<Option<Shelf>>,
    known_contacts: Vec<Option<Shelf>>,
    clocks: Vec<Clock>,
    /// The caller's buffers, each with its copy and whether that is of this batch.
    buffers: Vec<(Buffer<u32>, Buffer<u32>, bool)>,
    pub textures: SavedTextures,
}

impl World {
    /// Submits `steps` steps, each as `work` records it, and resolves when they have finished.
    ///
    /// The result does not depend on any capacity that may grow: if one proves too small, the
    /// steps since the last submit are run again with more room. `work` must then record the same
    /// again, and may learn the step from [`Step::number`].
    ///
    /// If `work` fails, the steps before that one stand.
    pub async fn run(
        &mut self,
        steps: u64,
        mut work: impl FnMut(&mut Step) -> Result<()>,
    ) -> Result<()> {
        self.apply_changes().await?;
        self.check()?;
        let (gpu, mut end, mut outcome) = (self.gpu.clone(), self.steps + steps, Ok(()));
        let mut savepoint = std::mem::take(&mut self.savepoint);
        while self.steps < end {
            let mut kept = self.parts.may_overflow().then_some(&mut savepoint);
            let (batch_end, mut recorded) = (end.min(self.steps + STEPS_PER_BATCH), self.steps);
            let ran = gpu
                .run(|recorder| {
                    if let Some(savepoint) = &mut kept {
                        savepoint.save(recorder, self)?;
                    }
                    while recorded < batch_end {
                        self.record_step(recorder, kept.as_deref_mut(), &mut work)?;
                        recorded += 1;
                    }
                    Ok(())
                })
                .await;
            match ran {
                // The encoder has been dropped, so the steps before the one that failed are run again.
                Err(_) if recorded < batch_end => (end, outcome) = (recorded, ran),
                _ => ran?,
            }
            self.catch_up()?;
            if self.parts.has_overflowed() {
                gpu.run(|recorder| savepoint.restore(recorder, self)).await?;
                // Whatever else went wrong will do so again, if it was not the overflow's fault.
                while self.check().is_err() {
                    gpu.check()?;
                }
            }
            self.check()?;
        }
        self.savepoint = savepoint;
        outcome
    }

    /// The blocking twin of [`World::run`].
    pub fn run_blocking(
        &mut self,
        steps: u64,
        work: impl FnMut(&mut Step) -> Result<()>,
    ) -> Result<()> {
        pollster::block_on(self.run(steps, work))
    }

    /// Submits the host's queued changes, and hears of everything up to them.
    pub(super) async fn apply_changes(&mut self) -> Result<()> {
        self.catch_up()?;
        if !self.receipts.is_empty() || self.parts.pools.iter().any(|pool| pool.raw.has_requests())
        {
            self.gpu.clone().run(|recorder| self.begin_step(recorder)).await?;
        }
        self.catch_up()
    }
}

impl Parts {
    fn may_overflow(&self) -> bool {
        !self.queues.is_empty()
            || !self.contacts.is_empty()
            || self.pools.iter().any(|pool| pool.raw.breeds && pool.raw.grows())
    }

    fn has_overflowed(&self) -> bool {
        self.pools.iter().any(|pool| pool.raw.shortage().is_some())
            || self.queues.iter().any(Queue::has_lost_events)
            || self.contacts.iter().any(|contacts| contacts.raw.shortage().is_some())
    }
}

impl Savepoint {
    fn save(&mut self, recorder: &mut Recorder, world: &mut World) -> Result<()> {
        self.known_contacts.resize(world.parts.contacts.len(), None);
        for (copy, known) in self.known_contacts.iter_mut().zip(world.parts.known_contacts()) {
            save_shelf(recorder, copy, known)?;
        }
        let Parts { pools, grids, .. } = &mut world.parts;
        self.steps = world.steps;
        self.pools.resize(pools.len(), None);
        for (copy, pool) in self.pools.iter_mut().zip(&*pools) {
            save_shelf(recorder, copy, &pool.raw.shelf)?;
        }
        self.grids.resize(grids.len(), None);
        for (copy, grid) in self.grids.iter_mut().zip(grids) {
            grid.save_anchors(recorder, &pools[grid.pool].raw.shelf, copy)?;
        }
        self.buffers.retain_mut(|(.., was_used)| std::mem::take(was_used));
        self.textures.begin_batch();
        self.clocks.clear();
        for board in &mut world.parts.boards {
            self.clocks.push(*board.raw().clock()?);
            board
                .raw()
                .present()?
                .iter()
                .try_for_each(|(_, cells)| self.protect(recorder, cells))?;
        }
        Ok(())
    }

    pub fn protect(&mut self, recorder: &mut Recorder, buffer: &Buffer<u32>) -> Result<()> {
        if !self.buffers.iter().any(|(known, ..)| known.raw() == buffer.raw()) {
            self.buffers.push((
                buffer.clone(),
                Buffer::new(recorder.gpu(), "saved words", buffer.len())?,
                false,
            ));
        }
        for (_, copy, is_saved) in
            self.buffers.iter_mut().filter(|(known, ..)| known.raw() == buffer.raw())
        {
            if !std::mem::replace(is_saved, true) {
                recorder.copy(buffer, 0..buffer.len(), copy, 0)?;
            }
        }
        Ok(())
    }

    fn restore(&self, recorder: &mut Recorder, world: &mut World) -> Result<()> {
        self.textures.check()?;
        self.textures.restore(recorder);
        world.steps = self.steps;
        for (board, clock) in world.parts.boards.iter_mut().zip(&self.clocks) {
            *board.raw().clock()? = *clock;
        }
        for (known, saved) in world.parts.known_contacts().zip(self.known_contacts.iter().flatten())
        {
            known.copy_from(recorder, saved)?;
        }
        let Parts { pools, grids, queues, contacts, .. } = &mut world.parts;
        for pairs in contacts.iter().filter_map(|contacts| contacts.raw.shortage()) {
            world.gpu.check_fits(
                "contacts",
                u64::from(pairs).next_multiple_of(4),
                Buffer::<Contact>::STRIDE,
            )?;
        }
        for (pool, saved) in pools.iter_mut().zip(self.pools.iter().flatten()) {
            pool.raw.restore(recorder, saved)?;
        }
        for (grid, saved) in grids.iter_mut().zip(&self.grids) {
            grid.restore_anchors(recorder, saved.as_ref())?;
        }
        for (buffer, copy, _) in self.buffers.iter().filter(|(.., is_saved)| *is_saved) {
            recorder.copy(copy, 0..copy.len(), buffer, 0)?;
        }
        queues.iter_mut().try_for_each(|queue| queue.restore(&world.gpu, self.steps))
    }
}

fn save_shelf(recorder: &mut Recorder, copy: &mut Option<Shelf>, shelf: &Shelf) -> Result<()> {
    made(copy, || Shelf::new(recorder.gpu(), shelf.packing.clone(), 0))?.copy_from(recorder, shelf)
}
