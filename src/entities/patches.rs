//! The host's changes to single entities, merged until the next step.

use std::collections::BTreeMap;

use super::Handle;

/// The bits of an id word above the id.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum Flag {
    Dying = 1 << 30,
    Disabled = 1 << 31,
}

impl Flag {
    pub const ID_BITS: u32 = Self::Dying as u32 - 1;
}

/// For each entity by key and id: which bits of its record to replace, and then with what.
#[derive(Clone, Default)]
pub(super) struct Patches(BTreeMap<(u32, u32), Vec<u32>>);

impl Patches {
    /// Replaces the bits `mask` in each of a record's words from `first` on.
    pub fn add(
        &mut self,
        handle: Handle,
        record_words: usize,
        first: usize,
        mask: u32,
        values: &[u32],
    ) {
        let patch =
            self.0.entry((handle.key, handle.id)).or_insert_with(|| vec![0; 2 * record_words]);
        for (word, value) in (first..).zip(values) {
            patch[word] |= mask;
            patch[record_words + word] = patch[record_words + word] & !mask | value & mask;
        }
    }

    /// Puts `earlier` underneath these.
    pub fn follow(&mut self, earlier: Self) {
        for ((key, id), later) in std::mem::replace(&mut self.0, earlier.0) {
            let (masks, values) = later.split_at(later.len() / 2);
            for (word, (&mask, &value)) in masks.iter().zip(values).enumerate() {
                self.add(Handle { id, key }, masks.len(), word, mask, &[value]);
            }
        }
    }

    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    /// Whether any of them sets this bit of this word.
    pub fn sets(&self, word: usize, flag: Flag) -> bool {
        self.0.values().any(|patch| patch[patch.len() / 2 + word] & flag as u32 != 0)
    }

    /// As an array of `Patch` in `host.wgsl`.
    pub fn to_words(&self) -> Vec<u32> {
        self.0
            .iter()
            .flat_map(|(&(key, id), patch)| {
                [key, id, 0, 0].into_iter().chain(patch.iter().copied())
            })
            .collect()
    }
}
