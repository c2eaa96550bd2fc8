//! Buffers and textures as they were at a savepoint, each copied just before it is first written.

use wgpu::{Texture, TextureUsages};

use crate::Result;
use crate::error::ensure;
use crate::gpu::{Buffer, Recorder};

const COPYABLE: TextureUsages = TextureUsages::COPY_SRC.union(TextureUsages::COPY_DST);

/// A resource of the caller's or of a board, and its copy.
enum Pair {
    Buffers(Buffer<u32>, Buffer<u32>),
    /// Without a copy if it cannot have one.
    Textures(Texture, Option<Texture>),
}

#[derive(Clone, Copy, PartialEq)]
enum CopyState {
    Outdated,
    Recorded,
    Submitted,
}

#[derive(Default)]
pub(super) struct SavedResources(Vec<(Pair, CopyState)>);

impl SavedResources {
    /// Starts a new savepoint, and forgets what the last one had no use for.
    pub fn begin(&mut self) {
        self.0.retain_mut(|(_, state)| {
            std::mem::replace(state, CopyState::Outdated) != CopyState::Outdated
        });
    }

    /// Takes note of what became of the encoder that copies were last recorded into.
    pub fn end_encoder(&mut self, was_submitted: bool) {
        for (_, state) in self.0.iter_mut().filter(|(_, state)| *state == CopyState::Recorded) {
            *state = if was_submitted { CopyState::Submitted } else { CopyState::Outdated };
        }
    }

    pub fn protect_buffer(&mut self, recorder: &mut Recorder, buffer: &Buffer<u32>) -> Result<()> {
        let is_its =
            |pair: &Pair| matches!(pair, Pair::Buffers(known, _) if known.raw() == buffer.raw());
        self.protect(recorder, is_its, |recorder| {
            Ok(Pair::Buffers(
                buffer.clone(),
                Buffer::new(recorder.gpu(), "saved words", buffer.len())?,
            ))
        })
    }

    pub fn protect_texture(&mut self, recorder: &mut Recorder, texture: &Texture) -> Result<()> {
        let is_its = |pair: &Pair| matches!(pair, Pair::Textures(known, _) if known == texture);
        self.protect(recorder, is_its, |recorder| {
            let copy = texture.usage().contains(COPYABLE).then(|| twin_of(recorder, texture));
            Ok(Pair::Textures(texture.clone(), copy.transpose()?))
        })
    }

    fn protect(
        &mut self,
        recorder: &mut Recorder,
        is_its: impl Fn(&Pair) -> bool,
        make: impl FnOnce(&Recorder) -> Result<Pair>,
    ) -> Result<()> {
        if !self.0.iter().any(|(pair, _)| is_its(pair)) {
            self.0.push((make(recorder)?, CopyState::Outdated));
        }
        for (pair, state) in &mut self.0 {
            if is_its(pair) && *state == CopyState::Outdated {
                pair.copy(recorder, false)?;
                *state = CopyState::Recorded;
            }
        }
        Ok(())
    }

    /// Fails, and changes nothing, unless all of them can be put back.
    pub fn restore(&self, recorder: &mut Recorder) -> Result<()> {
        let written = || self.0.iter().filter(|(_, state)| *state == CopyState::Submitted);
        ensure!(
            !written().any(|(pair, _)| matches!(pair, Pair::Textures(_, None))),
            "steps must be run again with more room, but they wrote a texture that cannot be put \
             back: make it with COPY_SRC and COPY_DST, or start with larger capacities"
        );
        written().try_for_each(|(pair, _)| pair.copy(recorder, true))
    }
}

impl Pair {
    fn copy(&self, recorder: &mut Recorder, is_back: bool) -> Result<()> {
        match self {
            Self::Buffers(buffer, copy) if is_back => {
                recorder.copy(copy, 0..copy.len(), buffer, 0)?
            }
            Self::Buffers(buffer, copy) => recorder.copy(buffer, 0..buffer.len(), copy, 0)?,
            Self::Textures(texture, Some(copy)) if is_back => copy_levels(recorder, copy, texture),
            Self::Textures(texture, Some(copy)) => copy_levels(recorder, texture, copy),
            Self::Textures(_, None) => {}
        }
        Ok(())
    }
}

fn twin_of(recorder: &Recorder, texture: &Texture) -> Result<Texture> {
    let descriptor = wgpu::TextureDescriptor {
        label: Some("a saved texture"),
        size: texture.size(),
        mip_level_count: texture.mip_level_count(),
        sample_count: 1,
        dimension: texture.dimension(),
        format: texture.format(),
        usage: COPYABLE,
        view_formats: &[],
    };
    let bytes = texture.format().theoretical_memory_footprint(texture.size());
    recorder.gpu().allocate("a saved texture", bytes, |device| device.create_texture(&descriptor))
}

fn copy_levels(recorder: &mut Recorder, source: &Texture, target: &Texture) {
    for mip_level in 0..source.mip_level_count() {
        let [from, to] = [source, target]
            .map(|texture| wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() });
        let size = source.size().mip_level_size(mip_level, source.dimension());
        recorder.encoder().copy_texture_to_texture(from, to, size);
    }
}
