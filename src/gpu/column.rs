//! A strided view of a buffer.

use std::marker::PhantomData;

use super::{Bindings, Buffer, Count, GpuType};
use crate::Result;
use crate::error::ensure;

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
        Self::first(buffer, buffer.len()).expect("a buffer holds its own elements")
    }
}

impl<T: GpuType> From<&Column<T>> for Column<T> {
    fn from(column: &Column<T>) -> Self {
        column.clone()
    }
}
