//! `hit` in WGSL.

use glam::Vec3;

use super::show::Wires;
use super::{HitParams, Pilot, Target};
use crate::entities::PoolDesc;
use crate::gpu::{Gpu, Receipts, Recorder};
use crate::sims::particles::Bursts;
use crate::sims::{Live, ModelEvent, Parameter, Parameters, Show, Simulation, State};
use crate::world::{Checkpoint, EntityKernel, Events, Pool, Step, World};
use crate::{Result, gpu_struct, wgsl};

gpu_struct! {
    /// `target_radius` is that of targets that have none of their own.
    pub(super) struct Player { position: Vec3, radius: f32, offset: Vec3, target_radius: f32 }
}

impl Player {
    pub(super) fn at(step: u64, pilot: &Pilot, params: &HitParams) -> Self {
        let HitParams { player_radius, offset, radius, .. } = *params;
        Self {
            position: pilot.position(params, step),
            radius: player_radius,
            offset,
            target_radius: radius,
        }
    }
}

/// `hit` on the GPU.
pub struct Hit {
    /// The rules.
    pub params: HitParams,
    /// Who moves the player.
    pub pilot: Pilot,
    /// The world that holds it all.
    pub world: World,
    /// The targets that are left.
    pub targets: Pool<Target>,
    /// The kernel that has yet to give the targets their places.
    scatter: Option<EntityKernel<f32>>,
    /// The same, until it is known that its encoder was not dropped.
    scattered: Receipts<EntityKernel<f32>>,
    pub(super) players: Pool<u32>,
    /// Made when they are first drawn.
    pub(super) wires: Option<Wires>,
    destroy: EntityKernel<Player>,
    hits: Events<Vec3>,
    pub(super) bursts: Bursts,
    /// The hits that have been drained.
    pub(super) destroyed: usize,
}

impl Hit {
    /// With `count` targets at random.
    pub fn scattered(gpu: &Gpu, seed: u64, params: HitParams, count: u32) -> Result<Self> {
        let mut hit = Self::empty(gpu, seed, params)?;
        hit.world.spawn_copies(
            hit.targets,
            Target { position: Vec3::ZERO, radius: -1.0 },
            count,
        )?;
        Ok(hit)
    }

    /// With these targets. The id of each is its place among them.
    pub fn with_targets(gpu: &Gpu, params: HitParams, targets: &[Target]) -> Result<Self> {
        let mut hit = Self { scatter: None, ..Self::empty(gpu, 0, params)? };
        hit.world.spawn_batch(hit.targets, targets)?;
        Ok(hit)
    }

    fn empty(gpu: &Gpu, seed: u64, params: HitParams) -> Result<Self> {
        let mut world = World::new(gpu, seed);
        let (targets, players) =
            (world.pool::<Target>(PoolDesc::default())?, world.pool::<u32>(PoolDesc::default())?);
        world.spawn(players, 0)?;
        let hits = world.events(1024)?;

        let scatter = Some(
            world
                .kernel(targets, wgsl!("../../../shaders/sims/hit/scatter.wgsl"))
                .params()
                .build()?,
        );
        let destroy = world.kernel(targets, wgsl!("../../../shaders/sims/hit/destroy.wgsl"));
        let destroy = destroy.params().events("hits", hits).build()?;
        let pilot = Pilot::default();
        Ok(Self {
            params,
            pilot,
            world,
            targets,
            scatter,
            scattered: Receipts::default(),
            players,
            wires: None,
            destroy,
            hits,
            bursts: Bursts::default(),
            destroyed: 0,
        })
    }

    /// Records one step into the caller's encoder.
    pub fn step(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.place_targets(encoder)?;
        let step = self.stepper()?;
        self.world.step(encoder, step)
    }

    /// Submits steps, and resolves when they have finished.
    pub async fn run(&mut self, steps: u64) -> Result<()> {
        if self.unrun_scatter().is_some() {
            self.world.gpu().clone().run(|recorder| self.place_targets(recorder.encoder())).await?;
        }
        let step = self.stepper()?;
        self.world.run(steps, step).await
    }

    fn unrun_scatter(&mut self) -> Option<EntityKernel<f32>> {
        self.scatter = self.scatter.or(self.scattered.take_dropped().latest.pop());
        self.scatter
    }

    pub(super) fn place_targets(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let Some(scatter) = self.unrun_scatter() else { return Ok(()) };
        self.scattered.issue(&mut Recorder::new(self.world.gpu(), encoder), scatter);
        self.scatter = None;
        self.world.edit(encoder, |step| step.run(scatter, &self.params.extent))
    }

    pub(super) fn stepper(&self) -> Result<impl FnMut(&mut Step) -> Result<()> + use<>> {
        self.params.check()?;
        let (pilot, destroy, params) = (self.pilot, self.destroy, self.params.clone());
        Ok(move |step: &mut Step| step.run(destroy, &Player::at(step.number(), &pilot, &params)))
    }
}

impl Live for Hit {
    fn steps(&self) -> u64 {
        self.world.steps()
    }

    fn parameters(&self) -> Vec<Parameter> {
        self.params.list()
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.params.set(key, value)
    }
}

impl Simulation for Hit {
    fn run_blocking(&mut self, steps: u64) -> Result<()> {
        pollster::block_on(self.run(steps))
    }

    fn state_blocking(&mut self) -> Result<State> {
        self.run_blocking(0)?;
        Ok(super::to_state(
            &self.params,
            self.world.read_blocking(self.targets)?.iter().map(|target| target.value),
        ))
    }

    fn drain(&mut self) -> Result<Vec<ModelEvent>> {
        let mut hits = self.world.drain(self.hits)?;
        hits.sort_by_key(|hit| (hit.step, hit.source.id));
        self.destroyed += hits.len();
        hits.iter().for_each(|hit| self.bursts.note(hit.step, hit.value, 60, super::show::SPARKS));
        Ok(hits.iter().map(|hit| super::hit_event(hit.step, hit.source.id, hit.value)).collect())
    }

    fn show(&mut self) -> Option<&mut dyn Show> {
        Some(self)
    }

    fn measures_blocking(&mut self) -> Result<Vec<(&'static str, f64)>> {
        self.run_blocking(0)?;
        Ok(vec![("count", self.world.status(self.targets)?.count.into())])
    }

    fn save_blocking(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        self.run_blocking(0)?;
        checkpoint.put_number("count", self.world.status(self.targets)?.count.into());
        self.pilot.save(checkpoint);
        self.world.save_blocking(checkpoint)
    }

    fn restore_blocking(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        (self.scatter, self.scattered, self.pilot) =
            (None, Receipts::default(), Pilot::saved(checkpoint));
        self.world.restore_blocking(checkpoint)
    }
}
