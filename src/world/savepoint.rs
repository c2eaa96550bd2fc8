//! A world as it was before steps that may have to be run again.

use super::World;
use super::clock::StepClock;
use super::saved_resources::SavedResources;
use super::state::Parts;
use crate::Result;
use crate::entities::Shelf;
use crate::gpu::Recorder;
use crate::lattice::Clock;
use crate::lazy::made;

/// Its buffers serve one span of steps after another.
#[derive(Default)]
pub(super) struct Savepoint {
    clock: StepClock,
    pools: Vec<Option<Shelf>>,
    /// The anchors of each grid that has a skin, and their count.
    grids: Vec<Option<Shelf>>,
    known_contacts: Vec<Option<Shelf>>,
    clocks: Vec<Clock>,
    queue_lengths: Vec<usize>,
    pub resources: SavedResources,
}

impl Savepoint {
    pub fn save(&mut self, recorder: &mut Recorder, world: &mut World) -> Result<()> {
        self.known_contacts.resize(world.parts.contacts.len(), None);
        for (copy, known) in self.known_contacts.iter_mut().zip(world.parts.known_contacts()) {
            save_shelf(recorder, copy, known)?;
        }
        let Parts { pools, grids, events, boards, .. } = &mut world.parts;
        (self.clock, self.queue_lengths) = (world.clock.clone(), events.lengths());
        self.pools.resize(pools.len(), None);
        for (copy, pool) in self.pools.iter_mut().zip(&*pools) {
            save_shelf(recorder, copy, &pool.raw.shelf)?;
        }
        self.grids.resize(grids.len(), None);
        for (copy, grid) in self.grids.iter_mut().zip(grids) {
            grid.save_anchors(recorder, &pools[grid.pool].raw.shelf, copy)?;
        }
        self.resources.begin();
        self.clocks.clear();
        for board in boards {
            self.clocks.push(*board.raw().clock()?);
            for (_, cells) in board.raw().present()? {
                self.resources.protect_buffer(recorder, &cells)?;
            }
        }
        Ok(())
    }

    pub fn restore(&self, recorder: &mut Recorder, world: &mut World) -> Result<()> {
        self.resources.restore(recorder)?;
        world.clock = self.clock.clone();
        for (board, clock) in world.parts.boards.iter_mut().zip(&self.clocks) {
            *board.raw().clock()? = *clock;
        }
        for (known, saved) in world.parts.known_contacts().zip(self.known_contacts.iter().flatten())
        {
            known.copy_from(recorder, saved)?;
        }
        let Parts { pools, grids, events, .. } = &mut world.parts;
        for (pool, saved) in pools.iter_mut().zip(self.pools.iter().flatten()) {
            pool.raw.restore(recorder, saved)?;
        }
        for (grid, saved) in grids.iter_mut().zip(&self.grids) {
            grid.restore_anchors(recorder, saved.as_ref())?;
        }
        events.restore(recorder, &self.queue_lengths)
    }
}

fn save_shelf(recorder: &mut Recorder, copy: &mut Option<Shelf>, shelf: &Shelf) -> Result<()> {
    made(copy, || Shelf::new(recorder.gpu(), shelf.packing.clone(), 0))?.copy_from(recorder, shelf)
}
