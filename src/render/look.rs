//! How instances are drawn.

use glam::{Vec3, Vec4};

use super::Mesh;

/// What each instance is drawn as. Its size is the radius.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    /// A lit sphere.
    Ball,
    /// A bright core in a soft halo that reaches four times as far.
    Glow,
    /// A sphere that is clear but for its rim, which glows by (1 − |normal·view|)².
    Shield,
    /// A square picture with plain alpha that faces the camera, and turns as [`Look::facing`] says.
    Sprite(&'a wgpu::TextureView),
    /// Lit triangles, or lines.
    Mesh(&'a Mesh),
    /// A line to its [`Instances::end`](super::Instances::end), at least a pixel wide.
    Line,
}

/// Which way the +x of a mesh or a sprite points, unless it has a rotation of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Facing {
    /// Along the instance's velocity, or along +x if it has none.
    Velocity,
    /// Along a direction.
    Along(Vec3),
    /// At a point.
    At(Vec3),
}

/// A colour that is worked out for each instance, and multiplies its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tint {
    /// White.
    None,
    /// By the direction of its velocity.
    Heading,
    /// By its place within this distance of the origin.
    Place(f32),
}

/// The settings of one draw.
#[derive(Clone, Copy)]
pub struct Look<'a> {
    /// What each instance is drawn as.
    pub shape: Shape<'a>,
    /// Multiplies each instance's own colour and opacity.
    pub color: Vec4,
    /// So does this.
    pub tint: Tint,
    /// The size of instances that have none, or a negative one.
    pub size: f32,
    /// Multiplies the size along each of a mesh's own axes. Other shapes take x.
    pub stretch: Vec3,
    /// Is added to each position.
    pub offset: Vec3,
    /// Multiplies each velocity, to make it units a second.
    pub speed: f32,
    /// Which way +x points.
    pub facing: Facing,
    /// Which way a mesh's +z points, as far as it can.
    pub top: Vec3,
    /// Rocks each mesh about z by sin(3t)/4 radians, where this is t.
    pub wobble: Option<f32>,
    /// Things are darkest this far behind the origin, which shows depth in a crowd.
    pub dusk: Option<f32>,
    /// Whether it shows through whatever is in front of it.
    pub is_on_top: bool,
    /// Whether the instances can be seen through. They are then sorted, and drawn from back to front.
    pub is_transparent: bool,
}

impl Default for Look<'_> {
    fn default() -> Self {
        Self {
            shape: Shape::Ball,
            color: Vec4::ONE,
            tint: Tint::None,
            size: 1.0,
            stretch: Vec3::ONE,
            offset: Vec3::ZERO,
            speed: 1.0,
            facing: Facing::Velocity,
            top: Vec3::Z,
            wobble: None,
            dusk: None,
            is_on_top: false,
            is_transparent: false,
        }
    }
}
