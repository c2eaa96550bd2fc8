//! How much room to keep for steps that the host has not heard of.

/// The births, events, claims or contacts that unheard steps must have room for.
#[derive(Clone, Copy)]
pub(crate) enum Headroom {
    /// Steps cannot be run again, so this much, or one for each entity.
    Promised(u32),
    /// Steps that run out of room are run again.
    Modest,
}

impl Headroom {
    pub const DEFAULT: u32 = 131_072;

    pub fn among(self, entities: u64) -> u64 {
        match self {
            Self::Promised(least) => entities.max(least.into()),
            Self::Modest => (entities / 4).max(512),
        }
    }
}
