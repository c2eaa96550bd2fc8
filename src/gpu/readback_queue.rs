//! A stream of read-backs, taken in the order that they were recorded.

use std::collections::VecDeque;

use super::{GpuType, Readback, decode};
use crate::{Error, Result};

/// Read-backs on their way, each with a tag that says what it was for.
pub(crate) struct ReadbackQueue<T, Tag = ()>(pub(super) VecDeque<(Tag, Readback<T>)>);

impl<T, Tag> Default for ReadbackQueue<T, Tag> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: GpuType, Tag> ReadbackQueue<T, Tag> {
    pub fn push(&mut self, tag: Tag, readback: Readback<T>) {
        self.0.push_back((tag, readback));
    }

    /// Of those that are on their way.
    pub fn tags(&self) -> impl Iterator<Item = &Tag> {
        self.0.iter().map(|(tag, _)| tag)
    }

    /// The oldest read-back, if it has arrived. Those of dropped encoders are passed over.
    pub fn next(&mut self) -> Result<Option<(Tag, Vec<T>)>> {
        self.next_with(decode)
    }

    /// As [`ReadbackQueue::next`], for a caller that may not need all of the bytes.
    pub fn next_with<R>(&mut self, read: impl Fn(&[u8]) -> R) -> Result<Option<(Tag, R)>> {
        while let Some((tag, mut readback)) = self.0.pop_front() {
            match readback.try_take_with(&read) {
                Ok(Some(values)) => return Ok(Some((tag, values))),
                Ok(None) => {
                    self.0.push_front((tag, readback));
                    break;
                }
                Err(Error::NotSubmitted) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }
}
