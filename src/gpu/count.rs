//! Counts that the host knows, and counts that only the GPU knows.

use glam::UVec4;

use super::{Bindings, Buffer, Gpu, Kernel, Shader, library};
use crate::Result;
use crate::compose::LAUNCH_SIZES;

/// How many items there are to work on.
#[derive(Clone)]
pub enum Count {
    /// The host knows, so work is dispatched directly.
    Known(u32),
    /// Only the GPU knows, so work is dispatched indirectly, or for its maximum if that is cheaper.
    Gpu(GpuCount),
}

impl Count {
    /// The most that it can be.
    pub fn max(&self) -> u32 {
        match self {
            Self::Known(count) => *count,
            Self::Gpu(count) => count.max,
        }
    }

    /// What the host expects it to be. That steers how work is launched, and never a result.
    pub(crate) fn likely(&self) -> u32 {
        match self {
            Self::Known(count) => *count,
            Self::Gpu(count) => count.likely.min(count.max),
        }
    }
}

impl Bindings {
    /// Binds a count, wherever it lives, to a `var<uniform>` of type `u32`.
    pub fn count(self, name: impl Into<std::borrow::Cow<'static, str>>, count: &Count) -> Self {
        match count {
            Count::Known(count) => self.value(name, count),
            Count::Gpu(count) => self.buffer(name, &count.buffer()),
        }
    }
}

impl From<u32> for Count {
    fn from(count: u32) -> Self {
        Self::Known(count)
    }
}

impl From<&GpuCount> for Count {
    fn from(count: &GpuCount) -> Self {
        Self::Gpu(count.clone())
    }
}

impl From<&Count> for Count {
    fn from(count: &Count) -> Self {
        count.clone()
    }
}

crate::gpu_struct! {
    pub(crate) struct Launch { count: u32, workgroups: [UVec4; LAUNCH_SIZES] }
}

/// A count that lives on the GPU, with the indirect arguments to launch any kernel over it.
#[derive(Clone)]
pub struct GpuCount {
    pub(crate) launch: Buffer<Launch>,
    pub(crate) max: u32,
    likely: u32,
    pub(super) copy: Kernel,
}

impl GpuCount {
    /// A count of zero that will never pass `max`.
    pub fn new(gpu: &Gpu, max: u32) -> Result<Self> {
        let copy = Self::wgsl()
            .source(library!("gpu/copy_count.wgsl"))
            .workgroup_size(1)
            .kernel(gpu, "copy_count")?;
        Ok(Self { launch: Buffer::new(gpu, "counts", 1)?, max, likely: 0, copy })
    }

    /// The same count, known to be at most `max` and expected to be about `likely`.
    pub(crate) fn up_to(&self, max: u32, likely: u32) -> Count {
        Count::Gpu(Self { max, likely, ..self.clone() })
    }

    /// A buffer whose first word is the count.
    pub fn buffer(&self) -> Buffer<u32> {
        self.launch.cast()
    }

    /// `Launch` and `launch_for`, for kernels that set a count themselves.
    pub(crate) fn wgsl() -> Shader {
        Shader::new("count")
            .declare::<Launch>()
            .define("LAUNCH_SIZES", LAUNCH_SIZES as u32)
            .source(library!("gpu/launch.wgsl"))
    }

    /// Where the indirect arguments for workgroups of `items` lie.
    pub(super) fn arguments_offset(items: u32) -> u64 {
        16 + 16 * u64::from(items.ilog2())
    }
}
