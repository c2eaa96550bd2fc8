//! A stable counting sort, for keys from a known range.

use glam::UVec2;

use super::ScanPasses;
use crate::gpu::{Bindings, Buffer, Column, Count, Gpu, Kernel, Recorder, Shader, library};
use crate::{Result, gpu_struct};

/// Items with one key are ordered by counting in runs of this many.
pub(super) const RUN: u32 = 64;
/// Runs merged in one pass. Passes cost a dispatch even when there is nothing to merge.
const FAN_IN: u32 = 64;

gpu_struct! {
    struct Merge { run: u32, from_tickets: u32 }

    pub(super) struct Census { pub most: u32, pub crowded: u32, pub flagged: u32 }
}

/// Groups items by key, keeping those with equal keys in their order. Time and memory grow with
/// the items plus the possible keys, and n items with one key cost n log² n.
pub struct CountingSort {
    passes: SortPasses,
    order: Buffer<u32>,
}

impl CountingSort {
    /// A sort with no scratch memory yet.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let hooks = Shader::new("counting_sort")
            .source(library!("parallel/source_strided.wgsl"))
            .source(library!("parallel/sort_order.wgsl"));
        Ok(Self {
            passes: SortPasses::new(gpu, hooks)?,
            order: Buffer::new(gpu, "sorted items", 0)?,
        })
    }

    /// Fills [`CountingSort::order`] and [`CountingSort::starts`]. Keys of `key_count` or more
    /// all count as `key_count`, so they come last.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        keys: impl Into<Column<u32>>,
        key_count: u32,
    ) -> Result<()> {
        let keys = keys.into();
        self.order.reserve(recorder.gpu(), "sorted items", keys.count.max())?;
        let bindings = keys.bindings().buffer("order", &self.order);
        self.passes.record(recorder, &keys.count, &key_count.into(), bindings)
    }

    /// For each place in sorted order, the index of its item.
    pub fn order(&self) -> &Buffer<u32> {
        &self.order
    }

    /// For each key up to and including `key_count`, the place of its first item.
    pub fn starts(&self) -> &Buffer<u32> {
        &self.passes.starts
    }
}

/// The kernels of `counting_sort.wgsl` around one set of hooks.
pub(crate) struct SortPasses {
    clear: Kernel,
    tally: Kernel,
    scan: ScanPasses,
    scatter: Kernel,
    order_runs: Kernel,
    merge_runs: Kernel,
    tickets: Buffer<UVec2>,
    arrivals: Buffer<u32>,
    pub starts: Buffer<u32>,
    pub(super) census: Buffer<Census>,
}

impl SortPasses {
    pub fn new(gpu: &Gpu, hooks: Shader) -> Result<Self> {
        let shader = hooks
            .source(library!("parallel/counting_sort.wgsl"))
            .constant("RUN", RUN)
            .constant("FAN_IN", FAN_IN);
        let coarse = shader.clone().items_per_invocation(16);
        Ok(Self {
            clear: coarse.kernel(gpu, "clear")?,
            tally: shader.kernel(gpu, "tally")?,
            scan: ScanPasses::in_place(gpu, false)?,
            scatter: shader.kernel(gpu, "scatter")?,
            order_runs: shader.kernel(gpu, "order_runs")?,
            merge_runs: coarse.kernel(gpu, "merge_runs")?,
            tickets: Buffer::new(gpu, "sorted items", 0)?,
            arrivals: Buffer::new(gpu, "sorted items", 0)?,
            starts: Buffer::new(gpu, "keys", 8)?,
            census: Buffer::new(gpu, "counters", 1)?,
        })
    }

    pub fn reserve(&mut self, gpu: &Gpu, items: u32, keys: u32) -> Result<()> {
        self.tickets.reserve(gpu, "sorted items", items)?;
        self.arrivals.reserve(gpu, "sorted items", items)?;
        // The vector after the last key's is cleared too, for the items with no key.
        self.starts.reserve(gpu, "keys", keys.saturating_add(8))
    }

    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        count: &Count,
        key_count: &Count,
        bindings: Bindings,
    ) -> Result<()> {
        self.reserve(recorder.gpu(), count.max(), key_count.max())?;
        let bindings = bindings
            .count("count", count)
            .count("key_count", key_count)
            .buffer("tickets", &self.tickets.cast::<u32>())
            .buffer("arrivals", &self.arrivals)
            .buffer("census", &self.census)
            .buffer("zeroes", &self.starts)
            .buffer("tallies", &self.starts)
            .buffer("starts", &self.starts);
        recorder.dispatch(&self.clear, key_count, &bindings)?;
        recorder.dispatch(&self.tally, count, &bindings)?;
        self.scan.record(recorder, key_count, Bindings::new().buffer("sums", &self.starts))?;
        recorder.dispatch(&self.scatter, count, &bindings)?;
        recorder.dispatch(&self.order_runs, count, &bindings)?;

        let runs = std::iter::successors(Some(RUN), |run| run.checked_mul(FAN_IN));
        for (pass, run) in runs.take_while(|&run| run < count.max()).enumerate() {
            let merge = Merge { run, from_tickets: u32::from(pass % 2 == 0) };
            recorder.dispatch(&self.merge_runs, count, &bindings.clone().value("merge", &merge))?;
        }
        Ok(())
    }
}
