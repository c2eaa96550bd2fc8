//! The resource that holds teem's world, and the systems that step it and hear from it.

use bevy::prelude::*;
use teem::entities::Event;
use teem::gpu::{Gpu, GpuType};
use teem::render::{Canvas, Look, Shape};
use teem::sims::particles::ParticleSystem;
use teem::world::{EntityKernel, Events, Step, World as TeemWorld, WorldScenery};

use crate::Wgsl;

type Stepper = Box<dyn FnMut(&mut Step, &World) -> teem::Result<()> + Send + Sync>;
type Drawer = Box<dyn FnMut(&mut TeemWorld, &mut Canvas, &World) -> teem::Result<()> + Send + Sync>;
type Messenger = Box<dyn Fn(&mut TeemWorld, &mut World) -> teem::Result<()> + Send + Sync>;
type Reloader = Box<dyn Fn(&mut TeemWorld, &Wgsl) -> teem::Result<()> + Send + Sync>;

/// teem's world on Bevy's device. It derefs to that, so a system spawns with `teem.spawn(pool, value)`.
#[derive(Resource, Deref, DerefMut)]
pub struct Teem {
    #[deref]
    pub(crate) world: TeemWorld,
    /// Holds each [`SceneryBody`](crate::SceneryBody), for kernels to search.
    pub scenery: WorldScenery,
    /// Holds the particles of each [`ParticleEmitter`](crate::ParticleEmitter).
    pub particles: ParticleSystem,
    /// How those are drawn.
    pub particle_look: Look<'static>,
    steppers: Vec<Stepper>,
    pub(crate) drawers: Vec<Drawer>,
    messengers: Vec<Messenger>,
    pub(crate) reloaders: Vec<(Handle<Wgsl>, Reloader)>,
    /// An error that comes in every frame is logged once.
    recent_errors: Vec<String>,
}

/// An event that a kernel has emitted.
#[derive(Message, Clone, Copy, Debug, Deref)]
pub struct KernelMessage<T: Send + Sync + 'static>(pub Event<T>);

impl Teem {
    pub(crate) fn new(gpu: &Gpu, seed: u64) -> teem::Result<Self> {
        let mut world = TeemWorld::new(gpu, seed);
        Ok(Self {
            scenery: world.scenery(),
            world,
            particles: ParticleSystem::new(gpu, seed, None)?,
            particle_look: Look { shape: Shape::Glow, ..default() },
            steppers: Vec::new(),
            drawers: Vec::new(),
            messengers: Vec::new(),
            reloaders: Vec::new(),
            recent_errors: Vec::new(),
        })
    }

    /// Adds builds and kernels to each step. `work` may read parameters from Bevy's world.
    pub fn on_step(
        &mut self,
        work: impl FnMut(&mut Step, &World) -> teem::Result<()> + Send + Sync + 'static,
    ) {
        self.steppers.push(Box::new(work));
    }

    /// Adds to what each [`TeemCamera`](crate::TeemCamera) draws.
    pub fn on_draw(
        &mut self,
        draw: impl FnMut(&mut TeemWorld, &mut Canvas, &World) -> teem::Result<()>
        + Send
        + Sync
        + 'static,
    ) {
        self.drawers.push(Box::new(draw));
    }

    /// Adds a queue whose events become messages. The app needs `add_message::<KernelMessage<T>>()`.
    pub fn messages<T: GpuType>(&mut self) -> teem::Result<Events<T>> {
        let events = self.world.events(1024)?;
        self.forward(events);
        Ok(events)
    }

    /// The same for a queue that there is already, such as one of contacts.
    pub fn forward<T: GpuType>(&mut self, events: Events<T>) {
        self.messengers.push(Box::new(move |world, ecs| {
            let Some(mut messages) = ecs.get_resource_mut::<Messages<KernelMessage<T>>>() else {
                let name = T::LAYOUT.name();
                return Err(teem::Error::Input(format!(
                    "the app needs add_message::<KernelMessage<{name}>>()"
                )));
            };
            messages.write_batch(world.drain(events)?.into_iter().map(KernelMessage));
            Ok(())
        }));
    }

    /// Compiles a kernel again whenever this asset is loaded or changes. If the new text is wrong,
    /// that is logged with its line, and the old kernel goes on.
    pub fn reload_from<P: 'static>(&mut self, kernel: EntityKernel<P>, asset: Handle<Wgsl>) {
        self.reloaders
            .push((asset, Box::new(move |world, wgsl| world.reload(kernel, wgsl.0.clone()))));
    }

    /// Records work between steps, such as [`Step::raycast`]. Keep its answer, and try to take it in later frames.
    pub fn ask<R>(&mut self, work: impl FnOnce(&mut Step) -> teem::Result<R>) -> teem::Result<R> {
        self.record(|teem, encoder| teem.world.edit(encoder, work))
    }

    /// The work is submitted when the frame is extracted, because until then the render thread may
    /// still be drawing the last one from the same buffers.
    pub(crate) fn record<R>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut teem::wgpu::CommandEncoder) -> R,
    ) -> R {
        let gpu = self.world.gpu().clone();
        let mut encoder = gpu.device().create_command_encoder(&default());
        let result = work(self, &mut encoder);
        gpu.defer(encoder);
        result
    }

    pub(crate) fn report(&mut self, outcome: teem::Result<()>) {
        let Err(error) = outcome.map_err(|error| error.to_string()) else { return };
        if !self.recent_errors.contains(&error) {
            error!("{error}");
            self.recent_errors.truncate(7);
            self.recent_errors.insert(0, error);
        }
    }
}

pub(crate) fn step(ecs: &mut World) {
    ecs.resource_scope(|ecs, mut teem: Mut<Teem>| {
        let outcome = teem.record(|Teem { world, steppers, .. }, encoder| {
            world.set_step_length(ecs.resource::<Time<Fixed>>().timestep().as_secs_f32())?;
            world.step(encoder, |step| steppers.iter_mut().try_for_each(|work| work(step, ecs)))
        });
        teem.report(outcome);
    });
}

pub(crate) fn write_messages(ecs: &mut World) {
    ecs.resource_scope(|ecs, mut teem: Mut<Teem>| {
        for index in 0..teem.messengers.len() {
            let Teem { world, messengers, .. } = &mut *teem;
            let outcome = messengers[index](world, ecs);
            teem.report(outcome);
        }
    });
}
