//! The built-in models. They use only the public API, and each has a CPU reference.
//!
//! Each model has a typed driver, such as [`boids::Boids`], to step in an encoder of your own.
//! [`MODELS`] reaches them all by name, on either back end:
//!
//! ```
//! use teem::sims::{Model, Setup};
//!
//! let gpu = teem::gpu::Gpu::new_blocking()?;
//! let setup = Setup { count: Some(1000), ..Default::default() };
//! let mut flock = (Model::named("boids")?.start)(Some(&gpu), setup)?;
//! flock.run_blocking(10)?;
//! assert_eq!(flock.state_blocking()?.count(), 1000);
//! # Ok::<(), teem::Error>(())
//! ```

pub mod barrage;
pub mod boids;
pub mod hit;
pub mod life;
mod model;
mod parameters;
pub mod particles;
mod resume;
mod settings;
mod show;
mod simulation;
mod state;
mod table;
pub mod wave;

pub use model::{Model, ModelEvent, Population, Setup};
pub use parameters::{Parameter, ParameterValue, Parameters};
pub use settings::Setting;
pub use show::{Controls, Hud, Show, WorldShow, photograph, photograph_blocking};
pub use simulation::{Live, Simulation};
pub use state::{Shape, State, compare_exactly};
pub use table::{Schema, Table};

/// Every built-in model.
pub const MODELS: &[Model] =
    &[life::MODEL, wave::MODEL, boids::MODEL, hit::MODEL, particles::MODEL, barrage::MODEL];
