//! Exclusive prefix sums.

use crate::Result;
use crate::error::ensure;
use crate::gpu::{Bindings, Buffer, Column, Count, Gpu, Kernel, Recorder, Shader, library};
use crate::lazy::made;

const WORKGROUP_SIZE: u32 = 256;
const ITEMS_PER_INVOCATION: u32 = 16;
const TILE: u32 = WORKGROUP_SIZE * ITEMS_PER_INVOCATION;

/// Exclusive prefix sums of `u32`, which wrap round at 2³².
pub struct Scan(ColumnScan);

impl Default for Scan {
    fn default() -> Self {
        let load = "fn scan_load(vector: u32) -> vec4u { return source_words(vector); }";
        let hooks = Shader::new("scan").source(library!("parallel/scan_sums.wgsl"));
        Self(ColumnScan::new(hooks.generated(load.to_owned())))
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
    strided_and_packed: [Option<ScanPasses>; 2],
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
        let passes = made(&mut self.strided_and_packed[usize::from(values.is_packed())], || {
            let source = match values.is_packed() {
                true => library!("parallel/source_packed.wgsl"),
                false => library!("parallel/source_strided.wgsl"),
            };
            ScanPasses::new(recorder.gpu(), self.hooks.clone().source(source), false)
        })?;
        passes.record(recorder, &values.count, bindings.and(&values.bindings()))
    }
}

/// `workgroup_prefix`. With `saturate`, sums stop at `u32::MAX` instead of wrapping round.
pub(crate) fn workgroup_scan_wgsl(saturate: bool) -> Shader {
    Shader::new("scan")
        .source(library!("parallel/workgroup_scan.wgsl"))
        .constant("SCAN_SATURATES", saturate)
}

/// The kernels of `scan.wgsl` around one set of hooks.
pub(crate) struct ScanPasses {
    sum_tiles: Kernel,
    scan_tile_sums: Kernel,
    scan_tiles: Kernel,
    tile_sums: Buffer<u32>,
}

impl ScanPasses {
    /// With `saturate`, sums stop at `u32::MAX` instead of wrapping round.
    pub fn new(gpu: &Gpu, hooks: Shader, saturate: bool) -> Result<Self> {
        let shader = hooks
            .source(library!("parallel/scan.wgsl"))
            .import(workgroup_scan_wgsl(saturate))
            .workgroup_size(WORKGROUP_SIZE)
            .items_per_invocation(ITEMS_PER_INVOCATION);
        Ok(Self {
            sum_tiles: shader.kernel(gpu, "sum_tiles")?,
            scan_tile_sums: shader.kernel(gpu, "scan_tile_sums")?,
            scan_tiles: shader.kernel(gpu, "scan_tiles")?,
            tile_sums: Buffer::new(gpu, "tile sums", 1)?,
        })
    }

    /// A scan that replaces the contents of the buffer bound as `sums`.
    pub fn in_place(gpu: &Gpu, saturate: bool) -> Result<Self> {
        let load = "fn scan_load(vector: u32) -> vec4u { return sums[vector]; }";
        let hooks = Shader::new("scan").source(library!("parallel/scan_sums.wgsl"));
        Self::new(gpu, hooks.generated(load.to_owned()), saturate)
    }

    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        count: &Count,
        bindings: Bindings,
    ) -> Result<()> {
        let tiles = count.max().div_ceil(TILE);
        self.tile_sums.reserve(recorder.gpu(), "tile sums", tiles)?;
        let many_tiles = tiles > WORKGROUP_SIZE;
        let bindings = bindings
            .count("count", count)
            .buffer("tile_sums", &self.tile_sums)
            .value("tiles_scanned", &u32::from(many_tiles || tiles <= 1));
        if tiles > 1 {
            recorder.dispatch(&self.sum_tiles, count, &bindings)?;
        }
        if many_tiles {
            recorder.dispatch(&self.scan_tile_sums, 1, &bindings)?;
        }
        recorder.dispatch(&self.scan_tiles, count, &bindings)
    }
}
