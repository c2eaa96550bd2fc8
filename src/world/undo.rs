//! Taking back what the host did for a step whose encoder was dropped.

use super::World;
use super::clock::StepClock;
use crate::entities::PoolUndo;
use crate::gpu::Buffer;
use crate::{Error, Result};

pub(super) struct Undo {
    clock: StepClock,
    event_ring: Option<Buffer<u32>>,
    pools: Vec<PoolUndo>,
    known_contacts: Vec<Buffer<u32>>,
}

impl World {
    pub(super) fn undo_point(&mut self) -> Undo {
        Undo {
            clock: self.clock.clone(),
            event_ring: self.parts.events.ring.clone(),
            pools: self.parts.pools.iter().map(|pool| pool.raw.undo_point()).collect(),
            known_contacts: self
                .parts
                .known_contacts()
                .map(|shelf| shelf.records.clone())
                .collect(),
        }
    }

    pub(super) fn undo_dropped(&mut self) -> Result<()> {
        let dropped = self.receipts.take_dropped();
        for Undo { clock, event_ring, pools, known_contacts } in dropped.latest {
            (self.clock, self.parts.events.ring) = (clock, event_ring);
            self.parts.pools.iter_mut().zip(pools).for_each(|(pool, undo)| pool.raw.undo(undo));
            self.parts
                .known_contacts()
                .zip(known_contacts)
                .for_each(|(shelf, records)| shelf.records = records);
        }
        let mattered = |undo: &Undo| {
            self.parts.pools.iter().zip(&undo.pools).any(|(pool, undo)| pool.raw.has_left(undo))
        };
        if dropped.earlier.iter().any(mattered) {
            return Err(Error::Simulation(
                "an encoder that held changes to a pool was dropped after a later step had been \
                 recorded, so entities may be lost; drop it before recording the next"
                    .into(),
            ));
        }
        Ok(())
    }
}
