//! Scan, sorts, compaction and reductions.

use super::{Trial, inputs};
use crate::Result;
use crate::gpu::{Buffer, Recorder};
use crate::parallel::{Compact, CountingSort, Histogram, RadixSort, Reduce, Scan};

/// Times `record` over random words below a bound.
fn time_words(
    trial: &mut Trial,
    variant: &str,
    below: u32,
    mut record: impl FnMut(&mut Recorder, &Buffer<u32>) -> Result<()>,
) -> Result<()> {
    let gpu = trial.device()?;
    let words: Vec<_> = inputs::words(trial.count).into_iter().map(|word| word % below).collect();
    let words = Buffer::from_slice(gpu, "words", &{ words })?;
    trial.time_commands(variant, |recorder| record(recorder, &words))
}

pub(super) fn scan(trial: &mut Trial) -> Result<()> {
    let (sums, mut scan) =
        (Buffer::new(trial.device()?, "sums", trial.count + 1)?, Scan::default());
    time_words(trial, "", u32::MAX, |recorder, values| scan.record(recorder, values, &sums))
}

pub(super) fn sort(trial: &mut Trial) -> Result<()> {
    let mut sort = RadixSort::new(trial.device()?)?;
    time_words(trial, "", u32::MAX, |recorder, keys| sort.record(recorder, keys, 32))
}

pub(super) fn count(trial: &mut Trial) -> Result<()> {
    let (mut sort, below) = (CountingSort::new(trial.device()?)?, trial.count.div_ceil(4).max(1));
    time_words(trial, "", below, |recorder, keys| sort.record(recorder, keys, below))
}

pub(super) fn compact(trial: &mut Trial) -> Result<()> {
    let mut compact = Compact::new(trial.device()?)?;
    time_words(trial, "", 2, |recorder, flags| compact.record(recorder, flags))
}

pub(super) fn reduce(trial: &mut Trial) -> Result<()> {
    let gpu = trial.device()?;
    let (mut reduce, histogram) = (Reduce::<u32>::new(gpu)?, Histogram::<u32>::new(gpu, 64)?);
    time_words(trial, "", u32::MAX, |recorder, values| reduce.record(recorder, values))?;
    time_words(trial, "to 64 bins", 256, |recorder, values| {
        histogram.record(recorder, values, 0.0..256.0)
    })
}
