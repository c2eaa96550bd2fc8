//! The caller's textures as they were when a batch began.

use wgpu::{Texture, TextureUsages};

use crate::Result;
use crate::error::ensure;
use crate::gpu::Recorder;

const COPYABLE: TextureUsages = TextureUsages::COPY_SRC.union(TextureUsages::COPY_DST);

/// Each with its copy, if it can have one, and whether this batch writes it.
#[derive(Default)]
pub(super) struct SavedTextures(Vec<(Texture, Option<Texture>, bool)>);

impl SavedTextures {
    pub fn begin_batch(&mut self) {
        self.0.retain_mut(|(.., was_written)| std::mem::take(was_written));
    }

    pub fn protect(&mut self, recorder: &mut Recorder, texture: &Texture) {
        let index = self.0.iter().position(|(known, ..)| known == texture).unwrap_or_else(|| {
            let copy = texture.usage().contains(COPYABLE).then(|| twin_of(recorder, texture));
            self.0.push((texture.clone(), copy, false));
            self.0.len() - 1
        });
        let (_, copy, is_written) = &mut self.0[index];
        if let (false, Some(copy)) = (std::mem::replace(is_written, true), copy) {
            copy_levels(recorder, texture, copy);
        }
    }

    /// Fails unless all of them can be put back.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.0.iter().all(|(_, copy, is_written)| copy.is_some() || !is_written),
            "steps must be run again with more room, but they wrote a texture that cannot be put \
             back: make it with COPY_SRC and COPY_DST, or start with larger capacities"
        );
        Ok(())
    }

    pub fn restore(&self, recorder: &mut Recorder) {
        for (texture, copy, _) in self.0.iter().filter(|(.., is_written)| *is_written) {
            copy.iter().for_each(|copy| copy_levels(recorder, copy, texture));
        }
    }
}

fn twin_of(recorder: &Recorder, texture: &Texture) -> Texture {
    recorder.gpu().device().create_texture(&wgpu::TextureDescriptor {
        label: Some("a saved texture"),
        size: texture.size(),
        mip_level_count: texture.mip_level_count(),
        sample_count: 1,
        dimension: texture.dimension(),
        format: texture.format(),
        usage: COPYABLE,
        view_formats: &[],
    })
}

fn copy_levels(recorder: &mut Recorder, source: &Texture, target: &Texture) {
    for mip_level in 0..source.mip_level_count() {
        let [from, to] = [source, target]
            .map(|texture| wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() });
        let size = source.size().mip_level_size(mip_level, source.dimension());
        recorder.encoder().copy_texture_to_texture(from, to, size);
    }
}
