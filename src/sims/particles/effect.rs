//! What one `emit` asks for.

use std::ops::RangeInclusive;

use glam::{Quat, UVec4, Vec2, Vec3, Vec4};

use crate::error::ensure;
use crate::{Result, gpu_struct};

/// A time, in steps since a group began, that never comes.
pub(super) const NEVER: u32 = u32::MAX;
/// The most generations of particles, each born as the one before dies.
pub(super) const MOST_GENERATIONS: usize = 4;
const MOST_COLORS: usize = 8;
const LONGEST_LIFE: f32 = 86_400.0;

/// When particles are born.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Release {
    /// This many at once: at the `emit`, or at the death of each parent.
    Burst(u32),
    /// Steadily, until the group is stopped or returned. They need a `life`.
    PerSecond(f32),
}

/// Where particles start, around their emitter or their parent, and which way they fly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Volume {
    /// At the centre, flying any way.
    Point,
    /// Uniform inside a sphere of this radius, flying outwards.
    Sphere(f32),
    /// Uniform inside a box that reaches this far along each axis, flying any way.
    Box(Vec3),
    /// At the centre, flying within `angle` radians of `axis`.
    #[allow(missing_docs)]
    Cone { axis: Vec3, angle: f32 },
}

/// A kind of particle. Each draws its own number from each range.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    /// How many, and when.
    pub release: Release,
    /// Seconds, up to a day, or `None` for particles that stay until their group is returned.
    pub life: Option<RangeInclusive<f32>>,
    /// Where they start.
    pub volume: Volume,
    /// How fast they start.
    pub speed: RangeInclusive<f32>,
    /// How much of its parent's velocity one that is born of a death starts with.
    pub inheritance: f32,
    /// A steady acceleration.
    pub gravity: Vec3,
    /// Velocity falls by the factor e in 1/`drag` seconds.
    pub drag: f32,
    /// The size at birth and at death.
    pub size: [f32; 2],
    /// Up to 8 colours with alpha, of which each particle picks one. With none, it has its
    /// parent's, or white.
    pub palette: Vec<Vec4>,
    /// What its colour is multiplied by at its death, more and more through its life.
    pub tint_at_death: Vec4,
    /// For the system's own WGSL, as `settings(0u)` and `settings(1u)`.
    pub settings: [UVec4; 2],
    /// What each gives off as it dies, which must be a burst.
    pub on_death: Option<Box<Effect>>,
    /// The same seed gives the same particles. By default, each `emit` has its own.
    pub seed: Option<u32>,
}

impl Default for Effect {
    fn default() -> Self {
        Self {
            release: Release::Burst(500),
            life: None,
            volume: Volume::Point,
            speed: 0.0..=0.0,
            inheritance: 0.0,
            gravity: Vec3::ZERO,
            drag: 0.0,
            size: [0.01; 2],
            palette: Vec::new(),
            tint_at_death: Vec4::ONE,
            settings: [UVec4::ZERO; 2],
            on_death: None,
            seed: None,
        }
    }
}

gpu_struct! {
    /// One generation of an effect, as `update.wgsl` reads it.
    pub(super) struct Recipe {
        extent: Vec3,
        volume: u32,
        turn: Quat,
        gravity: Vec3,
        drag: f32,
        tint_at_death: Vec4,
        settings: [UVec4; 2],
        palette: [UVec4; MOST_COLORS / 4],
        speed: Vec2,
        size: Vec2,
        // The least life in steps, or NEVER, and how many lengths it can have.
        life: u32,
        lives: u32,
        colors: u32,
        inheritance: f32,
    }
}

impl Effect {
    /// A burst of sparks of a colour, which cool as they slow down. They fly half the square root of their number.
    pub fn explosion(sparks: u32, color: Vec3) -> Self {
        Self {
            release: Release::Burst(sparks),
            life: Some(0.3..=0.9),
            speed: 1.0..=1.8 * (sparks as f32).sqrt(),
            drag: 3.5,
            size: [0.3, 0.06],
            palette: [0.0, 0.0, 0.3, 0.8]
                .map(|white| color.lerp(Vec3::ONE, white).extend(1.0))
                .into(),
            tint_at_death: Vec4::new(1.0, 0.35, 0.15, 0.4),
            ..Default::default()
        }
    }

    /// This effect, then what it gives off, and so on.
    pub(super) fn generations(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |effect| effect.on_death.as_deref())
    }

    /// The shortest and the longest life, in steps.
    pub(super) fn life_in_steps(&self) -> Option<[u32; 2]> {
        self.life.as_ref().map(|life| {
            [life.start(), life.end()].map(|seconds| (seconds * 60.0).round().max(1.0) as u32)
        })
    }

    pub(super) fn recipe(&self) -> Result<Recipe> {
        let Self { gravity, drag, tint_at_death, settings, inheritance, .. } = *self;
        if let Some(life) = &self.life {
            ensure!(
                *life.start() > 0.0 && !life.is_empty() && *life.end() <= LONGEST_LIFE,
                "a life must be a range above 0 and up to {LONGEST_LIFE} seconds, not {life:?}"
            );
        }
        ensure!(
            self.life.is_some() || self.on_death.is_none(),
            "particles need a life to give off others as they die"
        );
        ensure!(
            self.palette.len() <= MOST_COLORS,
            "a palette has up to {MOST_COLORS} colours, not {}",
            self.palette.len()
        );
        ensure!(
            drag >= 0.0 && self.size.iter().all(|&size| size >= 0.0),
            "drag and sizes cannot be negative or NaN"
        );

        let (volume, extent, turn) = match self.volume {
            Volume::Point => (0, Vec3::ZERO, Quat::IDENTITY),
            Volume::Sphere(radius) => (1, Vec3::splat(radius), Quat::IDENTITY),
            Volume::Box(extent) => (2, extent, Quat::IDENTITY),
            Volume::Cone { axis, angle } => {
                ensure!(
                    axis.try_normalize().is_some(),
                    "a cone's axis must have a direction, not {axis}"
                );
                (
                    3,
                    Vec3::splat(angle.min(std::f32::consts::PI).cos()),
                    Quat::from_rotation_arc(Vec3::Y, axis.normalize()),
                )
            }
        };
        let (speed, size) =
            (Vec2::new(*self.speed.start(), *self.speed.end()), Vec2::from(self.size));
        let numbers =
            [extent.extend(drag), gravity.extend(inheritance), tint_at_death, (speed, size).into()];
        ensure!(
            numbers.iter().chain(&self.palette).all(|numbers| numbers.is_finite()),
            "an effect's numbers must be finite"
        );

        let mut palette = [UVec4::ZERO; MOST_COLORS / 4];
        for (index, color) in self.palette.iter().enumerate() {
            palette[index / 4][index % 4] =
                u32::from_le_bytes(color.to_array().map(|channel| (channel * 255.0).round() as u8));
        }
        let [life, longest] = self.life_in_steps().unwrap_or([NEVER; 2]);
        let (lives, colors) = (longest - life + 1, self.palette.len() as u32);
        Ok(Recipe {
            extent,
            volume,
            turn,
            gravity,
            drag,
            tint_at_death,
            settings,
            palette,
            speed,
            size,
            life,
            lives,
            colors,
            inheritance,
        })
    }
}
