//! Render pipelines that are composed, checked and bound by name as kernels are.

use super::binder::{Binder, Bound};
use super::compile::link;
use super::{Bindings, Gpu, Recorder, Shader};
use crate::Result;

pub(crate) struct DrawPipeline {
    raw: wgpu::RenderPipeline,
    binder: Binder,
}

/// A pipeline and its bindings, good for passes in the encoder that it was bound for.
pub(crate) struct BoundDraw {
    pipeline: wgpu::RenderPipeline,
    group: wgpu::BindGroup,
    offsets: Vec<u32>,
}

impl DrawPipeline {
    /// `create` makes the pipeline of the shader's two `entry_points`.
    pub fn new(
        gpu: &Gpu,
        shader: &Shader,
        entry_points: [&str; 2],
        create: impl FnOnce(&wgpu::ShaderModule, &wgpu::PipelineLayout) -> wgpu::RenderPipeline,
    ) -> Result<Self> {
        let linked = link(gpu, shader, &shader.compose(), &entry_points, shader.label())?;
        let raw = create(&linked.module, &linked.layout);
        gpu.check().map(|()| Self { raw, binder: Binder::new(linked.interface) })
    }

    pub fn bind(&self, recorder: &mut Recorder, bindings: &Bindings) -> Result<BoundDraw> {
        let gpu = recorder.gpu().clone();
        let Bound { group, offsets, .. } =
            self.binder.bind(&gpu, bindings, &mut recorder.uniforms)?;
        Ok(BoundDraw { pipeline: self.raw.clone(), group, offsets })
    }
}

impl BoundDraw {
    pub fn set(&self, pass: &mut wgpu::RenderPass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &self.offsets);
    }
}
