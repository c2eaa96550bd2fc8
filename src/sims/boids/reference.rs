//! The flock on the CPU.

use std::f32::consts::PI;

use glam::Vec3;
use rayon::prelude::*;

use super::{Boid, BoidsParams};
use crate::Result;
use crate::entities::{Random, Spawned};
use crate::sims::{Parameters, Simulation, State};
use crate::spatial::Plan;
use crate::spatial::reference::{CellGrid, resolve};

const DT: f32 = 1.0 / 60.0;
const TINY: f32 = f32::MIN_POSITIVE * 64.0;
/// Candidates tested at once. It is fixed, so that every CPU adds them up in the same order.
const LANES: usize = 8;
const BOIDS_PER_TASK: usize = 1024;

/// A flock on the CPU.
pub struct Flock {
    /// The rules.
    pub params: BoidsParams,
    plan: Plan,
    steps: u64,
    /// In the order of the last step's cells, each with its place in the first order.
    boids: Vec<(Boid, u32)>,
    spare: Vec<(Boid, u32)>,
    columns: Columns,
}

/// x, y, z, vx, vy and vz by slot, with a vector's worth of padding.
type Columns = [Vec<f32>; 6];

/// The flock that the GPU starts with, but for the rounding of sines.
pub(super) fn scatter(seed: u64, params: &BoidsParams, count: u32) -> Vec<Boid> {
    let (random, handles) = (Random::new(seed, 0, 0), Spawned::first(seed, 0, count));
    let boid = |index| {
        let [x, y, z, height, turn] =
            [0, 1, 2, 3, 4].map(|stream| random.float(handles.get(index).key, stream) * 2.0 - 1.0);
        let (across, (sin, cos)) = ((1.0 - height * height).sqrt(), (turn * PI).sin_cos());
        Boid {
            position: Vec3::new(x, y, z) * (0.8 * params.half_box(count)),
            velocity: 3.0 * Vec3::new(across * cos, height, across * sin),
        }
    };
    (0..count).into_par_iter().map(boid).collect()
}

impl Flock {
    /// A flock of these boids.
    pub fn new(boids: &[Boid], params: BoidsParams, plan: Plan) -> Result<Self> {
        params.check()?;
        let boids: Vec<_> = boids.iter().copied().zip(0..).collect();
        let columns = std::array::from_fn(|_| vec![0.0; boids.len() + LANES]);
        Ok(Self { params, plan: resolve(plan)?, steps: 0, spare: boids.clone(), boids, columns })
    }

    /// The flock, in the order that it was given.
    pub fn boids(&self) -> Vec<Boid> {
        let mut boids = self.boids.clone();
        boids.par_sort_unstable_by_key(|&(_, id)| id);
        boids.into_iter().map(|(boid, _)| boid).collect()
    }

    /// One step.
    pub fn step(&mut self) {
        let radius =
            if self.plan == Plan::Direct { f64::INFINITY } else { self.params.radius.into() };
        let grid = CellGrid::new(
            self.boids.len(),
            |index| self.boids[index].0.position.as_dvec3(),
            radius,
            3,
        );

        let [x, y, z, vx, vy, vz] = &mut self.columns;
        (grid.order(), &mut self.spare, x, y, z, vx, vy, vz)
            .into_par_iter()
            .with_min_len(BOIDS_PER_TASK)
            .for_each(|(&index, sorted, x, y, z, vx, vy, vz)| {
                *sorted = self.boids[index as usize];
                ([*x, *y, *z], [*vx, *vy, *vz]) =
                    (sorted.0.position.into(), sorted.0.velocity.into());
            });
        std::mem::swap(&mut self.boids, &mut self.spare);

        let half_box = self.params.half_box(self.boids.len() as u32);
        self.boids
            .par_chunks_mut(BOIDS_PER_TASK)
            .for_each(|boids| fly(boids, &grid, &self.columns, &self.params, half_box));
        self.steps += 1;
    }
}

#[multiversion::multiversion(targets("x86_64+avx2", "aarch64+neon"))]
fn fly(
    boids: &mut [(Boid, u32)],
    grid: &CellGrid,
    columns: &Columns,
    params: &BoidsParams,
    half_box: f32,
) {
    let cos_angle = params.cos_angle();
    for (boid, _) in boids {
        let mut acceleration = steering(boid, grid, columns, params, cos_angle);
        acceleration += params.vortex * vortex(boid.position, half_box);
        let inwards = Vec3::select(boid.position.cmpge(Vec3::ZERO), Vec3::NEG_ONE, Vec3::ONE);
        acceleration +=
            inwards * params.wall / (half_box - boid.position.abs()).max(Vec3::splat(0.001));
        if boid.position.abs().max_element() > half_box {
            acceleration = -200.0 * boid.position.normalize();
        }
        let wanted = boid.velocity + acceleration * DT;
        let heading = [wanted, boid.velocity]
            .into_iter()
            .find(|way| way.length_squared() > TINY)
            .unwrap_or(Vec3::X);
        boid.velocity =
            heading.normalize() * wanted.length().max(params.min_speed).min(params.max_speed);
        boid.position += boid.velocity * DT;
    }
}

/// The mean pull of the neighbours that `me` sees. The loop over lanes compiles to vector code.
#[inline(always)]
fn steering(
    me: &Boid,
    grid: &CellGrid,
    columns: &Columns,
    params: &BoidsParams,
    cos_angle: f32,
) -> Vec3 {
    let Boid { position: p, velocity: v } = *me;
    let (reach, edge_of_sight) = (params.radius * params.radius, cos_angle * v.length());
    let mut sums = [[0.0f32; LANES]; 4];
    grid.for_each_span(
        p.as_dvec3(),
        #[inline(always)]
        |span| {
            for first in span.clone().step_by(LANES) {
                let lanes = |column: usize| &columns[column][first..first + LANES];
                let (x, y, z, vx, vy, vz) =
                    (lanes(0), lanes(1), lanes(2), lanes(3), lanes(4), lanes(5));
                let candidates = (span.end - first) as i32;
                for lane in 0..LANES {
                    let (dx, dy, dz) = (x[lane] - p.x, y[lane] - p.y, z[lane] - p.z);
                    let squared = dx * dx + dy * dy + dz * dz;
                    let closeness = 1.0 / squared.sqrt();
                    let is_ahead = (dx * v.x + dy * v.y + dz * v.z) * closeness > edge_of_sight;
                    let is_seen = ((lane as i32) < candidates)
                        & (squared < reach)
                        & (squared > TINY)
                        & is_ahead;
                    let if_seen = |value: f32| if is_seen { value } else { 0.0 };
                    let pull = params.cohesion - params.separation * closeness;
                    sums[0][lane] += if_seen(params.alignment * (vx[lane] - v.x) + pull * dx);
                    sums[1][lane] += if_seen(params.alignment * (vy[lane] - v.y) + pull * dy);
                    sums[2][lane] += if_seen(params.alignment * (vz[lane] - v.z) + pull * dz);
                    sums[3][lane] += if_seen(1.0);
                }
            }
        },
    );
    let [x, y, z, seen] = sums.map(|lanes| lanes.iter().sum::<f32>());
    Vec3::new(x, y, z) / seen.max(1.0)
}

#[inline(always)]
fn vortex(p: Vec3, half_box: f32) -> Vec3 {
    let from_axis = (p.x * p.x + p.z * p.z).sqrt();
    let q = from_axis / half_box;
    let swirl =
        if from_axis > 0.1 { 0.05 * (1.0 - (0.625 * PI * q).cos()) / from_axis } else { 0.0 };
    Vec3::new(-p.z * swirl, (0.6 - 0.4 * q) * (0.8 * PI * q).cos(), p.x * swirl)
}

impl Simulation for Flock {
    fn run_blocking(&mut self, steps: u64) -> Result<()> {
        self.params.check()?;
        // One hand-over to the thread pool, rather than several a step.
        rayon::scope(|_| (0..steps).for_each(|_| self.step()));
        Ok(())
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn state_blocking(&mut self) -> Result<State> {
        Ok(super::to_state(&self.boids()))
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.params.set(key, value)
    }

    fn plan(&self) -> Option<Plan> {
        Some(self.plan)
    }
}
