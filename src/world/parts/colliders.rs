//! The colliders of a pool, as a part of a world.

use glam::DVec3;

use crate::Result;
use crate::entities::Packing;
use crate::gpu::{Buffer, Gpu, Kernel, Recorder, Shader, library};
use crate::spatial::UnitCell;
use crate::spatial::{Collider, Colliders};
use crate::world::Checkpoint;
use crate::world::part::{Loading, Part, Saving};

pub(in crate::world) struct CollidersPart {
    pub raw: Colliders,
    pub pool: usize,
    /// The pool's order when they were built, if that was in this step.
    pub built_in_order: Option<u64>,
    pub period: DVec3,
    /// The user's, and the same with its file as that was last tried.
    pub wgsl: Shader,
    pub last_tried: Shader,
    pub describe: Kernel,
    pub buffer: Buffer<Collider>,
}

impl CollidersPart {
    /// If `wgsl` is wrong, nothing changes.
    pub fn compile(&mut self, gpu: &Gpu, wgsl: Shader, packing: &Packing) -> Result<()> {
        (self.describe, self.wgsl) = (describe_kernel(gpu, wgsl.clone(), packing)?, wgsl);
        Ok(())
    }
}

pub(in crate::world) fn describe_kernel(
    gpu: &Gpu,
    wgsl: Shader,
    packing: &Packing,
) -> Result<Kernel> {
    (wgsl.import(Collider::wgsl()).import(packing.wgsl("storage")))
        .source(library!("world/collision/describe.wgsl"))
        .kernel(gpu, "describe_colliders")
}

impl Part for CollidersPart {
    fn kind(&self) -> &'static str {
        "colliders"
    }

    fn end_step(&mut self, _: &mut Recorder, _: u64) -> Result<()> {
        self.built_in_order = None;
        Ok(())
    }

    fn check(&mut self) -> Result<()> {
        self.raw.check()
    }

    fn save<'a>(
        &'a mut self,
        _: &'a Gpu,
        name: String,
        checkpoint: &'a mut Checkpoint,
    ) -> Saving<'a> {
        checkpoint.put_period(&name, UnitCell::orthogonal(self.period).vectors);
        Box::pin(async { Ok(()) })
    }

    fn load(&mut self, _: &Gpu, name: &str, checkpoint: &Checkpoint) -> Result<Loading<'_>> {
        checkpoint.check_period(name, UnitCell::orthogonal(self.period).vectors)?;
        Ok(Box::new(|_| Ok(())))
    }
}
