//! Things that are made on first use.

use crate::Result;

/// What is in `slot`, made now if this is its first use.
pub(crate) fn made<T>(slot: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
    match slot {
        Some(value) => Ok(value),
        absent => Ok(absent.insert(make()?)),
    }
}
