//! Scan and sort.

use super::{Trial, inputs};
use crate::Result;
use crate::gpu::Buffer;
use crate::parallel::{RadixSort, Scan};

pub(super) fn scan(trial: &mut Trial) -> Result<()> {
    let gpu = trial.device()?;
    let values = Buffer::from_slice(gpu, "values", &inputs::words(trial.count))?;
    let (sums, mut scan) = (Buffer::new(gpu, "sums", trial.count + 1)?, Scan::default());
    trial.time("", || gpu.run_blocking(|recorder| scan.record(recorder, &values, &sums)))
}

pub(super) fn sort(trial: &mut Trial) -> Result<()> {
    let gpu = trial.device()?;
    let (keys, mut sort) =
        (Buffer::from_slice(gpu, "keys", &inputs::words(trial.count))?, RadixSort::new(gpu)?);
    trial.time("", || gpu.run_blocking(|recorder| sort.record(recorder, &keys, 32)))
}
