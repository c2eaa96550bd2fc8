//! Comparisons of the GPU with the CPU that name the first difference, for kernels of your own too.
//!
//! ```
//! use teem::gpu::{Gpu, Source};
//! use teem::compare::Lockstep;
//!
//! teem::gpu_struct! { struct Stone { height: f32, speed: f32 } }
//!
//! let mut world = teem::world::World::new(&Gpu::new_blocking()?, 0);
//! let stones = world.pool(Default::default())?;
//! world.spawn_copies(stones, Stone { height: 9.0, speed: 0.0 }, 100)?;
//! let fall = "fn update(me: ptr<function, Stone>) { me.speed += 0.1; me.height -= me.speed; }";
//! let fall = world.kernel(stones, Source::new("fall.wgsl", fall)).build()?;
//!
//! let outcome = Lockstep::default().run_blocking(&mut world, stones, |step| step.run(fall, &()), |_step, stones| {
//!     for stone in stones.iter_mut().map(|entity| &mut entity.value) {
//!         stone.height -= stone.speed; // a slip: the speed should change first
//!         stone.speed += 0.1;
//!     }
//! });
//! assert_eq!(outcome.unwrap_err().to_string(), "step 1: Stone 0 has height = 8.9 on the GPU and 9 on the CPU");
//! # Ok::<(), teem::Error>(())
//! ```

use std::fmt::{Debug, Display};

use crate::entities::Entity;
use crate::gpu::{GpuType, Leaf, Scalar, encode};
use crate::world::{Pool, Step, World};
use crate::{Error, Result};

/// Puts the stage or the step in which a difference was found before it.
pub fn at<T>(stage: impl Display, outcome: Result<T>) -> Result<T> {
    outcome.map_err(|error| Error::Simulation(format!("{stage}: {error}")))
}

/// Fails with the first place at which two lists differ.
pub fn same<T: PartialEq + Debug>(what: &str, gpu: &[T], cpu: &[T]) -> Result<()> {
    let Some(index) = (0..gpu.len().max(cpu.len())).find(|&index| gpu.get(index) != cpu.get(index))
    else {
        return Ok(());
    };
    let show =
        |list: &[T]| list.get(index).map_or("missing".to_owned(), |item| format!("{item:?}"));
    Err(Error::Simulation(format!(
        "{what} {index} is {} on the GPU and {} on the CPU",
        show(gpu),
        show(cpu)
    )))
}

/// Values as entities, so that [`same_entities`] matches them by their places.
pub fn numbered<T>(values: impl Iterator<Item = T>) -> Vec<Entity<T>> {
    let entity = |(id, value)| Entity {
        handle: crate::entities::Handle { id, key: id },
        enabled: true,
        value,
    };
    (0..).zip(values).map(entity).collect()
}

/// Fails with the first entity, in the order of `gpu`, that is missing from `cpu` or has a number
/// that differs: an integer at all, or a float by more than `tolerance`. Entities are matched by
/// key, and any that `is_exempt` may differ. Returns how many of those did.
pub fn same_entities<T: GpuType>(
    gpu: &[Entity<T>],
    cpu: &[Entity<T>],
    tolerance: f32,
    is_exempt: impl Fn(&Entity<T>) -> bool,
) -> Result<usize> {
    let (name, leaves, mut exempt) = (T::LAYOUT.name(), T::LAYOUT.leaves(), 0);
    let mut unmatched = std::collections::BTreeMap::<u32, Vec<&Entity<T>>>::new();
    cpu.iter().for_each(|entity| unmatched.entry(entity.handle.key).or_default().push(entity));
    let mut judge = |entity: &Entity<T>, difference: String| {
        if !is_exempt(entity) {
            return Err(Error::Simulation(format!("{name} {} {difference}", entity.handle.id)));
        }
        exempt += 1;
        Ok(())
    };
    for ours in gpu {
        let (twins, differs) =
            (unmatched.entry(ours.handle.key).or_default(), |theirs: &Entity<T>| {
                difference(&leaves, ours, theirs, tolerance)
            });
        // Two entities may have one key.
        let theirs = twins.iter().position(|theirs| differs(theirs).is_none()).unwrap_or(0);
        let found = if twins.is_empty() {
            Some("is missing on the CPU".to_owned())
        } else {
            differs(twins.swap_remove(theirs))
        };
        found.map_or(Ok(()), |difference| judge(ours, difference))?;
    }
    unmatched
        .values()
        .flatten()
        .try_for_each(|theirs| judge(theirs, "is missing on the GPU".to_owned()))?;
    Ok(exempt)
}

fn difference<T: GpuType>(
    leaves: &[Leaf],
    gpu: &Entity<T>,
    cpu: &Entity<T>,
    tolerance: f32,
) -> Option<String> {
    if gpu.enabled != cpu.enabled {
        return Some(format!(
            "is disabled only on the {}",
            if gpu.enabled { "CPU" } else { "GPU" }
        ));
    }
    let bytes = [gpu, cpu].map(|entity| encode(&[entity.value]));
    leaves.iter().find_map(|Leaf { path, scalar, offset }| {
        let words = bytes.each_ref().map(|bytes| u32::read(&bytes[*offset..]));
        let is_close = *scalar == Scalar::F32
            && (f32::from_bits(words[0]) - f32::from_bits(words[1])).abs() <= tolerance;
        (words[0] != words[1] && !is_close).then(|| {
            let [gpu, cpu] = words.map(|word| match scalar {
                Scalar::F32 => f32::from_bits(word).to_string(),
                Scalar::I32 => (word as i32).to_string(),
                Scalar::U32 => word.to_string(),
            });
            format!(
                "has {} = {gpu} on the GPU and {cpu} on the CPU",
                path.strip_prefix('.').unwrap_or("value")
            )
        })
    })
}

/// Compares a pool with a reference one step at a time, each from the GPU's state, so that
/// rounding does not add up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lockstep {
    /// How many steps.
    pub steps: u64,
    /// How far floats may differ after one.
    pub tolerance: f32,
}

impl Default for Lockstep {
    fn default() -> Self {
        Self { steps: 10, tolerance: 1e-4 }
    }
}

impl Lockstep {
    /// `work` records a step. `reference` is given its number and the entities before it, in id
    /// order, and changes them as it should. A newborn needs only its key, from
    /// [`Random::child_key`](crate::entities::Random::child_key). Fails with the first step, entity
    /// and number that differ.
    pub async fn run<T: GpuType>(
        &self,
        world: &mut World,
        pool: Pool<T>,
        mut work: impl FnMut(&mut Step) -> Result<()>,
        mut reference: impl FnMut(u64, &mut Vec<Entity<T>>),
    ) -> Result<()> {
        let mut entities = world.read(pool).await?;
        for _ in 0..self.steps {
            world.run(1, &mut work).await?;
            reference(world.steps(), &mut entities);
            let expected = std::mem::replace(&mut entities, world.read(pool).await?);
            at(
                format_args!("step {}", world.steps()),
                same_entities(&entities, &expected, self.tolerance, |_| false),
            )?;
        }
        Ok(())
    }

    /// The blocking twin of [`Lockstep::run`].
    pub fn run_blocking<T: GpuType>(
        &self,
        world: &mut World,
        pool: Pool<T>,
        work: impl FnMut(&mut Step) -> Result<()>,
        reference: impl FnMut(u64, &mut Vec<Entity<T>>),
    ) -> Result<()> {
        pollster::block_on(self.run(world, pool, work, reference))
    }
}
