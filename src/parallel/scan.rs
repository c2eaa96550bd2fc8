//! Exclusive prefix sums.

use crate::Result;
use crate::error::ensure;
use crate::gpu::{Bindings, Buffer, Column, Count, Gpu, Kernel, Recorder, Shader, library};
use crate::lazy::made;

const WORKGROUP_SIZE: u32 = 256;
const ITEMS_PER_INVOCATION: u32 = 16;
const TILE: u32 = WORKGROUP_SIZE * ITEMS_PER_INVOCATION;
/// However few items were expected, no workgroup takes more tiles than this.
const MOST_TILES_EACH: u32 = 64;

/// Exclusive prefix sums of `u32`, which wrap round at 2³².
pub struct Scan(ColumnScan);

impl Default for Scan {
    fn default() -> Self {
        Self(ColumnScan::new(sums_wgsl().source(library!("parallel/scan_column.wgsl"))))
    }
}

impl Scan {
    /// Writes the sum of the values before each, and then the total, to `sums`. The total may
    /// be repeated up to the next multiple of four elements.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        values: impl Into<Column<u32>>,
        sums: &Buffer<u32>,
    ) -> Result<()> {
        let values = values.into();
        let count = values.count.max();
        let bytes = (4 * (u64::from(count) + 1)).next_multiple_of(16);
        ensure!(
            sums.len() > count && sums.raw().size() >= bytes,
            "the sums of {count} values and their total need {bytes} bytes, not {}",
            4 * u64::from(sums.len())
        );
        self.0.record(recorder, &values, Bindings::new().buffer("sums", sums))
    }
}

/// A scan whose hooks read a column through `source_words`, compiled for the layouts that it meets.
pub(super) struct ColumnScan {
    hooks: Shader,
    strided_and_packed: [Option<ScanKernel>; 2],
}

impl ColumnScan {
    pub fn new(hooks: Shader) -> Self {
        Self { hooks, strided_and_packed: [None, None] }
    }

    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        values: &Column<u32>,
        bindings: Bindings,
    ) -> Result<()> {
        let kernel = made(&mut self.strided_and_packed[usize::from(values.is_packed())], || {
            let source = match values.is_packed() {
                true => library!("parallel/source_packed.wgsl"),
                false => library!("parallel/source_strided.wgsl"),
            };
            ScanKernel::new(recorder.gpu(), self.hooks.clone().source(source), false)
        })?;
        kernel.record(recorder, &values.count, bindings.and(&values.bindings()))
    }
}

/// `workgroup_prefix`. With `saturate`, sums stop at `u32::MAX` instead of wrapping round.
pub(crate) fn workgroup_scan_wgsl(saturate: bool) -> Shader {
    Shader::new("scan")
        .source(library!("parallel/workgroup_scan.wgsl"))
        .constant("SCAN_SATURATES", saturate)
}

fn sums_wgsl() -> Shader {
    Shader::new("scan").source(library!("parallel/scan_sums.wgsl"))
}

/// `scan.wgsl` around one set of hooks.
pub(crate) struct ScanKernel {
    kernel: Kernel,
    progress: Buffer<u32>,
}

impl ScanKernel {
    /// With `saturate`, sums stop at `u32::MAX` instead of wrapping round.
    pub fn new(gpu: &Gpu, hooks: Shader, saturate: bool) -> Result<Self> {
        let shader = hooks
            .source(library!("parallel/scan.wgsl"))
            .import(workgroup_scan_wgsl(saturate))
            .constant("SCAN_SPINS", gpu.tuning().scan_spins)
            .workgroup_size(WORKGROUP_SIZE)
            .items_per_invocation(ITEMS_PER_INVOCATION);
        Ok(Self { kernel: shader.kernel(gpu, "scan")?, progress: Buffer::new(gpu, "tiles", 0)? })
    }

    /// A scan of the buffer bound as `source` into that bound as `sums`. `hooks` has `scan_count`,
    /// and a `scan_finish` that calls `store_total`.
    pub fn of_words_with(gpu: &Gpu, hooks: Shader, saturate: bool) -> Result<Self> {
        let words = sums_wgsl().source(library!("parallel/source_packed.wgsl"));
        Self::new(gpu, hooks.import(words), saturate)
    }

    /// The same, of as many words as it is recorded with.
    pub fn of_words(gpu: &Gpu, saturate: bool) -> Result<Self> {
        let hooks = Shader::new("scan").source(library!("parallel/scan_column.wgsl"));
        Self::of_words_with(gpu, hooks, saturate)
    }

    /// Binds `count` under that name, for the hooks.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        count: &Count,
        bindings: Bindings,
    ) -> Result<()> {
        let bindings = bindings.count("count", count);
        self.record_up_to(recorder, count.max(), count.likely(), bindings)
    }

    /// For hooks that find at most `most` items, and probably about `likely`.
    pub fn record_up_to(
        &mut self,
        recorder: &mut Recorder,
        most: u32,
        likely: u32,
        bindings: Bindings,
    ) -> Result<()> {
        let gpu = recorder.gpu();
        self.progress.reserve(gpu, "tiles", 1 + 4 * most.div_ceil(TILE).max(1))?;
        let spare = gpu.tuning().idle_workgroups.saturating_mul(TILE);
        let launched = likely.saturating_add(spare).clamp(most / MOST_TILES_EACH, most);
        recorder.dispatch(&self.kernel, launched, &bindings.buffer("scan_progress", &self.progress))
    }
}
