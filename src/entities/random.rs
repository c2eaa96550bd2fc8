//! Counter-based random numbers, with the same bits as `random.wgsl`.

use glam::UVec2;

use crate::gpu::{Shader, library};

/// The random numbers of one kernel in one step: a pure function of an entity's key and a stream
/// number, so no entity's numbers depend on any other's, or on the order of anything.
///
/// ```
/// let random = teem::entities::Random::new(7, 1, 0);
/// assert_eq!(random.float(42, 0), random.float(42, 0));
/// assert_ne!(random.float(42, 0), random.float(42, 1));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Random(UVec2);

impl Random {
    /// For the `kernel`th kernel that a world with this seed made, counted from 0.
    pub fn new(seed: u64, step: u64, kernel: u32) -> Self {
        let halves = |number: u64| UVec2::new(number as u32, (number >> 32) as u32);
        Self(threefry(halves(seed), halves(step)) ^ UVec2::new(0, kernel))
    }

    /// 64 random bits. WGSL's `random_bits(stream)` is the first half.
    pub fn bits(self, key: u32, stream: u32) -> UVec2 {
        threefry(self.0, UVec2::new(key, stream))
    }

    /// WGSL's `random(stream)`: uniform from 0 up to but not including 1.
    pub fn float(self, key: u32, stream: u32) -> f32 {
        (self.bits(key, stream).x >> 8) as f32 / (1 << 24) as f32
    }

    /// The key of the `birth`th child, from 0, that `parent` spawns into its kernel's `channel`th
    /// pool, where its own pool is 0 and those that it names follow.
    pub fn child_key(self, parent: u32, channel: u32, birth: u32) -> u32 {
        threefry(self.0 ^ UVec2::new(channel + 1, 0), UVec2::new(parent, birth)).x.max(1)
    }

    /// The first argument of `threefry` in [`Random::wgsl`] that gives these numbers.
    pub fn key(self) -> UVec2 {
        self.0
    }

    /// The numbers that `threefry` gives with this first argument.
    pub fn from_key(key: UVec2) -> Self {
        Self(key)
    }

    /// `threefry(key, counter) -> vec2u` and `unit_float(bits) -> f32`, for any shader.
    pub fn wgsl() -> Shader {
        Shader::new("random").source(library!("entities/random.wgsl"))
    }
}

/// Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011).
#[inline]
fn threefry(key: UVec2, counter: UVec2) -> UVec2 {
    const ROTATIONS: [[u32; 4]; 2] = [[13, 15, 26, 6], [17, 29, 16, 24]];
    let keys = [key.x, key.y, key.x ^ key.y ^ 0x1bd1_1bda];
    let mut state = counter.wrapping_add(key);
    for group in 1..=5 {
        for rotation in ROTATIONS[(group - 1) % 2] {
            state.x = state.x.wrapping_add(state.y);
            state.y = state.y.rotate_left(rotation) ^ state.x;
        }
        state = state.wrapping_add(UVec2::new(
            keys[group % 3],
            keys[(group + 1) % 3].wrapping_add(group as u32),
        ));
    }
    state
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threefry_gives_its_published_answers() {
        assert_eq!(threefry(UVec2::ZERO, UVec2::ZERO), UVec2::new(0x6b20_0159, 0x99ba_4efe));
        assert_eq!(threefry(UVec2::MAX, UVec2::MAX), UVec2::new(0x1cb9_96fc, 0xbb00_2be7));
    }
}
