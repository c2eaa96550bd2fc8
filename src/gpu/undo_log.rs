//! Noticing that an encoder was dropped, so that the host can take back what it thought it had done.

use futures_channel::oneshot;

use super::Recorder;
use crate::{Error, Result};

/// What would undo each piece of recorded work whose fate is not yet known, oldest first.
pub struct UndoLog<Undo>(Vec<(oneshot::Receiver<()>, Undo)>);

impl<Undo> Default for UndoLog<Undo> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// The work whose encoders were dropped, newest first.
pub struct Dropped<Undo> {
    /// With nothing recorded after it, so it can be undone.
    pub latest: Vec<Undo>,
    /// With work after it that counted on it.
    pub earlier: Vec<Undo>,
}

impl<Undo> Dropped<Undo> {
    /// What undoes it all, where each `Undo` is a whole earlier state. Fails if that cannot be
    /// done. `deed` says what the work did, such as "stepped a board".
    pub fn oldest(mut self, deed: &str) -> Result<Option<Undo>> {
        if self.earlier.is_empty() {
            return Ok(self.latest.pop());
        }
        Err(Error::Simulation(format!(
            "an encoder that {deed} was dropped after a later step had been recorded, so the \
             state may be wrong; drop it before recording the next"
        )))
    }
}

impl<Undo> UndoLog<Undo> {
    /// Keeps `undo` until the recorder's encoder has finished or been dropped.
    pub fn push(&mut self, recorder: &mut Recorder, undo: Undo) {
        let (sender, finished) = oneshot::channel();
        recorder.when_done(move || _ = sender.send(()));
        self.0.push((finished, undo));
    }

    /// Whether the fate of all work is known.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes what would undo the work that has been dropped, and forgets the work that has finished.
    pub fn take_dropped(&mut self) -> Dropped<Undo> {
        let (mut dropped, mut is_latest) =
            (Dropped { latest: Vec::new(), earlier: Vec::new() }, true);
        for (mut finished, undo) in std::mem::take(&mut self.0).into_iter().rev() {
            let fate = finished.try_recv();
            is_latest &= fate.is_err();
            match fate {
                Err(oneshot::Canceled) if is_latest => dropped.latest.push(undo),
                Err(oneshot::Canceled) => dropped.earlier.push(undo),
                Ok(None) => self.0.push((finished, undo)),
                Ok(Some(())) => {}
            }
        }
        self.0.reverse();
        dropped
    }
}
