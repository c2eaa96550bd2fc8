//! A stable radix sort, for keys of any size.

use super::{ScanKernel, workgroup_scan_wgsl};
use crate::error::ensure;
use crate::gpu::{Bindings, Buffer, Column, Count, Gpu, Kernel, Recorder, Shader, library};
use crate::{Result, gpu_struct};

const DIGIT_BITS: u32 = 8;
const DIGITS: u32 = 1 << DIGIT_BITS;
/// Twice as many keys would not fit WebGPU's default workgroup memory.
const TILE: u32 = 2048;
/// A software adapter runs this many invocations as one vector.
const SERIAL_WORKGROUP_SIZE: u32 = 8;

gpu_struct! {
    struct RadixPass { shift: u32, tiles: u32, is_first: u32 }
}

/// Sorts `u32` keys, keeping equal ones in their order. Time grows with the items and their bits.
pub struct RadixSort {
    tally: Kernel,
    scan: ScanKernel,
    scatter: Kernel,
    has_order: bool,
    tallies: Buffer<u32>,
    starts: Buffer<u32>,
    /// The result, and the spare.
    keys: [Buffer<u32>; 2],
    order: [Buffer<u32>; 2],
}

impl RadixSort {
    /// A sort of keys alone.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Self::of(gpu, false)
    }

    /// A sort that also fills [`RadixSort::order`].
    pub fn with_order(gpu: &Gpu) -> Result<Self> {
        Self::of(gpu, true)
    }

    fn of(gpu: &Gpu, has_order: bool) -> Result<Self> {
        let (kernels, workgroup_size, keys_each) = match gpu.tuning().is_software {
            true => (library!("parallel/radix_serial.wgsl"), SERIAL_WORKGROUP_SIZE, TILE),
            false => (library!("parallel/radix_shared.wgsl"), DIGITS, TILE / DIGITS),
        };
        let shader = Shader::new("radix_sort")
            .import(workgroup_scan_wgsl(false))
            .declare::<RadixPass>()
            .define("HAS_ORDER", has_order)
            .define("DIGITS", DIGITS)
            .define("TILE", TILE)
            .source(library!("parallel/source_strided.wgsl"))
            .source(library!("parallel/radix_sort.wgsl"))
            .source(kernels)
            .workgroup_size(workgroup_size)
            .items_per_invocation(keys_each);
        let empty = || Buffer::new(gpu, "keys", 0);
        Ok(Self {
            tally: shader.kernel(gpu, "tally")?,
            scan: ScanKernel::of_words(gpu, false)?,
            scatter: shader.kernel(gpu, "scatter")?,
            has_order,
            tallies: empty()?,
            starts: empty()?,
            keys: [empty()?, empty()?],
            order: [empty()?, empty()?],
        })
    }

    /// Fills [`RadixSort::keys`]. Every key must be below 2 to the power of `bits`.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        keys: impl Into<Column<u32>>,
        bits: u32,
    ) -> Result<()> {
        ensure!((1..=32).contains(&bits), "keys have from 1 to 32 bits, not {bits}");
        let mut source = keys.into();
        let (count, gpu) = (source.count.clone(), recorder.gpu().clone());
        let tiles = count.max().div_ceil(TILE).max(1);
        let tallies = Count::Known(tiles * DIGITS);
        self.tallies.reserve(&gpu, "keys", tallies.max())?;
        self.starts.reserve(&gpu, "keys", tallies.max() + 4)?;
        for buffer in self.keys.iter_mut().chain(self.order.iter_mut().filter(|_| self.has_order)) {
            buffer.reserve(&gpu, "keys", count.max())?;
        }

        let passes = bits.div_ceil(DIGIT_BITS);
        for pass in 0..passes {
            let to = ((passes - 1 - pass) % 2) as usize;
            let bindings = (source.bindings().buffer("starts", &self.starts))
                .value(
                    "radix_pass",
                    &RadixPass { shift: pass * DIGIT_BITS, tiles, is_first: (pass == 0).into() },
                )
                .buffer("sorted_keys", &self.keys[to])
                .buffer("sorted_order", &self.order[to])
                .buffer("source_order", &self.order[1 - to]);
            let counting = bindings.clone().buffer("starts", &self.tallies);
            recorder.dispatch(&self.tally, count.max(), &counting)?;
            let sums = Bindings::new().buffer("source", &self.tallies).buffer("sums", &self.starts);
            self.scan.record(recorder, &tallies, sums)?;
            recorder.dispatch(&self.scatter, &count, &bindings)?;
            source = Column::first(&self.keys[to], &count)?;
        }
        Ok(())
    }

    /// The keys in order. Those past the count are left over from before.
    pub fn keys(&self) -> &Buffer<u32> {
        &self.keys[0]
    }

    /// For each place in sorted order, the index of its item.
    pub fn order(&self) -> &Buffer<u32> {
        &self.order[0]
    }
}
