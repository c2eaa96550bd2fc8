//! Building a balanced k-d tree on the GPU, with one radix sort for each level.

use std::borrow::Cow;

use glam::{DVec3, UVec2, Vec3};
use web_time::Instant;

use crate::gpu::{Bindings, Buffer, Gpu, Shader, library};
use crate::parallel::RadixSort;
use crate::spatial::images::Image;
use crate::spatial::open_search::typical_point;
use crate::{Result, gpu_struct};

const MOST_IN_LEAF: u32 = 16;

gpu_struct! {
    /// Its position is the sum of `high` and `low`, which has 48 bits.
    pub(super) struct TreePoint { high: Vec3, index: u32, low: Vec3, row: u32 }

    /// The corners of a node's box. The `row` of `min` is the least in the node.
    struct TreeNode { min: TreePoint, max: TreePoint }

    struct TreeShape { count: u32, depth: u32, leaf_size: u32 }

    struct TreeSplit { pivot: TreePoint, axis: Vec3 }
}

/// Where points are measured from, and their scale, so that squares of distances fit an `f32`.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    origin: DVec3,
    pub scale: f64,
}

impl Frame {
    pub fn of(sets: &[Cow<[DVec3]>]) -> Self {
        let origin = typical_point(sets[0].len(), |index| sets[0][index]);
        let spans = sets
            .iter()
            .flat_map(|set| set.iter())
            .map(|point| (point - origin).abs().max_element());
        let widest = spans.fold(1e-100, f64::max);
        Self { origin, scale: 2f64.powi(50 - widest.log2().ceil() as i32) }
    }
}

pub(super) struct Tree {
    /// In the order of the leaves.
    pub points: Buffer<TreePoint>,
    /// The root is 1, and the children of n are 2n and 2n + 1.
    nodes: Buffer<TreeNode>,
    shape: TreeShape,
}

impl Tree {
    pub fn wgsl() -> Shader {
        (Shader::new("tree").declare::<TreeNode>().declare::<TreeShape>())
            .source(library!("spatial/tree/tree.wgsl"))
    }

    /// Adds the time that the device took to `seconds`.
    pub async fn build(
        gpu: &Gpu,
        images: &[Image],
        positions: &[DVec3],
        frame: Frame,
        seconds: &mut f64,
    ) -> Result<Self> {
        gpu.check_fits("points", positions.len() as u64, Buffer::<TreePoint>::STRIDE)?;
        let count = positions.len() as u32;
        let depth = count.div_ceil(MOST_IN_LEAF).next_power_of_two().ilog2();
        let shape = TreeShape { count, depth, leaf_size: count.div_ceil(1 << depth) };
        let split = |((position, image), index): ((&DVec3, &Image), u32)| {
            let scaled = (position - frame.origin) * frame.scale;
            let high = scaled.as_vec3();
            TreePoint { high, index, low: (scaled - high.as_dvec3()).as_vec3(), row: image.row }
        };
        let points: Vec<_> = positions.iter().zip(images).zip(0..).map(split).collect();
        let points = Buffer::from_slice(gpu, "points", &{ points })?;
        let mut tree =
            Self { points, nodes: Buffer::new(gpu, "nodes of a tree", 2 << depth)?, shape };

        let shader =
            Self::wgsl().declare::<TreeSplit>().source(library!("spatial/tree/build.wgsl"));
        let kernel = |name| shader.kernel(gpu, name);
        let (choose_splits, make_keys) = (kernel("choose_splits")?, kernel("make_keys")?);
        let (reorder, bound) = (kernel("reorder")?, kernel("bound_nodes")?);
        let (mut sort, keys) =
            (RadixSort::with_order(gpu)?, Buffer::<u32>::new(gpu, "keys", count)?);
        let splits = Buffer::<TreeSplit>::new(gpu, "nodes of a tree", 1 << depth)?;
        let mut spare = Buffer::new(gpu, "points", count)?;

        let began = Instant::now();
        gpu.run(|recorder| {
            for level in 0..depth {
                // The node, and 16 bits or more of the coordinate where there is room for them.
                let bits = if level <= 8 { 24 } else { 32 };
                let bindings = (tree.bindings().buffer("splits", &splits).buffer("keys", &keys))
                    .value("sorting", &UVec2::new(level, bits - level));
                recorder.dispatch(&choose_splits, 1 << level, &bindings)?;
                recorder.dispatch(&make_keys, count, &bindings)?;
                sort.record(recorder, &keys, bits)?;
                recorder.dispatch(
                    &reorder,
                    count,
                    &bindings.buffer("order", sort.order()).buffer("reordered", &spare),
                )?;
                std::mem::swap(&mut tree.points, &mut spare);
                recorder.split_submit();
            }
            (0..=depth).rev().try_for_each(|level| {
                recorder.dispatch(
                    &bound,
                    1 << level,
                    &tree.bindings().value("sorting", &UVec2::new(level, 0)),
                )
            })
        })
        .await?;
        *seconds += began.elapsed().as_secs_f64();
        Ok(tree)
    }

    pub fn bindings(&self) -> Bindings {
        Bindings::new()
            .buffer("tree_points", &self.points)
            .buffer("tree_nodes", &self.nodes)
            .value("tree", &self.shape)
    }

    pub async fn in_slot_order(&self, gpu: &Gpu, images: &[Image]) -> Result<Vec<Image>> {
        Ok(self.points.read(gpu).await?.iter().map(|point| images[point.index as usize]).collect())
    }
}
