//! A compiled compute entry point.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use super::binder::Binder;
use super::bindings::Resource;
use super::compile::Pipeline;
use super::{Bindings, Buffer, CutShort, Gpu, Shader, lock};
use crate::Result;

/// A compute entry point, ready to [dispatch](super::Recorder::dispatch). Made by
/// [`Shader::kernel`].
#[derive(Clone)]
pub struct Kernel {
    pub(super) pipeline: Arc<Pipeline>,
    pub(super) binder: Binder,
    /// Present if the driver might cut a user's loop short.
    pub(super) watch: Option<(Buffer<u32>, Arc<Mutex<CutShort>>)>,
}

impl Kernel {
    pub(super) fn new(gpu: &Gpu, shader: &Shader, entry_point: &str) -> Result<Self> {
        let (mut pipeline, mut watch) = (gpu.0.pipelines.get(gpu, shader, entry_point)?, None);
        // A search watches its own loops. A kernel with no binding to spare goes unwatched.
        if gpu.tuning().rounds
            && pipeline.interface.may_loop_long
            && !shader.mentions("round_spill")
        {
            let watched = shader.clone().with_loop_watch(entry_point);
            if let Ok(watched) = gpu.0.pipelines.get(gpu, &watched, entry_point) {
                (pipeline, watch) =
                    (watched, Some((Buffer::new(gpu, "counters", 2)?, Arc::default())));
            }
        }
        Ok(Self { binder: Binder::new(pipeline.interface.clone()), pipeline, watch })
    }

    /// Fails, once, if old Mesa has ended one of its loops early. Never waits. Its next dispatch
    /// fails in the same way, and so does a [`Gpu::run`] that it is in.
    pub fn check(&self) -> Result<()> {
        let label = &self.pipeline.interface.label;
        self.watch.iter().try_for_each(|(_, cut_short)| lock(cut_short).check(label))
    }

    /// Whether the kernel, or anything that it calls, uses the variable.
    pub fn uses(&self, name: &str) -> bool {
        self.binder.interface.slots.iter().any(|slot| slot.name == name)
    }

    /// The functions that its shader's entry points can reach.
    pub(crate) fn calls(&self) -> HashSet<String> {
        let mut module = self.binder.interface.module.clone();
        naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
        module.functions.iter().filter_map(|(_, function)| function.name.clone()).collect()
    }

    /// The buffers and the textures among `bindings` that the kernel can write.
    pub(crate) fn written(&self, bindings: &Bindings) -> (Vec<Buffer<u32>>, Vec<wgpu::Texture>) {
        let (mut buffers, mut textures) = (Vec::new(), Vec::new());
        for slot in self.binder.interface.slots.iter().filter(|slot| slot.is_writable()) {
            match bindings.get(&slot.name) {
                Some(Resource::Buffer(memory, _)) => buffers.push(Buffer::over(memory.clone())),
                Some(Resource::Texture(view)) => textures.push(view.texture().clone()),
                _ => {}
            }
        }
        (buffers, textures)
    }

    /// Fails unless `bindings` has something of the right type for each variable of a user's file.
    pub(crate) fn check_user_variables(&self, bindings: &Bindings) -> Result<()> {
        self.binder.check_user_variables(bindings)
    }

    /// The bytes of a struct that the shader declares, or 0 if there is none of that name.
    pub(crate) fn size_of(&self, name: &str) -> u64 {
        let module = &self.binder.interface.module;
        let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name));
        found.map_or(0, |(_, ty)| ty.inner.size(module.to_ctx()).into())
    }
}
