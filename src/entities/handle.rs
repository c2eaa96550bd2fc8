//! The names of entities.

use super::Random;
use crate::gpu_struct;

gpu_struct! {
    /// The lasting name of an entity, in Rust and in WGSL. It can be stored in other entities.
    ///
    /// Once its entity is gone a handle names nobody, whoever takes that place in the pool.
    #[derive(Default, Eq, Hash, PartialOrd, Ord)]
    pub struct Handle {
        /// Counts the pool's births: from 0 for the host's, and from [`Handle::FIRST_BORN_ID`] for
        /// kernels'. Each count starts again after 2²⁹.
        pub id: u32,
        /// The entity's random key, which is never 0. It is also the handle's generation: it
        /// tells apart entities that have had the same id, and those of different pools.
        pub key: u32,
    }
}

impl Handle {
    /// Names nobody. It is what a zeroed field holds.
    pub const NONE: Self = Self { id: 0, key: 0 };
    /// The id of the first entity that a kernel spawns into a pool.
    pub const FIRST_BORN_ID: u32 = 1 << 29;
}

/// An entity as the host reads it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entity<T> {
    /// Its name.
    pub handle: Handle,
    /// Whether kernels, grids and colliders see it.
    pub enabled: bool,
    /// Its data.
    pub value: T,
}

/// The handles of entities that the host spawned together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spawned {
    pub(super) salt: u32,
    /// How many the host had spawned into the pool before these.
    pub(super) first: u32,
    pub(super) len: u32,
}

impl Spawned {
    /// The first `len` that the host spawns into the `pool`th pool of a world with this seed.
    /// A CPU reference needs these to draw the same random numbers.
    pub fn first(seed: u64, pool: u32, len: u32) -> Self {
        Self { salt: Random::new(seed, u64::MAX, 0).bits(pool, 0).x, first: 0, len }
    }

    /// How many there are.
    pub fn len(&self) -> u32 {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The handle of one of them, or [`Handle::NONE`] past the last.
    pub fn get(&self, index: u32) -> Handle {
        if index >= self.len {
            return Handle::NONE;
        }
        // As `host_tag` in `host.wgsl`. Each step can be undone, so no two keys are the same.
        let serial = self.first.wrapping_add(index);
        let mut key = serial.wrapping_add(self.salt);
        key = (key ^ (key >> 16)).wrapping_mul(0x21f0_aaad);
        key = (key ^ (key >> 15)).wrapping_mul(0x735a_2d97);
        Handle { id: serial % Handle::FIRST_BORN_ID, key: (key ^ (key >> 15)).max(1) }
    }

    /// Their ids.
    pub fn ids(&self) -> std::ops::Range<u32> {
        let first = self.first % Handle::FIRST_BORN_ID;
        first..first + self.len
    }

    /// All the handles, in the order spawned.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Handle> + use<> {
        let spawned = *self;
        (0..self.len).map(move |index| spawned.get(index))
    }
}
