//! Whom the host has asked to despawn since the last step.

use std::collections::HashSet;
use std::ops::Range;

use super::Handle;

#[derive(Clone, Default)]
pub(crate) struct Despawning {
    pub(super) handles: HashSet<Handle>,
    pub(super) ids: Vec<Range<u32>>,
}

impl Despawning {
    pub fn is_empty(&self) -> bool {
        self.handles.is_empty() && self.ids.is_empty()
    }

    pub fn has(&self, handle: Handle) -> bool {
        self.handles.contains(&handle) || self.ids.iter().any(|ids| ids.contains(&handle.id))
    }
}
