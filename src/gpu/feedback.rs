//! A stream of read-backs, taken in the order that they were recorded.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Buffer, GpuType, Readback, Recorder, decode};
use crate::{Error, Result};

/// Read-backs on their way, each with a tag that says what it was for.
pub(crate) struct Feedback<T, Tag = ()>(VecDeque<(Tag, Readback<T>)>);

impl<T, Tag> Default for Feedback<T, Tag> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: GpuType, Tag> Feedback<T, Tag> {
    pub fn push(&mut self, tag: Tag, readback: Readback<T>) {
        self.0.push_back((tag, readback));
    }

    /// Asks for values as they are at this point.
    pub fn request(
        &mut self,
        recorder: &mut Recorder,
        buffer: &Buffer<T>,
        range: Range<u32>,
        tag: Tag,
    ) -> Result<()> {
        recorder.read_at_once(buffer, range).map(|readback| self.push(tag, readback))
    }

    /// Asks for values as they will be when the recorder's pass ends, so that it need not end now.
    /// Of several requests in one pass, only the last is answered.
    pub fn follow(
        &mut self,
        recorder: &mut Recorder,
        buffer: &Buffer<T>,
        range: Range<u32>,
        tag: Tag,
    ) -> Result<()> {
        let readback = recorder.read_after_pass(buffer, range)?;
        let readback = readback.or_else(|| self.0.pop_back().map(|(_, readback)| readback));
        self.0.extend(readback.map(|readback| (tag, readback)));
        Ok(())
    }

    /// Of those that are on their way.
    pub fn tags(&self) -> impl Iterator<Item = &Tag> {
        self.0.iter().map(|(tag, _)| tag)
    }

    /// The oldest read-back, if it has arrived. Those of dropped encoders are passed over.
    pub fn next(&mut self) -> Result<Option<(Tag, Vec<T>)>> {
        self.next_with(decode)
    }

    /// As [`Feedback::next`], for a caller that may not need all of the bytes.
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
