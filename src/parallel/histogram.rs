//! Counting values into bins of equal width.

use std::marker::PhantomData;
use std::ops::Range;

use super::Number;
use crate::Result;
use crate::error::ensure;
use crate::gpu::{Buffer, Column, Gpu, Kernel, Recorder, Shader, library};

/// Counts a column's values into bins of equal width.
pub struct Histogram<T> {
    tally: Kernel,
    counts: Buffer<u32>,
    number: PhantomData<T>,
}

impl<T: Number> Histogram<T> {
    /// The most bins, which is what fits in a workgroup's memory.
    pub const MOST_BINS: u32 = 4096;

    /// A histogram of this many bins.
    pub fn new(gpu: &Gpu, bins: u32) -> Result<Self> {
        ensure!(
            (1..=Self::MOST_BINS).contains(&bins),
            "a histogram has from 1 to {} bins, not {bins}",
            Self::MOST_BINS
        );
        let shader = Shader::new("histogram")
            .alias("Number", &T::LAYOUT.name())
            .define("BINS", bins)
            .source(library!("parallel/source_strided.wgsl"))
            .source(library!("parallel/histogram.wgsl"))
            .items_per_invocation(16);
        Ok(Self {
            tally: shader.kernel(gpu, "tally")?,
            counts: Buffer::new(gpu, "bins", bins)?,
            number: PhantomData,
        })
    }

    /// Fills [`Histogram::counts`] with the bins that divide `range`. Values outside it count in
    /// the first or the last, and NaN in none.
    pub fn record(
        &self,
        recorder: &mut Recorder,
        values: impl Into<Column<T>>,
        range: Range<f32>,
    ) -> Result<()> {
        let (values, width) = (values.into(), range.end - range.start);
        ensure!(width.is_normal() && width > 0.0, "{range:?} is not a range to divide into bins");
        recorder.clear(&self.counts, 0..self.counts.len())?;
        let bins = glam::Vec2::new(range.start, width / self.counts.len() as f32);
        recorder.dispatch(
            &self.tally,
            &values.count,
            &values.bindings().buffer("counts", &self.counts).value("start_and_width", &bins),
        )
    }

    /// The count of each bin, to bind to a kernel or to read back.
    pub fn counts(&self) -> &Buffer<u32> {
        &self.counts
    }
}
