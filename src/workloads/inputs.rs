//! Seeded inputs for benchmarks and checks.

use glam::DVec3;
use rayon::prelude::*;

use crate::entities::Random;
use crate::spatial::Sphere;

fn unit(index: u32, stream: u32) -> f64 {
    Random::new(0, 0, 0).float(index, stream).into()
}

fn in_unit_cube(index: u32, first_stream: u32) -> DVec3 {
    [0, 1, 2].map(|axis| unit(index, first_stream + axis)).into()
}

/// Uniform 32-bit numbers.
pub fn words(count: u32) -> Vec<u32> {
    let random = Random::new(0, 0, 0);
    (0..count).into_par_iter().map(|index| random.bits(index, 0).x).collect()
}

/// Points that `f32` can hold, uniform in a cube with one corner at the origin.
pub fn uniform(count: u32, side: f64) -> Vec<DVec3> {
    (0..count)
        .into_par_iter()
        .map(|index| (in_unit_cube(index, 0) * side).as_vec3().as_dvec3())
        .collect()
}

/// Spheres with radii from 0.1 to 1 that fill a tenth of a cube.
pub fn spheres(count: u32) -> Vec<Sphere> {
    let mean_volume = 4.0 / 3.0 * std::f64::consts::PI * (1.0 - 1e-4) / (4.0 * 0.9);
    let centers = uniform(count, (10.0 * mean_volume * f64::from(count)).cbrt());
    centers
        .into_iter()
        .zip(0..)
        .map(|(center, index)| Sphere { center, radius: 0.1 + 0.9 * unit(index, 3) })
        .collect()
}

/// Ways that points can lie, each scaled for a radius of 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// Through a cube, with about 17 neighbours each.
    Uniform,
    /// In clumps of 500, with about 110.
    Clumped,
    /// On a plane, with about 19.
    Flat,
    /// Through a large cube, with hardly any.
    Sparse,
}

impl Spread {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Uniform, Self::Clumped, Self::Flat, Self::Sparse];

    /// Points that `f32` can hold.
    pub fn points(self, count: u32) -> Vec<DVec3> {
        let side = f64::from(count).cbrt();
        let point = |index: u32| match self {
            Self::Uniform => in_unit_cube(index, 0) * side / 4f64.cbrt(),
            Self::Clumped => {
                in_unit_cube(index % count.div_ceil(500), 0) * 2.0 * side
                    + 1.6 * (in_unit_cube(index, 3) - in_unit_cube(index, 6))
            }
            Self::Flat => (in_unit_cube(index, 0) * (f64::from(count) / 6.0).sqrt()).with_y(0.0),
            Self::Sparse => in_unit_cube(index, 0) * 8.0 * side,
        };
        (0..count).into_par_iter().map(|index| point(index).as_vec3().as_dvec3()).collect()
    }
}
