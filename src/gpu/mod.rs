//! The device, typed buffers, kernels, read-back and timing.
//!
//! A [`Shader`] is composed from WGSL files and compiled to a [`Kernel`]. A [`Recorder`] puts
//! dispatches into the caller's encoder, with [`Bindings`] matched to WGSL variables by name.
//!
//! ```
//! use teem::gpu::{Bindings, Buffer, Gpu, Shader, Source};
//!
//! let gpu = Gpu::new_blocking()?;
//! let scale = Shader::new("scale")
//!     .source(Source::new("scale.wgsl", "
//!         var<storage, read_write> values: array<f32>;
//!         var<uniform> factor: f32;
//!
//!         @compute @workgroup_size(WORKGROUP_SIZE)
//!         fn scale(@builtin(global_invocation_id) id: vec3u) {
//!             let i = invocation_index(id);
//!             if i < arrayLength(&values) { values[i] *= factor; }
//!         }"))
//!     .kernel(&gpu, "scale")?;
//!
//! let values = Buffer::from_slice(&gpu, "values", &[1.0f32, 2.0, 3.0])?;
//! let bindings = Bindings::new().buffer("values", &values).value("factor", &10.0f32);
//! gpu.run_blocking(|recorder| recorder.dispatch(&scale, 3, &bindings))?;
//! assert_eq!(values.read_blocking(&gpu)?, [10.0, 20.0, 30.0]);
//! # Ok::<(), teem::Error>(())
//! ```

mod adapter;
mod batches;
mod binder;
mod bindings;
mod buffer;
mod compile;
mod composed;
mod count;
mod device;
mod drawing;
mod feedback;
mod kernel;
mod layout;
mod loop_watch;
mod loops;
mod params;
mod profiler;
mod readback;
mod receipts;
mod recorder;
mod reflect;
mod shader;
mod store;
mod submit;
mod tuning;
mod uniforms;
mod usage;

pub use adapter::adapters;
pub use bindings::Bindings;
pub use buffer::{Buffer, Column};
pub use count::{Count, GpuCount};
pub use device::Gpu;
pub use kernel::Kernel;
pub use layout::{Field, GpuType, Layout, Leaf, Scalar, Shape};
pub use params::Params;
pub use profiler::{PassTime, Profiler};
pub use readback::Readback;
pub use receipts::{Dropped, Receipts};
pub use recorder::Recorder;
pub use shader::{Shader, Source};
pub use tuning::Tuning;
pub use usage::{Usage, Work};

#[cfg(feature = "viewer")]
pub(crate) use adapter::ranked;
pub(crate) use batches::Batches;
pub(crate) use drawing::{BoundDraw, DrawPipeline};
pub(crate) use feedback::Feedback;
pub(crate) use layout::{decode, encode};
pub(crate) use loop_watch::CutShort;
pub(crate) use readback::Attempt;
pub(crate) use shader::library;
pub(crate) use store::{Store, StoreFormat};

/// Locks state that no panic can leave half changed.
pub(crate) fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
