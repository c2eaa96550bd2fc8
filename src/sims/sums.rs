//! Sums over a pool, for the built-in models' measures.

use glam::{Vec3, Vec4};

use crate::gpu::{Buffer, Column, Gpu, Shader, Source};
use crate::parallel::Reduce;
use crate::{Result, wgsl};

/// Waits for the sum over `vectors` of the WGSL `fn summand(vector: vec3f) -> vec4f`.
pub(super) fn of(gpu: &Gpu, vectors: &Column<Vec3>, summand: &'static str) -> Result<Vec4> {
    let shader = Shader::new("sums").source(wgsl!("../../shaders/sims/sums.wgsl"));
    let kernel = shader.source(Source::new("summand", summand)).kernel(gpu, "write_summands")?;
    let (count, mut reduce) = (&vectors.count, Reduce::<f32>::new(gpu)?);
    let summands = Buffer::<Vec4>::new(gpu, "summands", count.max())?;
    let sums = gpu.run_blocking(|recorder| {
        recorder.dispatch(&kernel, count, &vectors.bindings().buffer("summands", &summands))?;
        let mut sum = |offset| {
            reduce.record(recorder, Column::new(&summands, 16, offset, count)?)?;
            recorder.read(reduce.summary(), 0..1)
        };
        Ok([sum(0)?, sum(4)?, sum(8)?, sum(12)?])
    })?;
    let sums = sums.into_iter().map(|sum| Ok(sum.wait_blocking()?[0].sum));
    Ok(Vec4::from_slice(&sums.collect::<Result<Vec<_>>>()?))
}
