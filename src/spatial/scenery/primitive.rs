//! Obstacles as searches read them, each a convex shape in four vectors.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Mat3, Vec3, Vec4};

use super::{Obstacle, check_point};
use crate::Result;
use crate::error::{Short, ensure};

/// Half the side of the smallest cube, around the origin, that huge triangles are cut along.
const FIRST_CUBE: f64 = 64.0;
const CUBE_RATIO: f64 = 16.0;
/// The bounds of a plane. Their products with a ray's slopes are still `f32`s.
const UNBOUNDED: f32 = 1e18;

/// Agrees with `primitives.wgsl`.
///
/// | Kind | a | b | c | d |
/// |---|---|---|---|---|
/// | plane | a point | | | the normal |
/// | box | the centre | the half size | the rotation | |
/// | capsule | an end | the other | the radius, in x | |
/// | triangle | an end of the longest edge | the other | the third corner | the normal, or zero |
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(in crate::spatial) struct Primitive {
    pub a: Vec3,
    pub kind: u32,
    pub b: Vec3,
    pub obstacle: u32,
    pub c: Vec4,
    pub d: Vec3,
    /// Its largest number, which sets how much it is rounded.
    pub magnitude: f32,
}

impl Primitive {
    pub const PLANE: u32 = 0;
    pub const BOX: u32 = 1;
    pub const CAPSULE: u32 = 2;
    pub const TRIANGLE: u32 = 3;

    /// With a margin for the thickness that searches give to a ray.
    pub(super) fn bounds(&self) -> [Vec3; 2] {
        let Self { a, b, c, .. } = *self;
        let (low, high, reach) = match self.kind {
            Self::PLANE => (Vec3::ZERO, Vec3::ZERO, Vec3::splat(UNBOUNDED)),
            Self::BOX => (a, a, Mat3::from_quat(glam::Quat::from_vec4(c)).abs() * b),
            Self::CAPSULE => (a.min(b), a.max(b), Vec3::splat(c.x)),
            _ => (a.min(b).min(c.truncate()), a.max(b).max(c.truncate()), Vec3::ZERO),
        };
        let reach = reach + self.magnitude / (1 << 18) as f32;
        [low - reach, high + reach]
    }
}

/// Adds one for the obstacle, or several for a huge triangle.
pub(super) fn add(obstacle: &Obstacle, number: u32, primitives: &mut Vec<Primitive>) -> Result<()> {
    let mut add = |kind, a: Vec3, b: Vec3, c: Vec4, d| {
        let magnitude = a.abs().max(b.abs()).max(c.truncate().abs()).max_element();
        primitives.push(Primitive { a, kind, b, obstacle: number, c, d, magnitude });
    };
    match *obstacle {
        Obstacle::Plane { point, normal } => {
            check_point(point)?;
            let unit = normal.as_dvec3().try_normalize();
            ensure!(unit.is_some(), "{} is no normal", Short(normal.as_dvec3()));
            let unit = unit.unwrap_or_default();
            let nearest = unit * unit.dot(point.as_dvec3());
            add(Primitive::PLANE, nearest.as_vec3(), Vec3::ZERO, Vec4::ZERO, unit.as_vec3());
        }
        Obstacle::Box { pose, half_size } => {
            let pose = check_point(half_size).and(pose.checked())?;
            ensure!(half_size.min_element() >= 0.0, "the half size {half_size} is negative");
            add(Primitive::BOX, pose.position, half_size, pose.rotation.into(), Vec3::ZERO);
        }
        Obstacle::Capsule { ends: [a, b], radius } => {
            [a, b, Vec3::splat(radius)].into_iter().try_for_each(check_point)?;
            ensure!(radius >= 0.0, "the radius {} is negative", Short(radius));
            add(Primitive::CAPSULE, a, b, Vec4::X * radius, Vec3::ZERO);
        }
        Obstacle::Triangle(corners) => {
            corners.into_iter().try_for_each(check_point)?;
            let [a, b, c] = corners.map(Vec3::as_dvec3);
            let normal = (b - a).cross(c - a).normalize_or_zero().as_vec3();
            for_each_piece([a, b, c], |mut piece| {
                let length = |edge: &usize| piece[*edge].distance_squared(piece[(edge + 1) % 3]);
                let longest = (0..3).max_by(|i, j| length(i).total_cmp(&length(j)));
                piece.rotate_left(longest.unwrap_or(0));
                let [a, b, c] = piece.map(DVec3::as_vec3);
                add(Primitive::TRIANGLE, a, b, c.extend(0.0), normal);
            });
        }
    }
    Ok(())
}

/// Cuts a triangle along ever smaller cubes around the origin. Far corners would otherwise cost
/// all the precision that `f32` has near it.
fn for_each_piece(triangle: [DVec3; 3], mut take: impl FnMut([DVec3; 3])) {
    let magnitude = triangle.iter().fold(0.0, |most, corner| corner.abs().max_element().max(most));
    if magnitude < 4.0 * FIRST_CUBE {
        return take(triangle);
    }
    let cubes = std::iter::successors(Some(FIRST_CUBE), |half| Some(half * CUBE_RATIO));
    let cubes: Vec<_> = cubes.take_while(|half| 4.0 * half <= magnitude).collect();
    let (mut inner, mut pieces) = (triangle.to_vec(), Vec::new());
    for &half in cubes.iter().rev() {
        let (mut inside, mut outside) = (inner.clone(), Vec::new());
        for normal in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            outside.push(clipped(&inside, |point| half - normal.dot(point)));
            inside = clipped(&inside, |point| normal.dot(point) - half);
        }
        if inside.len() < 3 {
            break;
        }
        pieces.append(&mut outside);
        inner = inside;
    }
    for polygon in pieces.iter().chain([&inner]) {
        (2..polygon.len()).for_each(|last| take([polygon[0], polygon[last - 1], polygon[last]]));
    }
}

/// The part of a convex polygon where `height` is not above 0.
fn clipped(polygon: &[DVec3], height: impl Fn(DVec3) -> f64) -> Vec<DVec3> {
    let mut part = Vec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (height(from), height(to));
        part.extend((start <= 0.0).then_some(from));
        part.extend((start * end < 0.0).then(|| from.lerp(to, start / (start - end))));
    }
    part
}
