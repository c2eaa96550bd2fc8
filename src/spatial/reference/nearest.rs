//! The nearest neighbours of each point, in `f64`.

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, dispatch};
use glam::DVec3;
use rayon::prelude::*;
use web_time::Instant;

use super::coordinates::{Coordinates, LANES};
use super::kd_tree::KdTree;
use crate::Result;
use crate::spatial::images::Image;
use crate::spatial::open_search::OpenSearch;
use crate::spatial::pairs::{Lists, Piece};
use crate::spatial::{NearestSearch, Pairs};

const SUBJECTS_PER_PIECE: usize = 256;

/// As [`NearestSearch::run`].
pub fn nearest(search: &NearestSearch) -> Result<Pairs> {
    let began = Instant::now();
    let pairs = pollster::block_on(search.find(async |search, k| Ok(lists(search, k))))?;
    Ok(Pairs { seconds: began.elapsed().as_secs_f64(), ..pairs })
}

fn lists(OpenSearch { mut subjects, mut others }: OpenSearch, k: usize) -> Lists {
    // Subjects that follow each other then meet the same leaves.
    let own_tree = KdTree::new(&mut subjects);
    let tree = others.as_deref_mut().map_or(own_tree, KdTree::new);
    let sought = others.as_deref().unwrap_or(&subjects);
    let finder = Finder {
        tree,
        coordinates: Coordinates::of(sought),
        others: sought,
        k: k.min(sought.len()),
    };

    let level = Level::new();
    let piece = |(number, subjects): (usize, &[Image])| Piece {
        first_slot: number * SUBJECTS_PER_PIECE,
        ends: (1..=subjects.len()).map(|lists| (lists * finder.k) as u32).collect(),
        others: dispatch!(level, simd => finder.lists(simd, subjects)),
    };
    let pieces = subjects.par_chunks(SUBJECTS_PER_PIECE).enumerate().map(piece).collect();
    Lists { subjects, others, pieces, ..Default::default() }
}

#[derive(Clone, Copy)]
struct Candidate {
    distance_squared: f64,
    row: u32,
    slot: u32,
}

impl Candidate {
    const NONE: Self = Self { distance_squared: f64::INFINITY, row: u32::MAX, slot: 0 };

    #[inline(always)]
    fn is_after(&self, distance_squared: f64, row: u32) -> bool {
        distance_squared < self.distance_squared
            || (distance_squared == self.distance_squared && row < self.row)
    }
}

struct Finder<'a> {
    tree: KdTree,
    coordinates: Coordinates,
    others: &'a [Image],
    k: usize,
}

impl Finder<'_> {
    #[inline(always)]
    fn lists<S: Simd>(&self, simd: S, subjects: &[Image]) -> Vec<u32> {
        let mut slots = Vec::with_capacity(subjects.len() * self.k);
        let (mut best, mut pending) = (Vec::with_capacity(self.k), Vec::new());
        for subject in subjects {
            best.clear();
            pending.push((1, 0.0));
            while let Some((node, gap)) = pending.pop() {
                self.descend(simd, subject.position, (node, gap), &mut best, &mut pending);
            }
            slots.extend(best.iter().map(|candidate| candidate.slot));
        }
        slots
    }

    /// Follows the nearer child down to a leaf, and leaves the others in `pending`.
    #[inline(always)]
    fn descend<S: Simd>(
        &self,
        simd: S,
        point: DVec3,
        (mut node, mut gap): (usize, f64),
        best: &mut Vec<Candidate>,
        pending: &mut Vec<(usize, f64)>,
    ) {
        let mut worst = best.get(self.k - 1).copied().unwrap_or(Candidate::NONE);
        loop {
            if !worst.is_after(gap, self.tree.bounds(node).least_row) {
                return;
            }
            if self.tree.is_leaf(node) {
                break;
            }
            let left = self.tree.bounds(2 * node).gap_squared(point);
            let right = self.tree.bounds(2 * node + 1).gap_squared(point);
            node = 2 * node + usize::from(right < left);
            gap = left.min(right);
            pending.push((node ^ 1, left.max(right)));
        }

        let slots = self.tree.slots(node);
        for first in slots.clone().step_by(LANES) {
            let distances = self.coordinates.distances_squared(simd, point, first);
            let mut lanes = distances.simd_le(worst.distance_squared).to_bitmask()
                & ((1 << LANES.min(slots.end - first)) - 1);
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                let (distance_squared, row) =
                    (distances.as_slice()[lane], self.others[first + lane].row);
                if worst.is_after(distance_squared, row) {
                    self.insert(
                        best,
                        Candidate { distance_squared, row, slot: (first + lane) as u32 },
                    );
                    worst = best.get(self.k - 1).copied().unwrap_or(Candidate::NONE);
                }
            }
        }
    }

    #[inline(always)]
    fn insert(&self, best: &mut Vec<Candidate>, candidate: Candidate) {
        if best.len() < self.k {
            best.push(candidate);
        }
        let mut place = best.len() - 1;
        while place > 0 && best[place - 1].is_after(candidate.distance_squared, candidate.row) {
            best[place] = best[place - 1];
            place -= 1;
        }
        best[place] = candidate;
    }
}
