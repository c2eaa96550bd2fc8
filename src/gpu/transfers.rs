//! Recording clears, copies and uploads.

use std::ops::Range;

use glam::UVec2;
use wgpu::BufferUsages;

use super::uniforms::PAGE_BYTES;
use super::{Bindings, Buffer, Count, GpuCount, GpuType, Recorder, encode};
use crate::Result;
use crate::error::ensure;

impl Recorder<'_> {
    /// Sets a range of elements to zero.
    pub fn clear<T: GpuType>(&mut self, buffer: &Buffer<T>, range: Range<u32>) -> Result<()> {
        let bytes = buffer.byte_range(range.start, range.len() as u64, BufferUsages::COPY_DST)?;
        self.gpu().count_commands(0, 1, bytes.end - bytes.start);
        self.encoder().clear_buffer(buffer.raw(), bytes.start, Some(bytes.end - bytes.start));
        Ok(())
    }

    /// Copies a range of `source` to `target`, from its element `first` on.
    pub fn copy<T: GpuType>(
        &mut self,
        source: &Buffer<T>,
        range: Range<u32>,
        target: &Buffer<T>,
        first: u32,
    ) -> Result<()> {
        ensure!(source.raw() != target.raw(), "a buffer cannot be copied onto itself");
        let from = source.byte_range(range.start, range.len() as u64, BufferUsages::COPY_SRC)?;
        let to = target.byte_range(first, range.len() as u64, BufferUsages::COPY_DST)?;
        self.gpu().count_commands(0, 1, 2 * (to.end - to.start));
        self.encoder().copy_buffer_to_buffer(
            source.raw(),
            from.start,
            target.raw(),
            to.start,
            to.end - to.start,
        );
        Ok(())
    }

    /// Overwrites elements from `first` on, after what is recorded so far and before what follows.
    pub fn write<T: GpuType>(
        &mut self,
        target: &Buffer<T>,
        first: u32,
        values: &[T],
    ) -> Result<()> {
        let to = target.byte_range(first, values.len() as u64, BufferUsages::COPY_DST)?;
        let bytes = to.end - to.start;
        if bytes > PAGE_BYTES as u64 {
            let upload = Buffer::from_slice(&self.gpu().clone(), "uploaded values", values)?;
            return self.copy(&upload, 0..upload.len(), target, first);
        }
        if bytes > 0 {
            let (block, offset) = self.uniforms.push(&self.gpu().clone(), &encode(values))?;
            self.gpu().count_commands(0, 1, 2 * bytes);
            self.encoder().copy_buffer_to_buffer(
                &block.raw,
                offset.into(),
                target.raw(),
                to.start,
                bytes,
            );
        }
        Ok(())
    }

    /// Writes a count, wherever it lives, to one word, such as the instances of an indirect draw.
    pub fn write_count(&mut self, count: &Count, target: &Buffer<u32>, index: u32) -> Result<()> {
        match count {
            Count::Known(count) => self.write(target, index, &[*count]),
            Count::Gpu(count) => self.copy(&count.buffer(), 0..1, target, index),
        }
    }
}

impl<T: GpuType> Buffer<T> {
    /// Makes room for `len` elements, and records a copy of the old ones if that takes a new buffer.
    pub fn grow(&mut self, recorder: &mut Recorder, label: &str, len: u32) -> Result<()> {
        if len > self.len() {
            let grown = Self::new(recorder.gpu(), label, len)?;
            recorder.copy(self, 0..self.len(), &grown, 0)?;
            *self = grown;
        }
        Ok(())
    }
}

impl GpuCount {
    /// Takes the value of `source[index]`, or the maximum if that is less.
    pub fn copy_from(
        &self,
        recorder: &mut Recorder,
        source: &Buffer<u32>,
        index: u32,
    ) -> Result<()> {
        source.byte_range(index, 1, wgpu::BufferUsages::STORAGE)?;
        let bindings = Bindings::new()
            .buffer("source", source)
            .buffer("launch", &self.launch)
            .value("index_and_max", &UVec2::new(index, self.max));
        recorder.dispatch(&self.copy, 1, &bindings)
    }
}
