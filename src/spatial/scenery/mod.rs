//! Rigid things for entities to collide with.

mod primitive;
mod tree;

use std::sync::Arc;

use glam::{Quat, UVec4, Vec3};

pub(super) use primitive::Primitive;
pub(super) use tree::Node;

use crate::Result;
use crate::error::{Short, ensure};
use crate::gpu::{Shader, library};

/// Squares of larger numbers would not be `f32`s.
const FARTHEST: f32 = 1e15;

/// A piece of scenery. All but triangles are solid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    /// All that is behind a plane.
    Plane {
        /// A point of it.
        point: Vec3,
        /// The way out of the solid side.
        normal: Vec3,
    },
    /// A box.
    Box {
        /// Its centre, and how it is turned.
        pose: Pose,
        /// How far it reaches along each of its own axes.
        half_size: Vec3,
    },
    /// All that is within `radius` of a segment. With equal ends it is a sphere.
    Capsule {
        /// Those of the segment.
        ends: [Vec3; 2],
        /// Its radius.
        radius: f32,
    },
    /// A triangle, which has no thickness and is hit from either side.
    Triangle([Vec3; 3]),
}

impl Obstacle {
    /// Triangles that each take three of `indices` into `vertices`.
    pub fn mesh(vertices: &[Vec3], indices: &[u32]) -> Result<Vec<Self>> {
        check_indices(vertices.len(), indices)?;
        let (triangles, _) = indices.as_chunks();
        Ok(triangles
            .iter()
            .map(|corners| Self::Triangle(corners.map(|index| vertices[index as usize])))
            .collect())
    }
}

/// Fails unless `indices` are whole triangles of so many vertices.
pub(crate) fn check_indices(vertices: usize, indices: &[u32]) -> Result<()> {
    ensure!(
        indices.len().is_multiple_of(3),
        "{} indices do not make whole triangles",
        indices.len()
    );
    let most = indices.iter().max().map_or(0, |&index| index as usize + 1);
    ensure!(most <= vertices, "the indices need {most} vertices, but there are {vertices}");
    Ok(())
}

/// Where a rigid thing is. It is turned about its own origin, and that is then put at `position`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    /// Where its origin is.
    pub position: Vec3,
    /// How it is turned.
    pub rotation: Quat,
}

impl Pose {
    /// Not turned.
    pub fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY }
    }

    /// The same with a rotation of unit length, if it makes sense.
    pub(crate) fn checked(self) -> Result<Self> {
        check_point(self.position)?;
        let rotation = self.rotation.normalize();
        ensure!(rotation.is_finite(), "the quaternion {} is no rotation", self.rotation);
        Ok(Self { rotation, ..self })
    }
}

fn check_point(point: Vec3) -> Result<()> {
    ensure!(
        point.abs().cmple(Vec3::splat(FARTHEST)).all(),
        "scenery takes finite numbers up to 1e15, not {}",
        Short(point.as_dvec3())
    );
    Ok(())
}

/// Obstacles that move as one, with a tree to search them by. Clones share both.
///
/// Put it in a world with [`World::add_body`](crate::world::World::add_body), or search it on the
/// CPU through [`reference::Scenery`](super::reference::Scenery).
#[derive(Clone)]
pub struct Body(pub(crate) Arc<BodyData>);

pub(crate) struct BodyData {
    /// Nodes and primitives, as `scenery/walk.wgsl` reads them. The root is first.
    pub vectors: Vec<UVec4>,
    /// Tells it from another in a checkpoint.
    pub hash: u64,
}

impl Body {
    /// Builds its tree. A hit's `obstacle` is a place in `obstacles`.
    pub fn new(obstacles: &[Obstacle]) -> Result<Self> {
        crate::memory::check_host_fits("obstacles", obstacles.len() as u64, 512)?;
        let mut primitives = Vec::with_capacity(obstacles.len());
        for (number, obstacle) in (0..).zip(obstacles) {
            primitive::add(obstacle, number, &mut primitives)
                .map_err(|why| crate::Error::Input(format!("obstacle {number}: {why}")))?;
        }
        let hash = xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&primitives));
        Ok(Self(Arc::new(BodyData { vectors: tree::build(primitives), hash })))
    }

    /// The searches of the scenery `name`.
    pub(crate) fn wgsl(name: &str) -> Shader {
        (Shader::new("scenery").import(super::Collider::wgsl()))
            .define("SCENERY_DEPTH", tree::MOST_DEPTH)
            .source(library!("spatial/scenery/primitives.wgsl"))
            .source(library!("spatial/scenery/hits.wgsl"))
            .source(library!("spatial/scenery/walk.wgsl").instance(name))
            .source(library!("spatial/scenery/queries.wgsl").instance(name))
    }
}
