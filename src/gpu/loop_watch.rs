//! Noticing that Mesa's software driver, before version 26, has silently ended a kernel's loops.

use super::ReadbackQueue;
use crate::{Error, Result};

/// Follows a word that counts the invocations that were cut short.
#[derive(Default)]
pub(crate) struct CutShort {
    pub counts: ReadbackQueue<u32>,
    last: u32,
    is_unreported: bool,
}

impl CutShort {
    pub fn poll(&mut self) -> Result<()> {
        while let Some(((), count)) = self.counts.next()? {
            // A new buffer starts again from zero.
            self.is_unreported |=
                std::mem::replace(&mut self.last, count[0]) != count[0] && count[0] != 0;
        }
        Ok(())
    }

    /// Fails if the kernel `label` has been cut short since the last call.
    pub fn check(&mut self, label: &str) -> Result<()> {
        self.poll()?;
        match std::mem::take(&mut self.is_unreported) {
            false => Ok(()),
            true => Err(Error::Simulation(format!(
                "`{label}` was cut short: this Mesa software driver ends an invocation's loops \
                 after 65,535 turns in all; loop less, or use Mesa 26 or a hardware GPU"
            ))),
        }
    }
}
