//! GPU-compute simulation on wgpu.

mod error;
pub mod gpu;
pub mod parallel;
pub mod spatial;

pub use error::{Error, Result};
pub use {glam, naga, wgpu};
