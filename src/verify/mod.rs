//! The GPU against the CPU: a report on whether an adapter can be trusted, and the same comparison
//! for kernels of your own.
//!
//! ```
//! use teem::gpu::{Gpu, Source};
//! use teem::verify::Lockstep;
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

mod checks;
mod compare;

pub use checks::Check;
pub use compare::{Lockstep, at, same, same_entities};
