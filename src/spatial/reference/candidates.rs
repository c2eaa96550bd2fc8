//! The points that may be near a few subjects, gathered once and then tested by each.
//!
//! They are measured from one of the subjects, so `f32` settles all but a few at the very radius.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x8, u32x8};
use glam::{DVec3, Vec3};

use super::coordinates::{Coordinates, LANES};
use crate::spatial::images::Image;

/// How many radii the subjects may lie from the first, along each axis.
pub(super) const WIDEST_GROUP: f64 = 4.0;
/// Well over what `f32` then rounds a squared distance by, as a part of it.
const ROUNDING: f32 = 1e-5;
const LANE_NUMBERS: [u32; LANES] = [0, 1, 2, 3, 4, 5, 6, 7];

#[derive(Default)]
pub(super) struct Candidates {
    origin: DVec3,
    /// After `len` of each comes a vector of padding that is near nothing.
    axes: [Vec<f32>; 3],
    slots: Vec<u32>,
    len: usize,
}

impl Candidates {
    /// Keeps, in order, those in `spans` that are within the root of `reach` of the subjects' box.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &mut self,
        simd: S,
        subjects: &[Image],
        reach: f64,
        points: &Coordinates,
        spans: impl Iterator<Item = Range<usize>> + Clone,
    ) {
        let room = spans.clone().map(|span| span.len()).sum::<usize>() + LANES;
        if self.slots.len() < room {
            self.axes.iter_mut().for_each(|axis| axis.resize(2 * room, 0.0));
            self.slots.resize(2 * room, 0);
        }
        let origin = subjects[0].position;
        let offsets = subjects.iter().map(|subject| (subject.position - origin).as_vec3());
        let (low, high) =
            offsets.fold((Vec3::ZERO, Vec3::ZERO), |(low, high), at| (low.min(at), high.max(at)));
        let (middle, half, reach) =
            ((low + high) / 2.0, (high - low) / 2.0, reach as f32 * (1.0 + 2.0 * ROUNDING));

        let ([xs, ys, zs], mut len) = (self.axes.each_mut().map(|axis| &mut axis[..room]), 0);
        let (slots, lanes) = (&mut self.slots[..room], u32x8::from_slice(simd, &LANE_NUMBERS));
        for span in spans {
            let mut first = span.start;
            while first < span.end {
                let ([x, y, z], own) = (points.offsets(simd, origin, first), lanes + first as u32);
                let gap_x = ((x - middle.x).abs() - half.x).max(0.0);
                let gap_y = ((y - middle.y).abs() - half.y).max(0.0);
                let gap_z = ((z - middle.z).abs() - half.z).max(0.0);
                let gap = gap_x.mul_add(gap_x, gap_y.mul_add(gap_y, gap_z * gap_z));
                let is_kept = gap.simd_lt(reach) & own.simd_lt(span.end as u32);
                // All lanes are written and only some are kept, which needs no branch.
                x.compress(is_kept).store_slice(&mut xs[len..len + LANES]);
                y.compress(is_kept).store_slice(&mut ys[len..len + LANES]);
                z.compress(is_kept).store_slice(&mut zs[len..len + LANES]);
                own.compress(is_kept).store_slice(&mut slots[len..len + LANES]);
                len += is_kept.to_bitmask().count_ones() as usize;
                first += LANES;
            }
        }
        xs[len..len + LANES].fill(f32::MAX);
        (self.origin, self.len) = (origin, len);
    }

    /// Writes the slots of those from the `first` on that are within the root of `reach` of a
    /// subject to `found` from `start` on, and returns where they end.
    #[inline(always)]
    pub fn list<S: Simd>(
        &self,
        simd: S,
        (point, reach): (DVec3, f64),
        others: &[Image],
        first: usize,
        (found, start): (&mut Vec<u32>, usize),
    ) -> usize {
        let range = first..first + (self.len - first).next_multiple_of(LANES);
        if found.len() < start + range.len() {
            found.resize(2 * (start + range.len()), 0);
        }
        let [xs, ys, zs] =
            self.axes.each_ref().map(|axis| axis[range.clone()].as_chunks::<LANES>().0);
        let (slots, _) = self.slots[range].as_chunks::<LANES>();
        let (own, outer) = ((point - self.origin).as_vec3(), reach as f32 * (1.0 + ROUNDING));
        let (found, mut end, mut farthest) = (&mut found[..], start, f32x8::splat(simd, 0.0));
        for (((x, y), z), slots) in xs.iter().zip(ys).zip(zs).zip(slots) {
            let x = f32x8::from_slice(simd, x) - own.x;
            let y = f32x8::from_slice(simd, y) - own.y;
            let z = f32x8::from_slice(simd, z) - own.z;
            let distances = x.mul_add(x, y.mul_add(y, z * z));
            let is_near = distances.simd_lt(outer);
            farthest = farthest.max(is_near.select(distances, f32x8::splat(simd, 0.0)));
            u32x8::from_slice(simd, slots)
                .compress(is_near)
                .store_slice(&mut found[end..end + LANES]);
            end += is_near.to_bitmask().count_ones() as usize;
        }

        if farthest.simd_gt(reach as f32 * (1.0 - ROUNDING)).any_true() {
            for entry in start..std::mem::replace(&mut end, start) {
                found[end] = found[entry];
                end += usize::from(
                    others[found[entry] as usize].position.distance_squared(point) < reach,
                );
            }
        }
        end
    }
}
