//! A particle system, and the model that shows it: shells of particles that orbit moving emitters.
//!
//! ```
//! use teem::glam::Vec3;
//! use teem::sims::particles::{Effect, Emitter, ParticleSystem, Release};
//!
//! let gpu = teem::gpu::Gpu::new_blocking()?;
//! let mut system = ParticleSystem::<Emitter>::new(&gpu, 0, None)?;
//! let nozzle = system.add_emitter(Emitter { position: Vec3::ZERO });
//! let fountain = Effect {
//!     release: Release::PerSecond(600.0),
//!     life: Some(2.0..=2.0),
//!     speed: 4.0..=5.0,
//!     gravity: Vec3::new(0.0, -9.8, 0.0),
//!     ..Default::default()
//! };
//! let water = system.emit(nozzle, &fountain)?;
//! gpu.run_blocking(|recorder| (0..200).try_for_each(|_| system.step(recorder)))?;
//! let drops = system.read_blocking(water)?;
//! assert_eq!(drops.iter().filter(|drop| drop.size > 0.0).count(), 1200);
//! # Ok::<(), teem::Error>(())
//! ```

mod bursts;
mod demo;
mod effect;
mod groups;
mod orbit;
mod show;
mod storage;
mod system;

pub use bursts::Bursts;
pub use demo::{MODEL, Orbits, ParticlesParams};
pub use effect::{Effect, Release, Volume};
pub use groups::Group;
pub use orbit::{Orbit, Orbiter};
pub use system::{Emitter, EmitterId, Particle, ParticleSystem};
