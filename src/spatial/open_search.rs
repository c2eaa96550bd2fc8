//! A search with no periodic axis, which is what both back ends are given.

use glam::DVec3;

use super::Pairs;
use super::images::{Halo, Image, wrap};
use super::unit_cell::Lattice;
use crate::Result;

/// With fewer possible pairs than this, any way of searching is quick.
const FEW_TESTS: f64 = (1 << 28) as f64;
/// With more points than this in the cells around each, a tree is faster than a grid.
const CROWD: f64 = 10_000.0;
/// Across more radii than this, a grid's cells cannot be told apart in `f64`.
const WIDEST_GRID: f64 = (1u64 << 38) as f64;

/// What a search keeps.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Count,
    Lists,
}

pub(super) struct OpenSearch {
    pub subjects: Vec<Image>,
    /// Without them, the subjects meet each other, each pair once.
    pub others: Option<Vec<Image>>,
}

/// What a sample of the points says of a search.
#[derive(Clone, Copy, Default)]
pub(super) struct Estimate {
    pub pairs: f64,
    pub needs_tree: bool,
}

impl OpenSearch {
    pub fn sets(&self) -> impl Iterator<Item = &Vec<Image>> {
        std::iter::once(&self.subjects).chain(&self.others)
    }

    pub fn wrapped(mut self, lattice: &Lattice) -> Self {
        wrap(&mut self.subjects, lattice);
        self.others.iter_mut().for_each(|others| wrap(others, lattice));
        self
    }

    /// Searches that together have the pairs that this one has in a lattice, each once.
    pub fn unfolded(self, lattice: Option<&Lattice>, radius: f64) -> Result<Vec<Self>> {
        let Some(lattice) = lattice.filter(|_| !self.subjects.is_empty()) else {
            return Ok(vec![self]);
        };
        let Self { subjects, others } = self.wrapped(lattice);
        let halo = Halo::around(&subjects, lattice, radius);
        if let Some(others) = others {
            return Ok(vec![Self { others: Some(halo.images_of(&others)?), subjects }]);
        }
        // A pair with a backward shift is found from its other end.
        let across_faces = Self {
            others: Some(halo.forward_images_of(&subjects)?),
            subjects: subjects
                .iter()
                .filter(|subject| halo.may_meet_forward_image(subject))
                .copied()
                .collect(),
        };
        Ok(vec![Self { subjects, others: None }, across_faces])
    }

    pub fn estimate(&self, radius: f64) -> Estimate {
        Estimate::of(&self.subjects, self.others.as_deref(), |image| image.position, radius)
    }
}

impl Estimate {
    pub fn of<T>(
        subjects: &[T],
        others: Option<&[T]>,
        position: impl Fn(&T) -> DVec3,
        radius: f64,
    ) -> Self {
        let points = (subjects.len() + others.map_or(0, <[_]>::len)) as f64;
        let (share, others) = others.map_or((0.5, subjects), |others| (1.0, others));
        let tests = share * subjects.len() as f64 * others.len() as f64;
        if tests < FEW_TESTS {
            return Estimate::default();
        }
        let (subjects, others) = (sample(subjects, &position, 0), sample(others, &position, 1));
        let (mut pairs, mut candidates, mut widest) = (0u32, 0u32, 0.0f64);
        for subject in &subjects {
            for delta in others.iter().map(|other| other - subject) {
                pairs += u32::from(delta.length_squared() < radius * radius);
                candidates += u32::from(delta.abs().max_element() < 2.0 * radius);
            }
            widest = widest.max((subject - subjects[0]).abs().max_element());
        }
        let scale = tests / (subjects.len() * others.len()) as f64;
        Estimate {
            pairs: f64::from(pairs) * scale,
            needs_tree: f64::from(candidates) * scale > CROWD * points
                || widest > WIDEST_GRID * radius,
        }
    }

    /// Refuses at once to list pairs that are surely too many, since counting them can take minutes.
    pub fn check(self, wanted: Wanted) -> Result<Self> {
        if wanted == Wanted::Lists && self.pairs > 4.0 * Pairs::MOST as f64 {
            return Err(Pairs::too_many(format_args!("about {:.0e}", self.pairs)));
        }
        Ok(self)
    }
}

/// Enough to meet any clump that has a billion pairs. Samples with other `turn`s share no point.
fn sample<T>(points: &[T], position: impl Fn(&T) -> DVec3, turn: usize) -> Vec<DVec3> {
    let count = (points.len() / 2048).clamp(256, 4096).min(points.len());
    // Steps of the golden ratio fall into step with no pattern in the rows.
    let row = |index: usize| {
        ((2 * index + turn) as f64 * 0.618_033_988_749_895).fract() * points.len() as f64
    };
    (0..count).map(|index| position(&points[row(index) as usize])).collect()
}

/// The median of a few points on each axis, which lies among most of them whatever the outliers.
pub(super) fn typical_point(count: usize, position: impl Fn(usize) -> DVec3) -> DVec3 {
    if count == 0 {
        return DVec3::ZERO;
    }
    let mut few: [DVec3; 9] = std::array::from_fn(|index| position(index * count / 9));
    [0, 1, 2].map(|k| few.select_nth_unstable_by(4, |a, b| a[k].total_cmp(&b[k])).1[k]).into()
}
