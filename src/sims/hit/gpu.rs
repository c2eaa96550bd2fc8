//! `hit` in WGSL.

use glam::Vec3;

use super::show::Wires;
use super::{HitParams, Pilot, Target};
use crate::gpu::Gpu;
use crate::sims::particles::Bursts;
use crate::sims::{Live, Parameter, Parameters, State, WorldModel};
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
    pub(super) players: Pool<u32>,
    /// Made when they are first drawn.
    pub(super) wires: Option<Wires>,
    pub(super) destroy: EntityKernel<Player>,
    pub(super) hits: Events<Vec3>,
    /// Absent until pictures are expected.
    pub(super) bursts: Option<Bursts>,
    /// The hits that have been drained.
    pub(super) destroyed: usize,
}

impl Hit {
    /// With `count` targets at random.
    pub fn scattered(gpu: &Gpu, seed: u64, params: HitParams, count: u32) -> Result<Self> {
        let mut hit = Self::empty(gpu, seed, params)?;
        let scatter = wgsl!("../../../shaders/sims/hit/scatter.wgsl");
        let scatter = hit.world.kernel(hit.targets, scatter).params().build()?;
        let target = Target { position: Vec3::ZERO, radius: -1.0 };
        hit.world.spawn_copies(hit.targets, target, count)?;
        hit.world.run_before_step(scatter, &hit.params.extent).map(|()| hit)
    }

    /// With these targets. The id of each is its place among them.
    pub fn with_targets(gpu: &Gpu, params: HitParams, targets: &[Target]) -> Result<Self> {
        let mut hit = Self::empty(gpu, 0, params)?;
        hit.world.spawn_batch(hit.targets, targets).map(|_| hit)
    }

    fn empty(gpu: &Gpu, seed: u64, params: HitParams) -> Result<Self> {
        let mut world = World::new(gpu, seed);
        let (targets, players) = (world.pool(Default::default())?, world.pool(Default::default())?);
        let (_, hits) = (world.spawn(players, 0)?, world.events(1024)?);
        let destroy = destroy_kernel(&mut world, targets, hits, None)?;
        let (pilot, wires, bursts, destroyed) = Default::default();
        Ok(Self { params, pilot, world, targets, players, wires, destroy, hits, bursts, destroyed })
    }

    /// Records one step into the caller's encoder.
    pub fn step(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.record_steps(encoder, 1)
    }

    /// Submits steps, and resolves when they have finished.
    pub async fn run(&mut self, steps: u64) -> Result<()> {
        let (world, step) = self.stepping()?;
        world.run(steps, step).await
    }
}

pub(super) fn destroy_kernel(
    world: &mut World,
    targets: Pool<Target>,
    hits: Events<Vec3>,
    bursts: Option<Bursts>,
) -> Result<EntityKernel<Player>> {
    let destroy = world.kernel(targets, wgsl!("../../../shaders/sims/hit/destroy.wgsl"));
    destroy.params().events("hits", hits).bursts("sparks", bursts).build()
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

impl WorldModel for Hit {
    fn stepping(&mut self) -> Result<(&mut World, impl FnMut(&mut Step) -> Result<()>)> {
        self.params.check()?;
        let player = |step| Player::at(step, &self.pilot, &self.params);
        let (destroy, bursts) = (self.destroy, self.bursts);
        Ok((&mut self.world, move |step: &mut Step| {
            step.run(destroy, &player(step.number()))?;
            bursts.map_or(Ok(()), |bursts| bursts.update(step))
        }))
    }

    fn entities_blocking(&mut self) -> Result<State> {
        let targets = self.world.read_blocking(self.targets)?;
        Ok(super::to_state(&self.params, targets.iter().map(|target| target.value)))
    }

    fn totals_blocking(&mut self) -> Result<Vec<(&'static str, f64)>> {
        Ok(vec![("count", self.world.status(self.targets)?.count.into())])
    }

    fn save_extras(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        self.pilot.save(checkpoint);
        self.world.status(self.targets).map(|it| checkpoint.put_number("count", it.count.into()))
    }

    fn restore_extras(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.pilot = Pilot::saved(checkpoint);
        Ok(())
    }
}
