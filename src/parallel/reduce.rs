//! Count, minimum, maximum and sum in one pass.

use std::fmt::Debug;

use glam::UVec2;

use crate::gpu::{
    Buffer, Column, Gpu, GpuType, Kernel, LayoutKind, Recorder, Scalar, Shader, library,
};
use crate::{Result, gpu_struct};

const ITEMS_PER_INVOCATION: u32 = 16;
const TILE: u32 = 256 * ITEMS_PER_INVOCATION;

/// A number that can be reduced: `f32`, `i32` or `u32`.
pub trait Number: GpuType + Debug + Into<f64> {
    /// The result of a reduction.
    type Summary: GpuType;
    /// The maximum of no values.
    const LOWEST: Self;
    /// The minimum of no values.
    const HIGHEST: Self;
}

macro_rules! summaries {
    ($($name:ident of $number:ident, $sum:ident: $sum_doc:literal;)*) => {$(
        gpu_struct! {
            #[doc = concat!("What [`Reduce`] finds in a column of `", stringify!($number), "`.")]
            pub struct $name {
                /// How many values there are.
                pub count: u32,
                /// The least, or the type's highest if there are none.
                pub min: $number,
                /// The greatest, or the type's lowest if there are none.
                pub max: $number,
                #[doc = $sum_doc]
                pub sum: $sum,
            }
        }

        impl Number for $number {
            type Summary = $name;
            const LOWEST: Self = <$number>::MIN;
            const HIGHEST: Self = <$number>::MAX;
        }
    )*};
}
summaries! {
    FloatSummary of f32, f32: "The sum, added up in a tree of fixed shape.";
    IntSummary of i32, UVec2: "The sum in 64 bits, low word first. See [`IntSummary::total`].";
    UintSummary of u32, UVec2: "The sum in 64 bits, low word first. See [`UintSummary::total`].";
}

impl IntSummary {
    /// The exact sum.
    pub fn total(&self) -> i64 {
        join(self.sum) as i64
    }
}

impl UintSummary {
    /// The exact sum.
    pub fn total(&self) -> u64 {
        join(self.sum)
    }
}

fn join(halves: UVec2) -> u64 {
    u64::from(halves.x) | u64::from(halves.y) << 32
}

/// Finds the count, minimum, maximum and sum of a column.
pub struct Reduce<T: Number> {
    summarise_tiles: Kernel,
    summarise_all: Kernel,
    tile_summaries: Buffer<T::Summary>,
    summary: Buffer<T::Summary>,
}

impl<T: Number> Reduce<T> {
    /// A reduction with no scratch memory yet.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let shader = Shader::new("reduce")
            .declare::<T::Summary>()
            .alias("Summary", &T::Summary::LAYOUT.name())
            .alias("Number", &T::LAYOUT.name())
            .define("LOWEST", T::LOWEST)
            .define("HIGHEST", T::HIGHEST)
            .source(match T::LAYOUT.shape {
                LayoutKind::Scalar(Scalar::F32) => library!("parallel/total_float.wgsl"),
                _ => library!("parallel/total_integer.wgsl"),
            })
            .source(library!("parallel/source_strided.wgsl"))
            .source(library!("parallel/reduce.wgsl"))
            .items_per_invocation(ITEMS_PER_INVOCATION);
        Ok(Self {
            summarise_tiles: shader.kernel(gpu, "summarise_tiles")?,
            summarise_all: shader.kernel(gpu, "summarise_all")?,
            tile_summaries: Buffer::new(gpu, "tile summaries", 1)?,
            summary: Buffer::new(gpu, "summaries", 1)?,
        })
    }

    /// Fills [`Reduce::summary`].
    pub fn record(&mut self, recorder: &mut Recorder, values: impl Into<Column<T>>) -> Result<()> {
        let values = values.into();
        let tiles = values.count.max().div_ceil(TILE);
        self.tile_summaries.reserve(recorder.gpu(), "tile summaries", tiles)?;
        let bindings = (values.bindings())
            .buffer("tile_summaries", &self.tile_summaries)
            .buffer("summary", &self.summary);
        recorder.dispatch(&self.summarise_tiles, &values.count, &bindings)?;
        recorder.dispatch(&self.summarise_all, 1, &bindings)
    }

    /// The result: one element, to bind to a kernel or to read back.
    pub fn summary(&self) -> &Buffer<T::Summary> {
        &self.summary
    }
}
