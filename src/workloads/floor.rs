//! The time of a plain copy, which nothing that reads and writes as many bytes can beat.

use std::collections::BTreeMap;

use glam::UVec4;

use super::{Effort, seconds_of};
use crate::gpu::{Bindings, Buffer, Gpu, Recorder, Shader};
use crate::{Result, wgsl};

/// More than this fits in no cache, so its time is in proportion.
const MOST_COPIED: u64 = 1 << 30;

pub(super) struct Floors<'a> {
    gpu: Option<&'a Gpu>,
    effort: Effort,
    known: BTreeMap<u64, f64>,
}

impl<'a> Floors<'a> {
    pub fn new(gpu: Option<&'a Gpu>, effort: Effort) -> Self {
        Self { gpu, effort, known: BTreeMap::new() }
    }

    /// Nothing for no bytes.
    pub fn milliseconds(&mut self, bytes: u64) -> Result<Option<f64>> {
        if bytes > 0 && !self.known.contains_key(&bytes) {
            let most =
                self.gpu.map_or(MOST_COPIED / 4, |gpu| gpu.max_buffer_bytes().min(MOST_COPIED));
            let copied = bytes.min(most);
            let milliseconds = self.copy(copied.div_ceil(16) as u32)?;
            self.known.insert(bytes, milliseconds * bytes as f64 / copied as f64);
        }
        Ok(self.known.get(&bytes).copied())
    }

    fn copy(&self, vectors: u32) -> Result<f64> {
        let Some(gpu) = self.gpu else {
            let source = vec![UVec4::ONE; vectors as usize];
            let mut copy = source.clone();
            return self.effort.median_milliseconds(|| {
                seconds_of(|| {
                    std::hint::black_box(&mut copy).copy_from_slice(&source);
                    Ok(())
                })
            });
        };
        let buffer = || Buffer::<UVec4>::new(gpu, "copied vectors", vectors);
        let (source, copy) = (buffer()?, buffer()?);
        gpu.run_blocking(|recorder| recorder.clear(&source, 0..vectors))?;
        let shader = Shader::new("copy").source(wgsl!("../../shaders/workloads/copy_vectors.wgsl"));
        let kernel = shader.kernel(gpu, "copy_vectors")?;
        let bindings = Bindings::new().buffer("source", &source).buffer("copy", &copy);
        let time = |copy: &dyn Fn(&mut Recorder) -> Result<()>| {
            self.effort.milliseconds_per_step(|steps| gpu.run_steps_blocking(steps, copy))
        };
        // A driver's copy is far the faster on Mesa's software adapter, and a kernel on NVIDIA's GPUs.
        let by_driver = time(&|recorder| recorder.copy(&source, 0..vectors, &copy, 0))?;
        match gpu.tuning().is_software {
            true => Ok(by_driver),
            false => {
                Ok(time(&|recorder| recorder.dispatch(&kernel, vectors, &bindings))?.min(by_driver))
            }
        }
    }
}
