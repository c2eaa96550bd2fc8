#![doc = include_str!("../../../docs/particles.md")]

mod bursts;
#[cfg(feature = "models")]
mod demo;
mod effect;
mod groups;
mod orbit;
#[cfg(feature = "models")]
mod show;
mod storage;
mod system;

pub use bursts::{Bursts, Spark};
#[cfg(feature = "models")]
pub use demo::{MODEL, Orbits, ParticlesParams};
pub use effect::{Effect, Release, Volume};
pub use groups::Group;
pub use orbit::{Orbit, Orbiter};
pub use system::{Emitter, EmitterId, Particle, ParticleSystem};
