//! A stable counting sort, for keys from a known range.

use glam::UVec2;

use super::ScanKernel;
use crate::gpu::{Bindings, Buffer, Column, Count, Gpu, Kernel, Recorder, Shader, library};
use crate::{Result, gpu_struct};

/// Items with one key are ordered by counting in runs of this many.
pub(super) const RUN: u32 = 64;
/// Runs merged in each pass but the last. Passes cost a dispatch even when there is nothing to merge.
const FAN_IN: u32 = 64;

gpu_struct! {
    struct Merge { run: u32, merged: u32, from_tickets: u32 }

    pub(super) struct Census {
        /// The most items with one key, rounded up to whole runs, or 0 if no key has more than one run.
        pub most: u32,
        /// About how many items there are beyond the first run of their key.
        pub crowded: u32,
        /// What the hooks counted in the last sort where they counted any, and the sorts like that so far.
        pub flagged: u32,
        pub flagged_sorts: u32,
    }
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
        self.passes.record(recorder, &keys.count, &key_count.into(), u32::MAX, bindings)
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
    tally: Kernel,
    scan: ScanKernel,
    scatter: Kernel,
    order_runs: Kernel,
    merge_runs: Kernel,
    tickets: Buffer<UVec2>,
    arrivals: Buffer<u32>,
    tallies: Buffer<u32>,
    pub starts: Buffer<u32>,
    counters: Buffer<u32>,
    pub(super) census: Buffer<Census>,
}

impl SortPasses {
    pub fn new(gpu: &Gpu, hooks: Shader) -> Result<Self> {
        let census = Shader::new("counting_sort")
            .declare::<Census>()
            .define("RUN", RUN)
            .source(library!("parallel/census.wgsl"));
        let shader = hooks.import(census.clone()).source(library!("parallel/counting_sort.wgsl"));
        let scan = census.source(library!("parallel/scan_tallies.wgsl"));
        // Most merges have nothing to do, and a software adapter pays for each idle invocation.
        let slots_each = if gpu.tuning().is_software { 16 } else { 4 };
        Ok(Self {
            tally: shader.kernel(gpu, "tally")?,
            scan: ScanKernel::of_words_with(gpu, scan, false)?,
            scatter: shader.kernel(gpu, "scatter")?,
            order_runs: shader.kernel(gpu, "order_runs")?,
            merge_runs: shader.items_per_invocation(slots_each).kernel(gpu, "merge_runs")?,
            tickets: Buffer::new(gpu, "sorted items", 0)?,
            arrivals: Buffer::new(gpu, "sorted items", 0)?,
            tallies: Buffer::new(gpu, "keys", 0)?,
            starts: Buffer::new(gpu, "keys", 8)?,
            counters: Buffer::new(gpu, "counters", 3)?,
            census: Buffer::new(gpu, "counters", 1)?,
        })
    }

    pub fn reserve(&mut self, gpu: &Gpu, items: u32, keys: u32) -> Result<()> {
        let tallies = tallies(items, keys);
        self.tickets.reserve(gpu, "sorted items", items)?;
        self.arrivals.reserve(gpu, "sorted items", items)?;
        self.tallies.reserve(gpu, "keys", tallies)?;
        self.starts.reserve(gpu, "keys", tallies.saturating_add(1))
    }

    /// The merge passes suit a key with up to `fullest` items. One with more is sorted all the
    /// same, in time that grows with their square.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        count: &Count,
        key_count: &Count,
        fullest: u32,
        bindings: Bindings,
    ) -> Result<()> {
        self.reserve(recorder.gpu(), count.max(), key_count.max())?;
        let bindings = bindings
            .count("count", count)
            .count("key_count", key_count)
            .buffer("tickets", &self.tickets.cast::<u32>())
            .buffer("arrivals", &self.arrivals)
            .buffer("census", &self.counters)
            .buffer("last_census", &self.census)
            .buffer("tallies", &self.tallies)
            .buffer("starts", &self.starts);
        recorder.dispatch(&self.tally, count, &bindings)?;
        self.scan.record_up_to(
            recorder,
            tallies(count.max(), key_count.max()),
            tallies(count.likely(), key_count.likely()),
            bindings.clone().buffer("source", &self.tallies).buffer("sums", &self.starts),
        )?;
        recorder.dispatch(&self.scatter, count, &bindings)?;
        recorder.dispatch(&self.order_runs, count, &bindings)?;

        let mut merge = Merge { run: RUN, merged: 0, from_tickets: 1 };
        while merge.run < count.max() {
            let merged = merge.run.checked_mul(FAN_IN).filter(|&merged| merged < fullest);
            merge.merged = merged.unwrap_or(1 << 31);
            recorder.dispatch(&self.merge_runs, count, &bindings.clone().value("merge", &merge))?;
            (merge.run, merge.from_tickets) = (merge.merged, 1 - merge.from_tickets);
        }
        Ok(())
    }
}

/// One for each key, and one for each run of items that have none.
fn tallies(items: u32, keys: u32) -> u32 {
    keys.saturating_add(items.div_ceil(RUN))
}
