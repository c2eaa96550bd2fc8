//! A balanced k-d tree on the CPU.

use std::ops::Range;

use glam::DVec3;
use rayon::prelude::*;

use crate::spatial::images::Image;

pub(super) const MOST_IN_LEAF: usize = 32;
/// Fewer points than this are not worth another thread.
const POINTS_PER_THREAD: usize = 4096;

/// The root is node 1, the children of n are 2n and 2n + 1, and a node's points are consecutive.
pub(super) struct KdTree {
    nodes: Vec<Bounds>,
    count: usize,
    depth: u32,
    leaf_size: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    min: DVec3,
    max: DVec3,
    pub least_row: u32,
}

impl Bounds {
    const EMPTY: Self =
        Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY, least_row: u32::MAX };

    fn of<'a>(images: impl Iterator<Item = &'a Image>) -> Self {
        let alone =
            |image: &Image| Self { min: image.position, max: image.position, least_row: image.row };
        images.map(alone).fold(Self::EMPTY, Self::joined)
    }

    fn joined(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            least_row: self.least_row.min(other.least_row),
        }
    }

    /// No point inside is nearer, after rounding too.
    #[inline(always)]
    pub fn gap_squared(&self, point: DVec3) -> f64 {
        (self.min - point).max(point - self.max).max(DVec3::ZERO).length_squared()
    }

    /// No point inside is further.
    fn farthest_squared(&self, point: DVec3) -> f64 {
        (point - self.min).max(self.max - point).length_squared()
    }
}

impl KdTree {
    /// Puts the images in the order of the leaves.
    pub fn new(images: &mut [Image]) -> Self {
        let count = images.len();
        let depth = count.div_ceil(MOST_IN_LEAF).next_power_of_two().ilog2();
        let leaf_size = count.div_ceil(1 << depth).max(1);
        split(images, leaf_size << depth, leaf_size);

        let mut nodes = vec![Bounds::EMPTY; 2 << depth];
        let leaves = nodes[1 << depth..].par_iter_mut().zip(images.par_chunks(leaf_size));
        leaves
            .with_min_len(POINTS_PER_THREAD / 8)
            .for_each(|(node, leaf)| *node = Bounds::of(leaf.iter()));
        for node in (1..1 << depth).rev() {
            nodes[node] = nodes[2 * node].joined(nodes[2 * node + 1]);
        }
        Self { nodes, count, depth, leaf_size }
    }

    #[inline(always)]
    pub fn bounds(&self, node: usize) -> &Bounds {
        &self.nodes[node]
    }

    #[inline(always)]
    pub fn is_leaf(&self, node: usize) -> bool {
        node >> self.depth != 0
    }

    #[inline(always)]
    pub fn slots(&self, node: usize) -> Range<usize> {
        let size = self.leaf_size << (self.depth - node.ilog2());
        let start = (node - (1 << node.ilog2())) * size;
        start.min(self.count)..(start + size).min(self.count)
    }

    /// Hands `take` slots from `first_slot` on that hold all the points nearer than the root of
    /// `reach`, in order, each time with whether they hold no others.
    pub fn spans_within(
        &self,
        node: usize,
        point: DVec3,
        reach: f64,
        first_slot: usize,
        take: &mut impl FnMut(Range<usize>, bool),
    ) {
        let slots = self.slots(node);
        if slots.end <= first_slot || self.nodes[node].gap_squared(point) >= reach {
            return;
        }
        let is_inside = self.nodes[node].farthest_squared(point) < reach;
        if is_inside || self.is_leaf(node) {
            return take(slots.start.max(first_slot)..slots.end, is_inside);
        }
        self.spans_within(2 * node, point, reach, first_slot, take);
        self.spans_within(2 * node + 1, point, reach, first_slot, take);
    }
}

/// Orders the points of a node that has room for `size`.
fn split(images: &mut [Image], size: usize, leaf_size: usize) {
    if size == leaf_size {
        return;
    }
    if images.len() <= size / 2 {
        return split(images, size / 2, leaf_size);
    }
    let sample = Bounds::of(images.iter().step_by(images.len().div_ceil(32)));
    let axis = (sample.max - sample.min).max_position();
    if sample.min == sample.max {
        // Coincident points go in order of their rows, so that a tie is settled in the first leaves.
        let all = Bounds::of(images.iter());
        let axis = (all.max - all.min).max_position();
        images.select_nth_unstable_by(size / 2, |a, b| {
            a.position[axis].total_cmp(&b.position[axis]).then(a.row.cmp(&b.row))
        });
    } else {
        images
            .select_nth_unstable_by(size / 2, |a, b| a.position[axis].total_cmp(&b.position[axis]));
    }
    let (low, high) = images.split_at_mut(size / 2);
    if size < POINTS_PER_THREAD {
        split(low, size / 2, leaf_size);
        split(high, size / 2, leaf_size);
    } else {
        rayon::join(|| split(low, size / 2, leaf_size), || split(high, size / 2, leaf_size));
    }
}
