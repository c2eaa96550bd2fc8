//! Particles that circle their emitter, and where one is at any time.

use std::f64::consts::{PI, TAU};

use glam::{DVec3, UVec2, UVec4, Vec2, Vec3, Vec4};

use super::{Effect, Release};
use crate::entities::Random;
use crate::error::ensure;
use crate::gpu::Source;
use crate::{Result, wgsl};

/// Rates are whole numbers of this part of a turn a second, so that no time is too long for them.
const RATE_UNIT: f64 = 1.0 / (1 << 28) as f64;

/// One `emit` of orbiting particles, for a system made with [`Orbit::motion`].
#[derive(Clone, Debug, PartialEq)]
pub struct Orbit {
    /// How many.
    pub count: u32,
    /// The radius of their sphere.
    pub radius: f32,
    /// How large each is drawn.
    pub size: f32,
    /// The range of k, their half turns a second, within ±15.
    pub spin: Vec2,
    /// The range of A, the height of their bobbing.
    pub amplitude: Vec2,
    /// The range of f, their bobbing's radians a second, within ±50.
    pub frequency: Vec2,
    /// The colours that they pick from.
    pub palette: Vec<Vec3>,
}

impl Default for Orbit {
    fn default() -> Self {
        Self {
            count: 500,
            radius: 1.0,
            size: 0.01,
            spin: Vec2::new(0.05, 0.1),
            amplitude: Vec2::new(0.05, 0.08),
            frequency: Vec2::new(0.5, 1.5),
            palette: vec![
                Vec3::new(0.0, 0.697, 1.0),
                Vec3::new(1.0, 0.777, 0.316),
                Vec3::new(0.520, 0.868, 0.495),
            ],
        }
    }
}

/// What one particle has drawn: the CPU reference.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbiter {
    /// Its point on the sphere.
    pub b: DVec3,
    /// Its half turns a second.
    pub k: f64,
    /// The height of its bobbing.
    pub a: f64,
    /// Its bobbing's radians a second.
    pub f: f64,
}

impl Orbit {
    /// The WGSL for [`ParticleSystem::new`](super::ParticleSystem::new).
    pub fn motion() -> Source {
        wgsl!("../../../shaders/sims/particles/orbit.wgsl")
    }

    /// The effect to emit.
    pub fn effect(&self) -> Result<Effect> {
        let Self { count, radius, size, spin, amplitude, frequency, .. } = *self;
        for (name, range, most) in
            [("spin", spin, 15.0), ("amplitude", amplitude, 1e15), ("frequency", frequency, 50.0)]
        {
            ensure!(
                -most <= range.x && range.x <= range.y && range.y <= most,
                "{name} must be a range from low to high within ±{most}, not {range}"
            );
        }
        ensure!(radius.is_finite(), "the radius must be finite, not {radius}");
        let sizes = Vec4::new(radius, amplitude.x, amplitude.y, 0.0).to_array().map(f32::to_bits);
        let (settings, palette) = (
            [self.rates(), sizes.into()],
            self.palette.iter().map(|color| color.extend(1.0)).collect(),
        );
        Ok(Effect {
            release: Release::Burst(count),
            size: [size; 2],
            palette,
            settings,
            ..Default::default()
        })
    }

    fn rates(&self) -> UVec4 {
        let turns = (self.spin.as_dvec2() / 2.0, self.frequency.as_dvec2() / TAU);
        (glam::DVec4::from(turns) / RATE_UNIT).round().as_ivec4().as_uvec4()
    }

    /// The particle `number` of an emit with the [`Effect::seed`] `emit`, in a system with this `seed`.
    pub fn orbiter(&self, seed: u64, emit: u32, number: u32) -> Orbiter {
        let random = Random::from_key(Random::new(seed, 0, 0).key() ^ UVec2::new(emit, 0));
        let (place, pace, rates) = (random.bits(number, 0), random.bits(number, 1), self.rates());
        let unit = |bits: u32| f64::from(bits >> 8) / f64::from(1 << 24);
        let turns_a_second = |low: u32, high: u32, bits: u32| {
            let past = (u64::from(high.wrapping_sub(low)) * u64::from(bits)) >> 16;
            f64::from(low.wrapping_add(past as u32) as i32) * RATE_UNIT
        };
        let (height, (sine, cosine), amplitude) =
            (2.0 * unit(place.x) - 1.0, (TAU * unit(place.y)).sin_cos(), self.amplitude.as_dvec2());
        let across = (1.0 - height * height).sqrt();
        Orbiter {
            b: f64::from(self.radius) * DVec3::new(across * cosine, height, across * sine),
            k: 2.0 * turns_a_second(rates.x, rates.y, pace.x >> 16),
            a: amplitude.x + (amplitude.y - amplitude.x) * unit(pace.y),
            f: TAU * turns_a_second(rates.z, rates.w, pace.x & 0xffff),
        }
    }
}

impl Orbiter {
    /// Where it is from its emitter after `t` seconds.
    pub fn offset(&self, t: f64) -> DVec3 {
        let Self { b, k, a, f } = *self;
        let (sine, cosine) = (PI * k * t).sin_cos();
        DVec3::new(b.x * cosine - b.z * sine, b.y + a * (f * t).sin(), b.x * sine + b.z * cosine)
    }
}
