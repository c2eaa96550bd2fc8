//! Positions with each axis in an array of its own, so that several are tested at once.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x8, f64x8};
use glam::DVec3;

use crate::spatial::images::Image;

pub(super) const LANES: usize = 8;

pub(super) struct Coordinates([Vec<f64>; 3]);

impl Coordinates {
    pub fn of(images: &[Image]) -> Self {
        let axis =
            |k: usize| images.iter().map(|image| image.position[k]).chain([0.0; LANES]).collect();
        Self([axis(0), axis(1), axis(2)])
    }

    #[inline(always)]
    fn deltas<S: Simd>(&self, simd: S, point: DVec3, first: usize) -> [f64x8<S>; 3] {
        let [x, y, z] = &self.0;
        [
            f64x8::from_slice(simd, &x[first..first + LANES]) - point.x,
            f64x8::from_slice(simd, &y[first..first + LANES]) - point.y,
            f64x8::from_slice(simd, &z[first..first + LANES]) - point.z,
        ]
    }

    /// From `point` to the slots from `first` on, rounded as `DVec3::distance_squared` is.
    #[inline(always)]
    pub fn distances_squared<S: Simd>(&self, simd: S, point: DVec3, first: usize) -> f64x8<S> {
        let [x, y, z] = self.deltas(simd, point, first);
        x * x + y * y + z * z
    }

    /// The vectors from `point` to them.
    #[inline(always)]
    pub fn offsets<S: Simd>(&self, simd: S, point: DVec3, first: usize) -> [f32x8<S>; 3] {
        let [x, y, z] = self.deltas(simd, point, first);
        [narrowed(x), narrowed(y), narrowed(z)]
    }
}

#[inline(always)]
fn narrowed<S: Simd>(wide: f64x8<S>) -> f32x8<S> {
    let (low, high) = wide.split();
    low.narrow(high)
}
