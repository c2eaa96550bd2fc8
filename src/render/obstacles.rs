//! Meshes of scenery.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Quat, Vec3, Vec4};

use super::{Facing, Look, Mesh, Shape, Vertex};
use crate::Result;
use crate::gpu::Gpu;
use crate::spatial::{Obstacle, Pose};

/// The sides round a capsule, and the rings from its middle to each tip.
const SIDES: u32 = 32;
const RINGS: u32 = 8;

impl Mesh {
    /// White, with both sides of each triangle. Planes have no end, and are left out.
    pub fn of_obstacles(gpu: &Gpu, obstacles: &[Obstacle]) -> Result<Self> {
        let mut vertices = Vec::new();
        for obstacle in obstacles {
            match *obstacle {
                Obstacle::Plane { .. } => {}
                Obstacle::Box { pose, half_size } => add_box(pose, half_size, &mut vertices),
                Obstacle::Capsule { ends, radius } => add_capsule(ends, radius, &mut vertices),
                Obstacle::Triangle([a, b, c]) => {
                    vertices.extend([[a, b, c], [a, c, b]].into_iter().flat_map(super::mesh::facet))
                }
            }
        }
        Self::of(gpu, vertices.into_iter(), wgpu::PrimitiveTopology::TriangleList)
    }
}

impl<'a> Look<'a> {
    /// Draws [`Instances::one`](super::Instances::one) as a mesh in this pose.
    pub fn posed(mesh: &'a Mesh, pose: Pose, color: Vec4) -> Self {
        Self {
            shape: Shape::Mesh(mesh),
            offset: pose.position,
            facing: Facing::Along(pose.rotation * Vec3::X),
            top: pose.rotation * Vec3::Z,
            color,
            ..Self::default()
        }
    }
}

/// Two triangles, from corners that go round anticlockwise.
fn add_quad(corners: [(Vec3, Vec3); 4], vertices: &mut Vec<Vertex>) {
    let vertex = |(position, normal)| Vertex { position, normal, color: Vec4::ONE };
    vertices.extend([0, 1, 2, 0, 2, 3].map(|corner| vertex(corners[corner])));
}

fn add_box(pose: Pose, half_size: Vec3, vertices: &mut Vec<Vertex>) {
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let [normal, u, v] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]);
        let (normal, u) = (side * normal, side * u);
        let corner = |across: Vec3| {
            (
                pose.position + pose.rotation * ((normal + across) * half_size),
                pose.rotation * normal,
            )
        };
        add_quad([-u - v, u - v, u + v, v - u].map(corner), vertices);
    }
}

fn add_capsule([a, b]: [Vec3; 2], radius: f32, vertices: &mut Vec<Vertex>) {
    let turn = Quat::from_rotation_arc(Vec3::Z, (b - a).normalize_or(Vec3::Z));
    // The two rings at the equator are the ends of the cylinder.
    let corner = |(side, ring): (u32, u32)| {
        let (end, ring) = if ring > RINGS { (b, ring - 1) } else { (a, ring) };
        let (height, width) = (FRAC_PI_2 * (ring as f32 / RINGS as f32 - 1.0)).sin_cos();
        let normal = turn
            * (glam::Vec2::from_angle(TAU * side as f32 / SIDES as f32) * width).extend(height);
        (end + radius * normal, normal)
    };
    for (side, ring) in (0..SIDES).flat_map(|side| (0..=2 * RINGS).map(move |ring| (side, ring))) {
        add_quad(
            [(side, ring), (side + 1, ring), (side + 1, ring + 1), (side, ring + 1)].map(corner),
            vertices,
        );
    }
}
