//! Recording work into the caller's encoder.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use wgpu::BufferUsages;

use super::binder::Bound;
use super::encode;
use super::layout::GpuType;
use super::profiler::Timestamps;
use super::readback::StagingCopy;
use super::submit::{Awaited, Submission};
use super::uniforms::{PAGE_BYTES, UniformWriter};
use super::{Attempt, Bindings, Buffer, Count, Gpu, GpuCount, Kernel, Readback, lock};
use crate::Result;
use crate::error::ensure;

/// Agrees with `prelude.wgsl`.
const WORKGROUPS_PER_ROW: u32 = 1024;

/// What one invocation of a strided dispatch takes at most.
const MOST_ITEMS_EACH: u32 = 256;

/// The passes in one of teem's submits. Each takes up to three of Metal's 4,096 command buffers.
pub(super) const MOST_PASSES: u32 = 256;

/// Puts dispatches, copies and read-backs into an encoder, in order. It never submits.
///
/// Drop it before finishing the encoder.
pub struct Recorder<'a> {
    gpu: Gpu,
    encoder: &'a mut wgpu::CommandEncoder,
    /// Dispatches share a pass until something else needs the encoder.
    pass: Option<wgpu::ComputePass<'static>>,
    after_pass: Vec<StagingCopy>,
    pub(super) uniforms: UniformWriter,
    timestamps: Option<Arc<Timestamps>>,
    timed: Vec<String>,
    /// Absent if the caller submits.
    submission: Option<Arc<Mutex<Submission>>>,
}

impl<'a> Recorder<'a> {
    /// Starts recording into `encoder`.
    pub fn new(gpu: &Gpu, encoder: &'a mut wgpu::CommandEncoder) -> Self {
        let submission = lock(&gpu.0.submissions).get(&std::ptr::from_ref(encoder).addr()).cloned();
        Self {
            gpu: gpu.clone(),
            encoder,
            pass: None,
            after_pass: Vec::new(),
            uniforms: Default::default(),
            timestamps: lock(&gpu.0.timestamps).upgrade(),
            timed: Vec::new(),
            submission,
        }
    }

    /// The device that the work is for.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The encoder, for the caller's own commands.
    pub fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.end_pass();
        self.encoder
    }

    fn end_pass(&mut self) {
        self.pass = None;
        self.after_pass.drain(..).for_each(|copy| copy.record(&self.gpu, self.encoder));
    }

    /// Where teem submits, puts what follows in another submit than what came before.
    pub(crate) fn split_submit(&mut self) {
        if let Some(submission) = self.submission.clone() {
            let next = self.gpu.device().create_command_encoder(&Default::default());
            let mut submission = lock(&submission);
            submission.earlier.push(std::mem::replace(self.encoder(), next));
            submission.passes = 0;
        }
    }

    /// Ends any pass, and makes sure that the submit has room for another.
    fn before_pass(&mut self) {
        self.end_pass();
        let Some(submission) = self.submission.clone() else { return };
        if lock(&submission).passes == MOST_PASSES {
            self.split_submit();
        }
        lock(&submission).passes += 1;
    }

    fn awaited(&self) -> Awaited {
        self.submission.as_ref().and_then(|submission| lock(submission).awaited.clone())
    }

    /// Runs `kernel` over `count` items. At least one workgroup runs, and the last ones may reach
    /// past the count.
    pub fn dispatch(
        &mut self,
        kernel: &Kernel,
        count: impl Into<Count>,
        bindings: &Bindings,
    ) -> Result<()> {
        let Some((counters, cut_short)) = &kernel.watch else {
            return self.launch(kernel, count.into(), bindings);
        };
        kernel.check()?;
        self.launch(kernel, count.into(), &bindings.clone().buffer("loop_watch", counters))?;
        self.submission.iter().for_each(|submission| lock(submission).watched.push(kernel.clone()));
        lock(cut_short).follow(self, counters, 0)
    }

    fn launch(&mut self, kernel: &Kernel, count: Count, bindings: &Bindings) -> Result<()> {
        let Bound { group, offsets, bytes } =
            kernel.binder.bind(&self.gpu, bindings, &mut self.uniforms)?;
        let pipeline = &kernel.pipeline;

        let profiler = self.timestamps.clone();
        let timestamp_writes = profiler.as_ref().and_then(|timestamps| {
            timestamps.next(&mut self.timed, &pipeline.interface.label, self.submission.is_some())
        });
        let is_timed = timestamp_writes.is_some();
        if is_timed || self.pass.is_none() {
            self.before_pass();
        }
        let pass = self.pass.get_or_insert_with(|| {
            self.gpu.count_pass();
            let descriptor = wgpu::ComputePassDescriptor { label: Some("teem"), timestamp_writes };
            self.encoder.begin_compute_pass(&descriptor).forget_lifetime()
        });
        pass.set_pipeline(&pipeline.raw);
        pass.set_bind_group(0, &group, &offsets);
        let [groups, busy] = [count.max(), count.likely()]
            .map(|items| items.div_ceil(pipeline.items_per_workgroup).max(1));
        let tuning = self.gpu.tuning();
        let affordable = u64::from(tuning.idle_workgroups)
            + u64::from(tuning.idle_per_busy_workgroup) * u64::from(busy);
        let is_indirect = u64::from(groups - busy) > affordable;
        match &count {
            Count::Gpu(count) if is_indirect => {
                let offset = GpuCount::arguments_offset(pipeline.items_per_workgroup);
                pass.dispatch_workgroups_indirect(count.launch.raw(), offset);
            }
            _ if groups <= 65_535 => pass.dispatch_workgroups(groups, 1, 1),
            _ => {
                pass.dispatch_workgroups(WORKGROUPS_PER_ROW, groups.div_ceil(WORKGROUPS_PER_ROW), 1)
            }
        }
        self.gpu.count_dispatch(bytes, is_indirect);
        if is_timed {
            self.end_pass();
        }
        Ok(())
    }

    /// Runs a kernel whose invocations take items in turn, of which there are at most `most` and
    /// probably far fewer.
    pub(crate) fn dispatch_strided(
        &mut self,
        kernel: &Kernel,
        most: u32,
        bindings: &Bindings,
    ) -> Result<()> {
        let invocations = (most / MOST_ITEMS_EACH).max(self.gpu.tuning().busy_invocations);
        self.dispatch(kernel, invocations.min(most), bindings)
    }

    /// Begins a render pass, which a profiler times as it does a dispatch.
    pub(crate) fn render_pass(
        &mut self,
        descriptor: wgpu::RenderPassDescriptor,
    ) -> wgpu::RenderPass<'_> {
        self.before_pass();
        let writes = self.timestamps.as_ref().and_then(|timestamps| {
            timestamps.next(&mut self.timed, "drawing", self.submission.is_some())
        });
        let timestamp_writes = writes.map(|writes| wgpu::RenderPassTimestampWrites {
            query_set: writes.query_set,
            beginning_of_pass_write_index: writes.beginning_of_pass_write_index,
            end_of_pass_write_index: writes.end_of_pass_write_index,
        });
        self.encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor { timestamp_writes, ..descriptor })
    }

    /// Calls `callback` once the encoder's work is done, or drops it if the encoder is dropped.
    pub(crate) fn when_done(&mut self, callback: impl FnOnce() + Send + 'static) {
        let awaited = self.awaited();
        self.encoder.on_submitted_work_done(move || {
            callback();
            drop(awaited);
        });
    }

    /// Sets a range of elements to zero.
    pub fn clear<T: GpuType>(&mut self, buffer: &Buffer<T>, range: Range<u32>) -> Result<()> {
        let bytes = buffer.byte_range(range.start, range.len() as u64, BufferUsages::COPY_DST)?;
        self.gpu.count_transfer(bytes.end - bytes.start);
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
        self.gpu.count_transfer(2 * (to.end - to.start));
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
            let upload = Buffer::from_slice(&self.gpu, "uploaded values", values)?;
            return self.copy(&upload, 0..upload.len(), target, first);
        }
        if bytes > 0 {
            let (block, offset) = self.uniforms.push(&self.gpu, &encode(values))?;
            self.gpu.count_transfer(2 * bytes);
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

    /// Sends a range of elements, as they are at this point, to the host.
    pub fn read<T: GpuType>(
        &mut self,
        buffer: &Buffer<T>,
        range: Range<u32>,
    ) -> Result<Readback<T>> {
        let mut readback = self.read_at_once(buffer, range)?;
        let attempt =
            self.submission.as_ref().and_then(|submission| lock(submission).attempt.clone());
        readback.confirmed = attempt.map(|attempt| attempt.confirmation());
        Ok(readback)
    }

    /// Holds back what is read from here on, in a submit of teem's, until `attempt` is confirmed.
    pub(crate) fn make_part_of(&mut self, attempt: &Attempt) {
        self.submission
            .iter()
            .for_each(|submission| lock(submission).attempt = Some(attempt.clone()));
    }

    /// As [`Recorder::read`], whatever becomes of the attempt.
    pub(super) fn read_at_once<T: GpuType>(
        &mut self,
        buffer: &Buffer<T>,
        range: Range<u32>,
    ) -> Result<Readback<T>> {
        self.end_pass();
        let readback = self.read_after_pass(buffer, range)?.expect("no copy was waiting");
        self.end_pass();
        Ok(readback)
    }

    /// Sends a buffer to the host as it will be when the pass ends, which this does not hasten.
    /// Returns nothing if that has been asked for already.
    pub(super) fn read_after_pass<T: GpuType>(
        &mut self,
        buffer: &Buffer<T>,
        range: Range<u32>,
    ) -> Result<Option<Readback<T>>> {
        let bytes = buffer.byte_range(range.start, range.len() as u64, BufferUsages::COPY_SRC)?;
        if self.after_pass.iter().any(|copy| copy.source == *buffer.raw() && copy.range == bytes) {
            return Ok(None);
        }
        let (readback, copy) =
            Readback::new(&self.gpu, self.encoder, buffer.raw(), bytes, self.awaited())?;
        self.after_pass.push(copy);
        Ok(Some(readback))
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        self.end_pass();
        if let Some(timestamps) = &self.timestamps {
            let awaited = self.awaited();
            timestamps.resolve(self.encoder, std::mem::take(&mut self.timed), awaited);
        }
        self.uniforms.finish(&self.gpu, self.encoder);
    }
}
