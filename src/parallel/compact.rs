//! Stream compaction.

use super::scan::ColumnScan;
use crate::Result;
use crate::gpu::{Bindings, Buffer, Column, Gpu, GpuCount, Recorder, Shader, library};

/// Lists the indices of the flags that are not zero, in order.
pub struct Compact {
    scan: ColumnScan,
    kept: Buffer<u32>,
    count: GpuCount,
}

impl Compact {
    /// A compaction that has kept nothing yet.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let hooks = Shader::new("compact")
            .import(GpuCount::wgsl())
            .source(library!("parallel/compact.wgsl"));
        Ok(Self {
            scan: ColumnScan::new(hooks),
            kept: Buffer::new(gpu, "kept indices", 0)?,
            count: GpuCount::new(gpu, 0)?,
        })
    }

    /// Fills [`Compact::kept`] and [`Compact::count`].
    pub fn record(&mut self, recorder: &mut Recorder, flags: impl Into<Column<u32>>) -> Result<()> {
        let flags = flags.into();
        self.kept.reserve(recorder.gpu(), "kept indices", flags.count.max())?;
        self.count.max = flags.count.max();
        let bindings =
            Bindings::new().buffer("kept", &self.kept).buffer("kept_count", &self.count.launch);
        self.scan.record(recorder, &flags, bindings)
    }

    /// The indices. Those past the count are left over from before.
    pub fn kept(&self) -> &Buffer<u32> {
        &self.kept
    }

    /// How many were kept, ready to dispatch over.
    pub fn count(&self) -> &GpuCount {
        &self.count
    }
}
