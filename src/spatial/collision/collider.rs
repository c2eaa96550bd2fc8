//! What collides, and what comes of it.

use glam::{Quat, UVec2, Vec2, Vec3};

use crate::gpu::{Shader, library};
use crate::gpu_struct;

gpu_struct! {
    /// A sphere, or in 2D a circle with z at 0. WGSL has the same `sphere` and `circle`.
    pub struct Collider {
        /// Where its body is. Its centre is this plus `rotation` applied to `offset`.
        pub position: Vec3,
        /// Two overlap when their centres are closer than the sum of their radii. One with a
        /// negative radius is not there at all.
        pub radius: f32,
        /// Its centre, as seen from its body.
        pub offset: Vec3,
        /// The layers that it is on, one to a bit.
        pub layers: u32,
        /// How far it goes from here, in a straight line, during the step. Any overlap on the way
        /// is a contact.
        pub motion: Vec3,
        /// The layers that it collides with. Each of a pair must be in the other's mask.
        pub mask: u32,
        /// The rotation of its body, a unit quaternion.
        pub rotation: Quat,
        /// Comes back in contacts and queries. Colliders with the same owner never collide,
        /// unless that is zero. A world puts the entity's handle here.
        pub owner: UVec2,
    }

    /// Two colliders that overlap.
    pub struct Contact {
        /// A unit vector from `a` towards `b` when they first overlap, or +x if they coincide.
        pub normal: Vec3,
        /// The deepest that they overlap during the step.
        pub depth: f32,
        /// The index of a collider of the first set. Within one set it is less than `b`.
        pub a: u32,
        /// The index of the other.
        pub b: u32,
        /// The owner of `a`.
        pub owner_a: UVec2,
        /// The owner of `b`.
        pub owner_b: UVec2,
        /// When they first overlap, from 0 at the start of their motion to 1 at its end.
        pub time: f32,
    }
}

impl Collider {
    /// At rest, on the first layer, and colliding with all layers.
    pub fn sphere(position: Vec3, radius: f32) -> Self {
        Self {
            position,
            radius,
            offset: Vec3::ZERO,
            layers: 1,
            motion: Vec3::ZERO,
            mask: u32::MAX,
            rotation: Quat::IDENTITY,
            owner: UVec2::ZERO,
        }
    }

    /// The same in 2D.
    pub fn circle(position: Vec2, radius: f32) -> Self {
        Self::sphere(position.extend(0.0), radius)
    }

    /// The struct, `sphere`, `circle`, `rotation_about(axis, angle)` and `rotate(rotation, vector)`.
    pub fn wgsl() -> Shader {
        Shader::new("collider")
            .declare::<Self>()
            .source(library!("spatial/collision/collider.wgsl"))
    }
}
