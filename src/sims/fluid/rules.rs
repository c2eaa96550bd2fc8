//! What both back ends of `fluid` share: its particles, its parameters and what follows from those.

use glam::{UVec3, Vec3};

use crate::error::{Short, ensure};
use crate::{Result, gpu_struct, parameters};

/// How many spacings sound may cross in a substep. The method is stable up to about 1.25.
const COURANT_NUMBER: f32 = 1.056;
/// In metres a second. It keeps water 2 m deep within 1% of its volume.
const SOUND_FOR_2_METRES: f32 = 38.0;
pub(super) const SUBSTEPS_PER_BUILD: u32 = 6;
/// The usual tank, in widths of its column.
const TANK_IN_COLUMNS: Vec3 = Vec3::new(5.0, 3.0, 2.0);

gpu_struct! {
    /// A particle of water.
    #[derive(Default)]
    pub struct Droplet {
        /// Where it is, in metres.
        pub position: Vec3,
        /// By what fraction its density is above that of water at rest.
        pub compression: f32,
        /// In metres a second.
        pub velocity: Vec3,
        /// Where it should be half way to the next build. Neighbours are found there.
        pub midway: Vec3,
    }

    /// A paddle along a line, which drags the water near it.
    #[derive(Default)]
    pub struct Stir {
        /// A point of the line.
        pub origin: Vec3,
        /// How far it reaches, or 0 if nothing stirs.
        pub radius: f32,
        /// A unit vector along the line.
        pub direction: Vec3,
        /// The velocity that it gives.
        pub velocity: Vec3,
    }

    pub(super) struct Substep { pub stir: Stir, pub tank: Vec3, pub spacing: f32, pub dt: f32, pub sound: f32, pub drag: f32, pub lead: f32 }

    pub(super) struct Column { pub sides: UVec3, pub spacing: f32, pub first_id: u32 }
}

parameters! {
    /// The settings of `fluid`.
    pub struct FluidParams {
        /// The distance between particles at rest, in metres.
        spacing: f32 = 0.05, 1e-3..=10.0;
        /// The far corner of the tank, which otherwise suits the count.
        tank: Option<Vec3> = None, 1e-3..=1e4;
        /// The deepest water that keeps its volume within 1%. Substeps grow with its square root.
        depth: f32 = 2.0, 0.1..=100.0;
        /// How much neighbours resist closing and parting, in spacings times the speed of sound.
        viscosity: f32 = 0.1, 0.0..=0.5;
    }
}

impl Droplet {
    /// One that is to move under these settings.
    pub fn new(position: Vec3, velocity: Vec3, params: &FluidParams) -> Self {
        Self { position, compression: 0.0, velocity, midway: position + velocity * params.lead() }
    }
}

impl FluidParams {
    /// How many a step has. Each finds the densities and then moves the particles.
    pub fn substeps(&self) -> u32 {
        let sound = SOUND_FOR_2_METRES * (self.depth / 2.0).sqrt();
        (sound / (60.0 * COURANT_NUMBER * self.spacing)).ceil().max(2.0) as u32
    }

    fn dt(&self) -> f32 {
        1.0 / (60 * self.substeps()) as f32
    }

    /// Half the time from one build to the next.
    fn lead(&self) -> f32 {
        self.dt() * self.substeps().min(SUBSTEPS_PER_BUILD) as f32 / 2.0
    }

    /// The far corner of the tank, for `count` particles.
    pub fn tank_for(&self, count: u32) -> Vec3 {
        let width = (f64::from(count) / 4.0).cbrt().ceil().max(1.0) as f32;
        self.tank.unwrap_or(TANK_IN_COLUMNS * width * self.spacing).max(Vec3::splat(self.spacing))
    }

    pub(super) fn substep(&self, count: u32, stir: Stir) -> Substep {
        let (spacing, dt) = (self.spacing, self.dt());
        let (tank, sound) = (self.tank_for(count), COURANT_NUMBER * spacing / dt);
        Substep { stir, tank, spacing, dt, sound, drag: self.viscosity / sound, lead: self.lead() }
    }

    /// The particles that fit along each side of a tank.
    fn room(&self, tank: Vec3) -> UVec3 {
        (tank / self.spacing + 1e-3).as_uvec3().max(UVec3::ONE)
    }

    /// Those of a column that suits a tank which has been set.
    pub(super) fn usual_count(&self) -> Option<u64> {
        let room = self.room(self.tank?).as_u64vec3();
        let width = (room.x / 5).min(room.y / 3).max(1);
        Some(width * (2 * width).min(room.y) * room.z)
    }

    /// From the front of the tank to its back, and twice as high as it is wide if there is room.
    pub(super) fn column(&self, count: u32, first_id: u32) -> Column {
        let room = self.room(self.tank_for(count));
        let section = count.div_ceil(room.z).max(1);
        let width = ((f64::from(section) / 2.0).sqrt().ceil() as u32)
            .min(room.x)
            .max(section.div_ceil(room.y));
        Column {
            sides: UVec3::new(width, section.div_ceil(width), room.z),
            spacing: self.spacing,
            first_id,
        }
    }

    pub(super) fn check_column(&self, count: u32) -> Result<()> {
        let tank = self.tank_for(count);
        ensure!(
            self.column(count, 0).sides.x <= self.room(tank).x,
            "a tank of {} holds {} particles at a spacing of {}, not {count}",
            Short(tank),
            self.room(tank).as_u64vec3().element_product(),
            Short(self.spacing)
        );
        Ok(())
    }
}
