//! Sorting instances from back to front, for what can be seen through.

use super::painter::Amount;
use super::{Canvas, Instances};
use crate::Result;
use crate::gpu::{Buffer, Column, Count, Gpu, Kernel, Shader, library};
use crate::parallel::RadixSort;

/// A float's sign, its exponent and 15 bits more, which is three passes.
const KEY_BITS: u32 = 24;

pub(super) struct DepthSort {
    find_depths: Kernel,
    gather: Kernel,
    sort: RadixSort,
    keys: Buffer<u32>,
    /// Ranges of instances, side by side.
    joined: Buffer<u32>,
    sorted: Buffer<u32>,
}

impl DepthSort {
    fn new(gpu: &Gpu) -> Result<Self> {
        let shader = Shader::new("depth_sort").import(Instances::wgsl("unsorted"));
        let shader = shader.define("KEY_BITS", KEY_BITS).source(library!("render/depth_sort.wgsl"));
        let empty = || Buffer::new(gpu, "words of sorted instances", 0);
        Ok(Self {
            find_depths: shader.kernel(gpu, "find_depths")?,
            gather: shader.kernel(gpu, "gather")?,
            sort: RadixSort::with_order(gpu)?,
            keys: empty()?,
            joined: empty()?,
            sorted: empty()?,
        })
    }
}

impl Canvas<'_, '_> {
    /// A copy of the instances, the farthest first.
    pub(super) fn back_to_front(&mut self, instances: &Instances) -> Result<Instances> {
        let (gpu, sight, mut instances) =
            (self.recorder.gpu().clone(), self.sight(), instances.clone());
        let Some(mut records) = instances.records.clone() else { return Ok(instances) };
        let DepthSort { find_depths, gather, sort, keys, joined, sorted } =
            self.painter.sorts.next(|| DepthSort::new(&gpu))?;
        let stride = records.stride / 4;
        let count = match &instances.amount {
            Amount::First(count) => count.clone(),
            Amount::Ranges(ranges) => {
                let count: u32 = ranges.iter().map(|range| range.end - range.start).sum();
                joined.reserve(&gpu, "words of sorted instances", count * stride)?;
                let mut end = 0;
                for range in ranges {
                    let word = |index: u32| {
                        ((records.start / 4) as u32 + index * stride).min(records.words.len())
                    };
                    self.recorder.copy(
                        &records.words,
                        word(range.start)..word(range.end),
                        joined,
                        end,
                    )?;
                    end += (range.end - range.start) * stride;
                }
                (records.words, records.start) = (joined.clone(), 0);
                instances.records = Some(records.clone());
                Count::Known(count)
            }
        };
        keys.reserve(&gpu, "instances", count.max())?;
        sorted.reserve(&gpu, "words of sorted instances", count.max() * stride)?;

        let bindings =
            instances.bindings("unsorted")?.value("sight", &sight).count("count", &count);
        self.recorder.dispatch(find_depths, &count, &bindings.clone().buffer("keys", keys))?;
        sort.record(self.recorder, Column::first(keys, &count)?, KEY_BITS)?;
        let bindings = bindings.buffer("order", sort.order()).buffer("sorted", sorted);
        self.recorder.dispatch(gather, &count, &bindings)?;
        (records.words, records.start) = (sorted.clone(), 0);
        Ok(Instances { records: Some(records), amount: Amount::First(count), ..instances })
    }
}
