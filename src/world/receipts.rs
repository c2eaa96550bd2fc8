//! Noticing that a step's encoder was dropped, and taking back what the host thought it had done.

use futures_channel::oneshot;

use super::state::Parts;
use crate::entities::PoolUndo;
use crate::gpu::{Buffer, Recorder};
use crate::{Error, Result};

struct Receipt {
    /// Cancelled if the encoder is dropped.
    finished: oneshot::Receiver<()>,
    steps: u64,
    pools: Vec<PoolUndo>,
    known_contacts: Vec<Buffer<u32>>,
}

/// The steps whose fate is not yet known, oldest first.
#[derive(Default)]
pub(super) struct Receipts(Vec<Receipt>);

impl Receipts {
    pub fn issue(&mut self, recorder: &mut Recorder, steps: u64, parts: &mut Parts) {
        let (sender, finished) = oneshot::channel();
        recorder.when_done(move || _ = sender.send(()));
        let pools = parts.pools.iter().map(|pool| pool.raw.undo_point()).collect();
        let known_contacts = parts.known_contacts().map(|shelf| shelf.records.clone()).collect();
        self.0.push(Receipt { finished, steps, pools, known_contacts });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn undo_dropped(&mut self, steps: &mut u64, parts: &mut Parts) -> Result<()> {
        let (mut pending, mut is_last, mut is_out_of_order) = (Vec::new(), true, false);
        while let Some(mut receipt) = self.0.pop() {
            match receipt.finished.try_recv() {
                Err(oneshot::Canceled) if is_last => {
                    *steps = receipt.steps;
                    parts
                        .pools
                        .iter_mut()
                        .zip(receipt.pools)
                        .for_each(|(pool, undo)| pool.raw.undo(undo));
                    parts
                        .known_contacts()
                        .zip(receipt.known_contacts)
                        .for_each(|(shelf, records)| shelf.records = records);
                }
                Err(oneshot::Canceled) => {
                    is_out_of_order |= parts
                        .pools
                        .iter()
                        .zip(&receipt.pools)
                        .any(|(pool, undo)| pool.raw.has_left(undo));
                }
                Ok(finished) => {
                    is_last = false;
                    pending.extend(finished.is_none().then_some(receipt));
                }
            }
        }
        self.0.extend(pending.into_iter().rev());
        if is_out_of_order {
            return Err(Error::Simulation(
                "an encoder that held changes to a pool was dropped after a later step had been \
                 recorded, so entities may be lost; drop it before recording the next"
                    .into(),
            ));
        }
        Ok(())
    }
}
