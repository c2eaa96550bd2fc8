//! A bounding-volume hierarchy, laid out with its primitives in one array of vectors.

use bytemuck::{Pod, Zeroable};
use glam::{UVec4, Vec3};
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::ploc::{PlocBuilder, PlocSearchDistance, SortPrecision};

use super::Primitive;

/// The length of a search's stack. A subtree at this depth becomes a leaf.
pub(super) const MOST_DEPTH: u32 = 48;

/// Agrees with `walk.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::spatial) struct Node {
    pub low: Vec3,
    /// From this node's first vector to its two children, or to its primitives.
    pub offset: u32,
    pub high: Vec3,
    /// A leaf's primitives, or [`Node::BRANCH`].
    pub count: u32,
}

impl Node {
    pub const BRANCH: u32 = u32::MAX;
}

pub(super) fn build(mut primitives: Vec<Primitive>) -> Vec<UVec4> {
    let planes: Vec<_> = primitives.extract_if(.., |it| it.kind == Primitive::PLANE).collect();
    // The builder pairs off equal boxes one at a time, so many copies of one would take for ever.
    let mut known = std::collections::HashSet::with_capacity(primitives.len());
    primitives.retain(|&it| {
        known.insert(xxhash_rust::xxh3::xxh3_128(bytemuck::bytes_of(&Primitive {
            obstacle: 0,
            ..it
        })))
    });
    drop(known);

    // Vectors go through arrays, because obvhs may be on another version of glam.
    let boxes: Vec<_> = primitives
        .iter()
        .map(Primitive::bounds)
        .map(|[low, high]| Aabb::new(low.to_array().into(), high.to_array().into()))
        .collect();
    let order = (0..boxes.len() as u32).collect();
    let bvh =
        PlocBuilder::new().build(PlocSearchDistance::Low, &boxes, order, SortPrecision::U128, 2);

    let mut layout = Layout { bvh, primitives, vectors: vec![UVec4::ZERO; 2] };
    if layout.primitives.is_empty() {
        layout.leaf(0, &planes);
    } else if planes.is_empty() {
        layout.subtree(0, 0, 0);
    } else {
        let children = layout.branch(0, planes[0].bounds());
        layout.leaf(children, &planes);
        layout.subtree(children + 2, 0, 1);
    }
    layout.vectors
}

struct Layout {
    bvh: Bvh2,
    primitives: Vec<Primitive>,
    vectors: Vec<UVec4>,
}

impl Layout {
    /// Writes the builder's node `index`, and all below it, at the vector `place`.
    fn subtree(&mut self, place: usize, index: usize, depth: u32) {
        let node = self.bvh.nodes[index];
        let first = node.first_index as usize;
        let has_only_leaves =
            || self.bvh.nodes[first..first + 2].iter().all(|child| child.is_leaf());
        if node.is_leaf() || has_only_leaves() || depth == MOST_DEPTH {
            return self.leaf(place, &self.primitives_below(index));
        }
        let bounds = [node.aabb().min, node.aabb().max].map(|corner| corner.to_array().into());
        let children = self.branch(place, bounds);
        self.subtree(children, first, depth + 1);
        self.subtree(children + 2, first + 1, depth + 1);
    }

    fn primitives_below(&self, index: usize) -> Vec<Primitive> {
        let (mut found, mut nodes) = (Vec::new(), vec![index]);
        while let Some(node) = nodes.pop().map(|index| self.bvh.nodes[index]) {
            let first = node.first_index as usize;
            let indices =
                self.bvh.primitive_indices.iter().skip(first).take(node.prim_count as usize);
            found.extend(indices.map(|&index| self.primitives[index as usize]));
            nodes.extend([first + 1, first].into_iter().filter(|_| !node.is_leaf()));
        }
        found
    }

    /// Returns the place of its first child.
    fn branch(&mut self, place: usize, bounds: [Vec3; 2]) -> usize {
        self.node(place, bounds, Node::BRANCH);
        self.vectors.extend([UVec4::ZERO; 4]);
        self.vectors.len() - 4
    }

    fn leaf(&mut self, place: usize, primitives: &[Primitive]) {
        let bounds = primitives
            .iter()
            .map(Primitive::bounds)
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        self.node(place, bounds.unwrap_or_default(), primitives.len() as u32);
        self.vectors.extend(bytemuck::cast_slice(primitives));
    }

    fn node(&mut self, place: usize, [low, high]: [Vec3; 2], count: u32) {
        let node = Node { low, offset: (self.vectors.len() - place) as u32, high, count };
        self.vectors[place..place + 2].copy_from_slice(&bytemuck::cast::<_, [UVec4; 2]>(node));
    }
}
