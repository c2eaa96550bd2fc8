//! The flock in WGSL.

use std::ops::Range;

use glam::Vec3;

use super::{Boid, BoidsParams};
use crate::entities::PoolDesc;
use crate::gpu::Gpu;
use crate::render::Mesh;
use crate::sims::{Live, Parameter, Parameters, State, WorldModel};
use crate::spatial::{Axis, GridDesc, Plan};
use crate::world::{Checkpoint, EntityKernel, Pool, PoolGrid, Step, World};
use crate::{Result, gpu_struct, wgsl};

gpu_struct! {
    struct Rules {
        alignment: f32,
        cohesion: f32,
        separation: f32,
        cos_angle: f32,
        half_box: f32,
        vortex: f32,
        wall: f32,
        min_speed: f32,
        max_speed: f32,
    }

    struct Scatter { first_id: u32, end_id: u32, half_box: f32 }
}

const NOWHERE: [Vec3; 2] = [Vec3::MAX, Vec3::MIN];

/// A flock on the GPU. Its parameters, its plan and its size can change between any two steps.
pub struct Boids {
    /// The rules.
    pub params: BoidsParams,
    /// How neighbours are searched.
    pub plan: Plan,
    /// The world that holds the flock.
    pub world: World,
    /// The boids.
    pub pool: Pool<Boid>,
    pub(super) near: PoolGrid<Boid>,
    /// What a boid is drawn as, once one has been.
    pub(super) dart: Option<Mesh>,
    scatter: EntityKernel<Scatter>,
    fly: EntityKernel<Rules>,
    /// The ids of the flock, oldest first.
    ids: Vec<Range<u32>>,
    /// The box around the boids that were added as they are.
    added: [Vec3; 2],
}

impl Boids {
    /// An empty flock.
    pub fn new(gpu: &Gpu, seed: u64, params: BoidsParams, plan: Plan) -> Result<Self> {
        params.check()?;
        let mut world = World::new(gpu, seed);
        let pool = world.pool::<Boid>(PoolDesc { capacity: 0, ..Default::default() })?;
        let near = world.grid(pool, "position", grid_desc(&params, plan, 0, NOWHERE))?;
        let scatter = world
            .kernel(pool, wgsl!("../../../shaders/sims/boids/scatter.wgsl"))
            .params()
            .build()?;
        let fly = world
            .kernel(pool, wgsl!("../../../shaders/sims/boids/fly.wgsl"))
            .params()
            .interact("near", near)
            .build()?;
        Ok(Self {
            params,
            plan,
            world,
            pool,
            near,
            scatter,
            fly,
            ids: Vec::new(),
            dart: None,
            added: NOWHERE,
        })
    }

    /// How many boids there are.
    pub fn count(&self) -> u32 {
        self.ids.iter().map(|ids| ids.len() as u32).sum()
    }

    /// Adds these boids.
    pub fn add(&mut self, boids: &[Boid]) -> Result<()> {
        self.ids.push(self.world.spawn_batch(self.pool, boids)?.ids());
        self.added = boids.iter().fold(self.added, |[low, high], boid| {
            [low.min(boid.position), high.max(boid.position)]
        });
        Ok(())
    }

    /// Adds boids at random, or takes away the newest, until there are `count`.
    pub fn set_count(&mut self, count: u32) -> Result<()> {
        if let Some(more @ 1..) = count.checked_sub(self.count()) {
            let ids = self
                .world
                .spawn_copies(self.pool, Boid { position: Vec3::ZERO, velocity: Vec3::X }, more)?
                .ids();
            self.ids.push(ids.clone());
            let half_box = self.params.half_box(count);
            self.world.run_before_step(
                self.scatter,
                &Scatter { first_id: ids.start, end_id: ids.end, half_box },
            )?;
        }
        while let Some(extra @ 1..) = self.count().checked_sub(count) {
            let Some(newest) = self.ids.pop() else { break };
            let cut = newest.end - extra.min(newest.len() as u32);
            self.world.despawn_ids(self.pool, cut..newest.end)?;
            self.ids.extend((cut > newest.start).then_some(newest.start..cut));
        }
        Ok(())
    }

    /// Records one step into the caller's encoder.
    pub fn step(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.record_steps(encoder, 1)
    }

    /// Submits steps, and resolves when they have finished.
    pub async fn run(&mut self, steps: u64) -> Result<()> {
        let step = self.stepper()?;
        self.world.run(steps, step).await
    }

    /// Resolves to the flock, oldest first.
    pub async fn read(&mut self) -> Result<Vec<Boid>> {
        Ok(self.world.read(self.pool).await?.iter().map(|entity| entity.value).collect())
    }

    /// The blocking twin of [`Boids::read`].
    pub fn read_blocking(&mut self) -> Result<Vec<Boid>> {
        pollster::block_on(self.read())
    }

    /// What records a step under the present parameters.
    pub fn stepper(&mut self) -> Result<impl FnMut(&mut Step) -> Result<()> + use<>> {
        self.params.check()?;
        self.world
            .set_grid(self.near, grid_desc(&self.params, self.plan, self.count(), self.added))?;
        let BoidsParams {
            alignment, cohesion, separation, vortex, wall, min_speed, max_speed, ..
        } = self.params;
        let (cos_angle, half_box) = (self.params.cos_angle(), self.params.half_box(self.count()));
        let rules = Rules {
            alignment,
            cohesion,
            separation,
            cos_angle,
            half_box,
            vortex,
            wall,
            min_speed,
            max_speed,
        };
        let (near, fly) = (self.near, self.fly);
        Ok(move |step: &mut Step| {
            step.build(near)?;
            step.run(fly, &rules)
        })
    }
}

fn grid_desc(params: &BoidsParams, plan: Plan, count: u32, [low, high]: [Vec3; 2]) -> GridDesc {
    let BoidsParams { radius, cell_width, merge, skin, .. } = *params;
    let half = f64::from(params.half_box(count));
    // Boids outside the bounds share the outermost cells. Bounds this wide are hashed instead.
    let axis = |k: usize| match f64::from(high[k].max(-low[k])) > 1.5 * half {
        true => {
            let (middle, wide) = (f64::from(low[k].midpoint(high[k])), 1e6 * f64::from(radius));
            Axis::Bounded { min: middle - wide, max: middle + wide }
        }
        false => Axis::Bounded { min: -half, max: half },
    };
    GridDesc {
        radius,
        axes: [0, 1, 2].map(axis),
        unit_cell: None,
        cell_width,
        plan,
        skin: skin * radius,
        merge,
    }
}

impl Live for Boids {
    fn steps(&self) -> u64 {
        self.world.steps()
    }

    fn parameters(&self) -> Vec<Parameter> {
        self.params.list()
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.params.set(key, value)
    }

    fn plan(&self) -> Option<Plan> {
        self.world.plan(self.near).ok()
    }
}

impl WorldModel for Boids {
    fn stepping(&mut self) -> Result<(&mut World, impl FnMut(&mut Step) -> Result<()>)> {
        self.stepper().map(|step| (&mut self.world, step))
    }

    fn entities_blocking(&mut self) -> Result<State> {
        Ok(super::to_state(&self.read_blocking()?))
    }

    fn totals_blocking(&mut self) -> Result<Vec<(&'static str, f64)>> {
        let flight =
            "fn summand(v: vec3f) -> vec4f { return vec4(v / max(length(v), 1e-30), length(v)); }";
        let velocities = self.world.column(self.pool, "velocity")?;
        let sums = crate::sims::sums::of(self.world.gpu(), &velocities, flight)?;
        Ok(super::measures(self.count() as usize, sums.as_dvec4()))
    }

    fn save_extras(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        checkpoint.put_number("count", self.count().into());
        checkpoint.put("boids.added", &[self.added]);
        Ok(())
    }

    fn restore_extras(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let mut ids: Vec<_> =
            checkpoint.pool::<Boid>(0)?.entities.iter().map(|boid| boid.handle.id).collect();
        ids.sort_unstable();
        self.ids =
            ids.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len() as u32).collect();
        self.added = checkpoint.value("boids.added").unwrap_or(NOWHERE);
        Ok(())
    }
}
