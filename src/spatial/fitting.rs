//! Fitting `f64` points to a grid that has only `f32`, without losing a pair.

use std::borrow::Cow;

use glam::DVec3;

use super::{Axis, GridDesc};

/// How many radii from the origin plain `f32` positions are used, well inside the grid's cells.
const FLOAT_SPAN: f64 = (1 << 16) as f64;
/// The same for the span of precise positions.
const PRECISE_SPAN: f64 = (1 << 25) as f64;
/// Just over the rounding of a precise distance, so that points one radius apart are no pair.
pub(super) const PRECISE_RADIUS: f32 = 1.0 - 1.0 / (1 << 21) as f32;

/// Empty stretches are cut down to this many radii, which leaves a periodic box long enough.
const GAP: f64 = 2.5;

pub(super) struct Fitted<'a> {
    pub sets: Vec<Cow<'a, [DVec3]>>,
    pub desc: GridDesc,
    pub precise: bool,
    pub dimensions: usize,
}

impl<'a> Fitted<'a> {
    pub fn new(mut sets: Vec<Cow<'a, [DVec3]>>, desc: GridDesc, dimensions: usize) -> Self {
        let (mut desc, radius) = (GridDesc { skin: 0.0, ..desc }, f64::from(desc.radius));
        let is_float = |point: &DVec3| {
            point.as_vec3().as_dvec3() == *point && point.abs().max_element() < FLOAT_SPAN * radius
        };
        let precise = desc.is_periodic() || !sets.iter().all(|set| set.iter().all(is_float));

        for (k, axis) in desc.axes.iter_mut().enumerate() {
            if let Axis::Periodic { length } = axis {
                if *length > FLOAT_SPAN * radius {
                    *length = close_periodic_gaps(&mut sets, k, radius, *length);
                }
                continue;
            }
            let (mut min, mut max) = bounds(&sets, k);
            if max - min > PRECISE_SPAN * radius {
                close_gaps(&mut sets, k, radius);
                (min, max) = bounds(&sets, k);
            }
            *axis = Axis::Bounded { min, max };
        }
        if precise {
            desc.radius = (desc.radius * PRECISE_RADIUS).max(*GridDesc::RADII.start());
        }
        Self { sets, desc, precise, dimensions }
    }
}

pub(super) fn bounds(sets: &[Cow<[DVec3]>], axis: usize) -> (f64, f64) {
    let values = sets.iter().flat_map(|set| set.iter()).map(|point| (point[axis], point[axis]));
    values.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

/// Shrinks every gap of more than [`GAP`] radii along an axis to that, which changes no pair.
pub(super) fn close_gaps(sets: &mut [Cow<[DVec3]>], axis: usize, radius: f64) {
    let points = sets.iter_mut().flat_map(|set| set.to_mut().iter_mut());
    let mut values: Vec<&mut f64> = points.map(|point| &mut point[axis]).collect();
    values.sort_unstable_by(|a, b| a.total_cmp(b));

    // Each run of close values is moved as a whole, from `old_start` to `new_start`.
    let (mut old_start, mut new_start, mut last) = (0.0, 0.0, (f64::NEG_INFINITY, 0.0));
    for value in values {
        if *value - last.0 > GAP * radius {
            (old_start, new_start) = (*value, last.1 + GAP * radius);
        }
        last = (*value, new_start + (*value - old_start));
        *value = last.1;
    }
}

/// The same round a periodic axis. Returns its new length.
pub(super) fn close_periodic_gaps(
    sets: &mut [Cow<[DVec3]>],
    axis: usize,
    radius: f64,
    length: f64,
) -> f64 {
    // Unlike `rem_euclid`, neither step rounds.
    for point in sets.iter_mut().flat_map(|set| set.to_mut().iter_mut()) {
        point[axis] %= length;
        point[axis] -= length * (point[axis] / length).round();
    }
    let (min, max) = bounds(sets, axis);
    let seam = (length / 2.0 - max) + (min + length / 2.0);
    close_gaps(sets, axis, radius);
    let (min, max) = bounds(sets, axis);
    max - min + seam.min(GAP * radius)
}
