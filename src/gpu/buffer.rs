//! Typed storage buffers, and strided views of them.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use wgpu::BufferUsages;

use super::{Bindings, Count, Gpu, GpuType, Recorder, Usage, encode, lock};
use crate::Result;
use crate::error::ensure;

/// An array of `T` on the device. Clones share the memory.
#[derive(Clone)]
pub struct Buffer<T> {
    pub(super) memory: Arc<Memory>,
    len: u32,
    element: PhantomData<T>,
}

/// A wgpu buffer whose end can be watched, so that cached bind groups do not keep it alive.
pub(super) struct Memory {
    pub raw: wgpu::Buffer,
    /// Absent if it is the caller's.
    _counted: Option<Counted>,
}

impl Memory {
    pub fn uncounted(raw: wgpu::Buffer) -> Arc<Self> {
        Arc::new(Self { raw, _counted: None })
    }
}

/// Bytes that count in a device's [`Usage`] until this is dropped.
pub(super) struct Counted(Arc<Mutex<Usage>>, u64);

impl Counted {
    pub fn new(gpu: &Gpu, bytes: u64) -> Self {
        gpu.count_allocation();
        lock(&gpu.0.usage).bytes += bytes;
        Self(gpu.0.usage.clone(), bytes)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        lock(&self.0).bytes -= self.1;
    }
}

impl<T: GpuType> Buffer<T> {
    /// Bytes from one element to the next.
    pub const STRIDE: u64 = T::LAYOUT.stride() as u64;

    /// `len` zeroed elements. `label` is a plural noun, and names the buffer in errors.
    pub fn new(gpu: &Gpu, label: &str, len: u32) -> Result<Self> {
        gpu.check_fits(label, len.max(1).into(), Self::STRIDE)?;
        // Never empty, and in whole 16-byte vectors, so that kernels may load four words at once.
        let size = (u64::from(len.max(1)) * Self::STRIDE).next_multiple_of(16);
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage: BufferUsages::STORAGE
                | BufferUsages::UNIFORM
                | BufferUsages::VERTEX
                | BufferUsages::INDIRECT
                | BufferUsages::COPY_SRC
                | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        };
        let raw = gpu.allocate(label, size, |device| device.create_buffer(&descriptor))?;
        let memory = Arc::new(Memory { raw, _counted: Some(Counted::new(gpu, size)) });
        Ok(Self { memory, len, element: PhantomData })
    }

    /// A buffer that holds `values`.
    pub fn from_slice(gpu: &Gpu, label: &str, values: &[T]) -> Result<Self> {
        gpu.check_fits(label, values.len() as u64, Self::STRIDE)?;
        let buffer = Self::new(gpu, label, values.len() as u32)?;
        buffer.write(gpu, 0, values)?;
        Ok(buffer)
    }

    /// Wraps the caller's own buffer. Keep the wrapper: bind groups are cached for its lifetime.
    pub fn from_wgpu(raw: &wgpu::Buffer) -> Self {
        Self::over(Memory::uncounted(raw.clone()))
    }

    pub(super) fn over(memory: Arc<Memory>) -> Self {
        let len = (memory.raw.size() / Self::STRIDE).min(u32::MAX.into()) as u32;
        Self { memory, len, element: PhantomData }
    }

    /// The wgpu buffer, for the caller's own pipelines.
    pub fn raw(&self) -> &wgpu::Buffer {
        &self.memory.raw
    }

    /// The number of elements.
    pub fn len(&self) -> u32 {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The same memory, seen as elements of another type.
    pub fn cast<U: GpuType>(&self) -> Buffer<U> {
        let len = (u64::from(self.len) * Self::STRIDE / Buffer::<U>::STRIDE) as u32;
        Buffer { memory: self.memory.clone(), len, element: PhantomData }
    }

    /// Makes room for `len` elements. The contents are zeroes if the buffer had to grow.
    pub(crate) fn reserve(&mut self, gpu: &Gpu, label: &str, len: u32) -> Result<()> {
        if len > self.len {
            *self = Self::new(gpu, label, len)?;
        }
        Ok(())
    }

    /// Makes room for `len` elements, and records a copy of the old ones if that takes a new buffer.
    pub fn grow(&mut self, recorder: &mut Recorder, label: &str, len: u32) -> Result<()> {
        if len > self.len {
            let grown = Self::new(recorder.gpu(), label, len)?;
            recorder.copy(self, 0..self.len, &grown, 0)?;
            *self = grown;
        }
        Ok(())
    }

    /// Overwrites elements from `first` on, before everything in the next submit. For a write that
    /// keeps its place among dispatches, see [`Recorder::write`](super::Recorder::write).
    pub fn write(&self, gpu: &Gpu, first: u32, values: &[T]) -> Result<()> {
        let offset = self.byte_range(first, values.len() as u64, BufferUsages::COPY_DST)?.start;
        let bytes = encode(values);
        // wgpu makes a staging buffer for them.
        gpu.allocate("an upload", bytes.len() as u64, |_| {
            gpu.queue().write_buffer(self.raw(), offset, &bytes);
        })
    }

    /// Submits a copy of the whole buffer to the host, and resolves to it.
    pub async fn read(&self, gpu: &Gpu) -> Result<Vec<T>> {
        gpu.run(|recorder| recorder.read(self, 0..self.len)).await?.wait().await
    }

    /// The blocking twin of [`Buffer::read`].
    pub fn read_blocking(&self, gpu: &Gpu) -> Result<Vec<T>> {
        pollster::block_on(self.read(gpu))
    }

    /// The bytes of `count` elements from `first` on, if the buffer has them and allows `usage`.
    pub(super) fn byte_range(
        &self,
        first: u32,
        count: u64,
        usage: BufferUsages,
    ) -> Result<std::ops::Range<u64>> {
        let end = u64::from(first) + count;
        ensure!(end <= self.len.into(), "elements {first}..{end} of a buffer of {}", self.len);
        ensure!(self.raw().usage().contains(usage), "the buffer was made without {usage:?}");
        Ok(u64::from(first) * Self::STRIDE..end * Self::STRIDE)
    }
}

/// One value in each record of any buffer: how primitives and grids take their input.
#[derive(Clone)]
pub struct Column<T> {
    pub(crate) words: Buffer<u32>,
    /// In words, as is `offset`.
    pub(crate) stride: u32,
    pub(crate) offset: u32,
    pub(crate) count: Count,
    element: PhantomData<T>,
}

impl<T: GpuType> Column<T> {
    /// The `T` that lies `offset` bytes into each of `count` records, `stride` bytes apart.
    pub fn new<R: GpuType>(
        buffer: &Buffer<R>,
        stride: u32,
        offset: u32,
        count: impl Into<Count>,
    ) -> Result<Self> {
        let (count, words) = (count.into(), buffer.cast::<u32>());
        ensure!(
            stride > 0 && stride.is_multiple_of(4) && offset.is_multiple_of(4),
            "stride {stride} and offset {offset} must be multiples of 4 bytes, the stride above 0"
        );
        let last = u64::from(count.max().saturating_sub(1)) * u64::from(stride);
        let needed = last + u64::from(offset) + T::LAYOUT.size as u64;
        let size = u64::from(words.len()) * 4;
        ensure!(
            count.max() == 0 || needed <= size,
            "{} records with stride {stride} and offset {offset} need {needed} bytes, \
             but the buffer has {size}",
            count.max()
        );
        Ok(Self { words, stride: stride / 4, offset: offset / 4, count, element: PhantomData })
    }

    /// The first `count` elements of a buffer.
    pub fn first(buffer: &Buffer<T>, count: impl Into<Count>) -> Result<Self> {
        Self::new(buffer, Buffer::<T>::STRIDE as u32, 0, count)
    }

    /// How many values there are.
    pub fn count(&self) -> &Count {
        &self.count
    }

    /// The wgpu buffer, the bytes from one value to the next, and the byte of the first: all that
    /// a vertex buffer of the caller's own needs.
    pub fn raw(&self) -> (&wgpu::Buffer, u64, u64) {
        (self.words.raw(), 4 * u64::from(self.stride), 4 * u64::from(self.offset))
    }

    /// Whether the values are consecutive words that can be loaded four at a time.
    pub(crate) fn is_packed(&self) -> bool {
        (self.stride, self.offset) == (1, 0) && self.words.raw().size().is_multiple_of(16)
    }

    /// Binds it for a kernel, as `source: array<u32>`, `source_layout: vec2u` with the stride and
    /// the offset in words, and `count: u32`.
    pub fn bindings(&self) -> Bindings {
        Bindings::new()
            .buffer("source", &self.words)
            .value("source_layout", &glam::UVec2::new(self.stride, self.offset))
            .count("count", &self.count)
    }
}

impl<T: GpuType> From<&Buffer<T>> for Column<T> {
    fn from(buffer: &Buffer<T>) -> Self {
        Self::first(buffer, buffer.len).expect("a buffer holds its own elements")
    }
}

impl<T: GpuType> From<&Column<T>> for Column<T> {
    fn from(column: &Column<T>) -> Self {
        column.clone()
    }
}
