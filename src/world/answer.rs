//! What the host has asked a step for.

use crate::Result;
use crate::gpu::Readback;

/// An answer on its way to the host. It arrives once its encoder has been submitted and has finished.
pub struct Answer<T> {
    words: Readback<u32>,
    decode: fn(Vec<u32>) -> T,
}

impl<T> Answer<T> {
    pub(super) fn new(words: Readback<u32>, decode: fn(Vec<u32>) -> T) -> Self {
        Self { words, decode }
    }

    /// `None` until it has arrived. Never waits.
    pub fn try_take(&mut self) -> Result<Option<T>> {
        Ok(self.words.try_take()?.map(self.decode))
    }

    /// Resolves to it. Submit the encoder first.
    pub async fn wait(self) -> Result<T> {
        self.words.wait().await.map(self.decode)
    }

    /// The blocking twin of [`Answer::wait`].
    pub fn wait_blocking(self) -> Result<T> {
        pollster::block_on(self.wait())
    }
}
