//! Meshes to draw instances as.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4};

use crate::gpu::{Buffer, Gpu};
use crate::{Result, gpu_struct};

gpu_struct! {
    /// A corner of a triangle.
    pub struct Vertex {
        /// Where it is, for an instance of size 1 that faces +x.
        pub position: Vec3,
        /// Which way the surface faces there. One of zero is not lit.
        pub normal: Vec3,
        /// Multiplies the instance's colour.
        pub color: Vec4,
    }
}

/// Triangles, anticlockwise from outside, or lines.
#[derive(Clone)]
pub struct Mesh {
    pub(super) vertices: Buffer<Vertex>,
    pub(super) topology: wgpu::PrimitiveTopology,
}

pub(super) fn facet([a, b, c]: [Vec3; 3]) -> [Vertex; 3] {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    [a, b, c].map(|position| Vertex { position, normal, color: Vec4::ONE })
}

impl Mesh {
    /// Triangles that each take three of `indices` into `vertices`.
    pub fn new(gpu: &Gpu, vertices: &[Vertex], indices: &[u32]) -> Result<Self> {
        crate::spatial::check_indices(vertices.len(), indices)?;
        Self::of(
            gpu,
            indices.iter().map(|&index| vertices[index as usize]),
            wgpu::PrimitiveTopology::TriangleList,
        )
    }

    /// White triangles with flat faces.
    pub fn faceted(gpu: &Gpu, triangles: &[[Vec3; 3]]) -> Result<Self> {
        let corners = triangles.iter().copied().flat_map(facet);
        Self::of(gpu, corners, wgpu::PrimitiveTopology::TriangleList)
    }

    /// White lines, a pixel wide.
    pub fn lines(gpu: &Gpu, lines: &[[Vec3; 2]]) -> Result<Self> {
        let ends = lines.as_flattened().iter().map(|&position| Vertex {
            position,
            normal: Vec3::ZERO,
            color: Vec4::ONE,
        });
        Self::of(gpu, ends, wgpu::PrimitiveTopology::LineList)
    }

    pub(super) fn of(
        gpu: &Gpu,
        vertices: impl Iterator<Item = Vertex>,
        topology: wgpu::PrimitiveTopology,
    ) -> Result<Self> {
        Ok(Self {
            vertices: Buffer::from_slice(gpu, "vertices", &vertices.collect::<Vec<_>>())?,
            topology,
        })
    }

    /// A pointed body of four faces.
    pub fn dart(gpu: &Gpu) -> Result<Self> {
        let (nose, left, right, fin) = (
            Vec3::X,
            Vec3::new(-0.8, 0.45, -0.15),
            Vec3::new(-0.8, -0.45, -0.15),
            Vec3::new(-0.6, 0.0, 0.35),
        );
        Self::faceted(
            gpu,
            &[[nose, left, fin], [nose, fin, right], [nose, right, left], [left, right, fin]],
        )
    }

    /// A cut gem for 2D: an anticlockwise `outline` round the origin, raised there to `height`.
    pub fn gem(gpu: &Gpu, outline: &[Vec2], height: f32) -> Result<Self> {
        let edges = outline.iter().zip(outline.iter().cycle().skip(1));
        Self::faceted(
            gpu,
            &edges
                .map(|(a, b)| [a.extend(0.0), b.extend(0.0), Vec3::Z * height])
                .collect::<Vec<_>>(),
        )
    }

    /// The edges of a cube that reaches 1 along each axis.
    pub fn wire_box(gpu: &Gpu) -> Result<Self> {
        Self::wire_cell(gpu, glam::Mat3::IDENTITY)
    }

    /// The same, but reaching along each column of `half`.
    pub(super) fn wire_cell(gpu: &Gpu, half: glam::Mat3) -> Result<Self> {
        let edge = |index: usize| {
            let [along, first, second] = [0, 1, 2].map(|turn| half.col((index / 4 + turn) % 3));
            let middle = first * [-1.0, 1.0][index % 2] + second * [-1.0, 1.0][index / 2 % 2];
            [middle - along, middle + along]
        };
        Self::lines(gpu, &std::array::from_fn::<_, 12, _>(edge))
    }

    /// Three circles, round each axis.
    pub fn wire_sphere(gpu: &Gpu) -> Result<Self> {
        const CHORDS: usize = 20;
        let chord = |index: usize| {
            [index, index + 1].map(|end| {
                let (sine, cosine) = (TAU * end as f32 / CHORDS as f32).sin_cos();
                Vec3::AXES[index / CHORDS] * cosine + Vec3::AXES[(index / CHORDS + 1) % 3] * sine
            })
        };
        Self::lines(gpu, &std::array::from_fn::<_, { 3 * CHORDS }, _>(chord))
    }
}
