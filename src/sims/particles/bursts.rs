//! Effects that kernels start. Their particles are a pool of the kernels' own world.

use glam::Vec3;

use super::effect::{NEVER, Recipe};
use super::{Effect, Release};
use crate::entities::{Overflow, PoolDesc};
use crate::error::ensure;
use crate::gpu::{Bindings, Buffer, Shader, library};
use crate::render::{Canvas, Instances, Look};
use crate::spatial::Collider;
use crate::world::{EntityKernel, KernelBuilder, Pool, Step, World};
use crate::{Error, Result, gpu_struct, wgsl};

/// One invocation spawns a whole burst.
const LARGEST_BURST: u32 = 10_000;

gpu_struct! {
    /// A particle of a burst, or a burst that has yet to go off.
    pub struct Spark {
        /// Where it is.
        pub position: Vec3,
        /// How large to draw it, which is 0 until it flies.
        pub size: f32,
        /// How far it flies in a second.
        pub velocity: Vec3,
        /// Its colour now: red, green, blue and alpha, from the lowest byte up.
        pub color: u32,
        /// Its colour at birth.
        pub first_color: u32,
        /// The seconds that it has flown.
        pub age: f32,
        /// Those that it will have flown when it dies: 0 before it flies, and −1 for a whole burst.
        pub life: f32,
        /// The number of its effect. What the effects give off is numbered after them.
        pub effect: u32,
    }

    /// An effect, how many particles it has, and the number of what each gives off.
    struct Generation { recipe: Recipe, count: u32, next: u32 }
}

/// Effects that the kernels of one world can start, with no trip through the host.
#[derive(Clone, Copy, Debug)]
pub struct Bursts {
    /// Their particles.
    pub sparks: Pool<Spark>,
    update: EntityKernel,
}

impl Bursts {
    /// A pool that keeps up to 65,536 particles and refuses any more, so that effects never crowd out the game.
    pub const MODEST: PoolDesc = PoolDesc { capacity: 1 << 16, overflow: Overflow::Refuse };

    /// Adds a pool for these effects, which kernels know by their places. Each must be a burst with a life.
    pub fn new(world: &mut World, effects: &[Effect], desc: PoolDesc) -> Result<Self> {
        let (mut all, mut generations) = (Vec::from_iter(effects), Vec::new());
        while let Some(&effect) = all.get(generations.len()) {
            let Release::Burst(count @ ..=LARGEST_BURST) = effect.release else {
                let why = format!(
                    "an effect from a kernel is a burst of up to {LARGEST_BURST}, not {:?}",
                    effect.release
                );
                return Err(Error::Input(why));
            };
            ensure!(effect.life.is_some(), "an effect from a kernel needs a life");
            let next = if effect.on_death.is_some() { all.len() as u32 } else { NEVER };
            all.extend(effect.on_death.as_deref());
            generations.push(Generation { recipe: effect.recipe()?, count, next });
        }
        let generations = Buffer::from_slice(world.gpu(), "effects", &generations)?;
        let library = (Collider::wgsl().declare::<Generation>().alias("Particle", "Spark"))
            .constant("EFFECTS", effects.len() as u32)
            .source(wgsl!("../../../shaders/sims/turns.wgsl"))
            .source(wgsl!("../../../shaders/sims/particles/life.wgsl"));
        let sparks = world.pool_of_effects(desc)?;
        let update = world.kernel(sparks, wgsl!("../../../shaders/sims/particles/sparks.wgsl"));
        let update =
            update.import(library).bind(&Bindings::new().buffer("generations", &generations));
        Ok(Self { sparks, update: update.build()? })
    }

    /// Moves the particles on by the step's length. Call it once in each step.
    pub fn update(&self, step: &mut Step) -> Result<()> {
        step.run(self.update, &())
    }

    /// Draws them. A particle's size and colour are its own.
    pub fn draw(&self, world: &World, canvas: &mut Canvas, look: &Look) -> Result<()> {
        let sparks = Instances::of_pool(world, self.sparks, "position")?.velocity("velocity")?;
        canvas.draw(&sparks.size("size")?.color("color")?.unpickable(), look)
    }
}

impl<P> KernelBuilder<'_, P> {
    /// Lets the kernel call `{name}_burst(effect: u32, position: vec3f, velocity: vec3f)`. The
    /// particles keep as much of the velocity as the effect's `inheritance` says. With `None`, as
    /// for a run that nobody sees, the call does nothing.
    pub fn bursts(self, name: &str, bursts: impl Into<Option<Bursts>>) -> Self {
        let (kernel, source) = match bursts.into() {
            Some(bursts) => (self.pool(name, bursts.sparks), library!("sims/particles/burst.wgsl")),
            None => (self, library!("sims/particles/no_burst.wgsl")),
        };
        kernel.import(Shader::new("bursts").source(source.instance(name)))
    }
}
