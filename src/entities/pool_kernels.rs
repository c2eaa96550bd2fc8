//! The passes that change a pool between its users' kernels.

use std::ops::Range;

use glam::UVec2;

use super::patches::Patches;
use super::{FEW, Handle, Shelf, Spawned};
use crate::gpu::{Buffer, Count, Gpu, GpuCount, Kernel, Readback, Recorder, Shader, library};
use crate::lazy::made;
use crate::parallel::{ScanKernel, workgroup_scan_wgsl};
use crate::{Result, gpu_struct};

/// Uploads up to this many words share one buffer, so that steady spawning allocates nothing.
const SMALL_UPLOAD: usize = 4096;

gpu_struct! {
    struct HostBatch { first: u32, len: u32, salt: u32, stride: u32, limit: u32 }
}

pub(super) struct PoolKernels {
    append: Kernel,
    admit: Kernel,
    apply_patches: Option<Kernel>,
    cull: Option<Kernel>,
    fetch: Option<Kernel>,
    count_living: Kernel,
    burial: Option<(ScanKernel, Kernel)>,
    bury_few: Option<Kernel>,
    searched: GpuCount,
    moved: GpuCount,
    moves: Buffer<u32>,
    small: Buffer<u32>,
}

impl PoolKernels {
    pub fn new(gpu: &Gpu, shelf: &Shelf) -> Result<Self> {
        Ok(Self {
            append: host_kernel(gpu, shelf, "append")?,
            admit: host_kernel(gpu, shelf, "admit")?,
            apply_patches: None,
            cull: None,
            fetch: None,
            count_living: burial_kernel(gpu, shelf, "count_living")?,
            burial: None,
            bury_few: None,
            searched: GpuCount::new(gpu, 0)?,
            moved: GpuCount::new(gpu, 0)?,
            moves: Buffer::new(gpu, "moves", 0)?,
            small: Buffer::new(gpu, "uploads", SMALL_UPLOAD.max(shelf.packing.words()) as u32)?,
        })
    }

    fn upload(&self, recorder: &mut Recorder, words: &[u32]) -> Result<Buffer<u32>> {
        if words.len() > SMALL_UPLOAD {
            return Buffer::from_slice(recorder.gpu(), "words of new or changed entities", words);
        }
        recorder.write(&self.small, 0, words)?;
        Ok(self.small.clone())
    }

    /// Adds `records`, or copies of it if it is only one, as far as `limit` allows.
    pub fn append(
        &self,
        recorder: &mut Recorder,
        shelf: &Shelf,
        spawned: Spawned,
        records: &[u32],
        limit: u32,
    ) -> Result<()> {
        let Spawned { salt, first, len } = spawned;
        let stride = u32::from(records.len() > shelf.packing.words());
        let bindings = (shelf.bindings())
            .buffer("uploaded", &self.upload(recorder, records)?)
            .value("batch", &HostBatch { first, len, salt, stride, limit });
        recorder.dispatch(&self.append, len, &bindings)?;
        recorder.dispatch(&self.admit, 1, &bindings)
    }

    pub fn patch(
        &mut self,
        recorder: &mut Recorder,
        shelf: &Shelf,
        count: &Count,
        patches: &mut Patches,
    ) -> Result<()> {
        let most_words = recorder.gpu().max_buffer_bytes() as usize / 4;
        patches.pieces(shelf.packing.words(), most_words).try_for_each(|(words, patches)| {
            let bindings = (shelf.bindings().count("count", count))
                .buffer("patches", &self.upload(recorder, &words)?)
                .value("patch_count", &patches);
            let kernel = made(&mut self.apply_patches, || {
                host_kernel(recorder.gpu(), shelf, "apply_patches")
            })?;
            recorder.dispatch(kernel, count, &bindings)
        })
    }

    pub fn cull(
        &mut self,
        recorder: &mut Recorder,
        shelf: &Shelf,
        count: &Count,
        ids: &Range<u32>,
    ) -> Result<()> {
        let bindings = shelf
            .bindings()
            .count("count", count)
            .value("culled_ids", &UVec2::new(ids.start, ids.end));
        let kernel = made(&mut self.cull, || host_kernel(recorder.gpu(), shelf, "cull"))?;
        recorder.dispatch(kernel, count, &bindings)
    }

    /// The entity's record, or zeroes.
    pub fn fetch(
        &mut self,
        recorder: &mut Recorder,
        shelf: &Shelf,
        count: &Count,
        handle: Handle,
    ) -> Result<Readback<u32>> {
        let bindings = shelf
            .bindings()
            .count("count", count)
            .value("wanted", &handle)
            .buffer("fetched", &self.small);
        let record = 0..shelf.packing.words() as u32;
        recorder.clear(&self.small, record.clone())?;
        let kernel = made(&mut self.fetch, || host_kernel(recorder.gpu(), shelf, "fetch"))?;
        recorder.dispatch(kernel, count, &bindings)?;
        recorder.read(&self.small, record)
    }

    /// Counts in what was added, and if there may be `deaths`, takes them out. There are at most
    /// `most` records.
    pub fn settle(
        &mut self,
        recorder: &mut Recorder,
        shelf: &Shelf,
        most: u32,
        deaths: bool,
    ) -> Result<()> {
        let bindings = shelf
            .bindings()
            .buffer("searched", &self.searched.launch)
            .buffer("moved", &self.moved.launch);
        if !deaths {
            return recorder.dispatch(&self.count_living, 1, &bindings);
        }
        let gpu = recorder.gpu().clone();
        self.moves.reserve(&gpu, "moves", shelf.rows() + 1)?;
        let bindings = bindings.buffer("moves", &self.moves);
        if most <= FEW {
            let bury_few = made(&mut self.bury_few, || burial_kernel(&gpu, shelf, "bury_few"))?;
            return recorder.dispatch(bury_few, 1, &bindings);
        }
        recorder.dispatch(&self.count_living, 1, &bindings)?;
        let (scan, fill_holes) = made(&mut self.burial, || {
            Ok((
                ScanKernel::new(&gpu, burial_wgsl(shelf), false)?,
                burial_kernel(&gpu, shelf, "fill_holes")?,
            ))
        })?;
        scan.record(recorder, &self.searched.up_to(most, 0), bindings.clone())?;
        recorder.dispatch(fill_holes, self.moved.up_to(most / 2, 0), &bindings)
    }
}

fn host_kernel(gpu: &Gpu, shelf: &Shelf, entry_point: &str) -> Result<Kernel> {
    let shader = shelf.wgsl("pool").declare::<HostBatch>().source(library!("entities/host.wgsl"));
    shader.constant("RECORD_VECTORS", shelf.packing.words() as u32 / 4).kernel(gpu, entry_point)
}

fn burial_wgsl(shelf: &Shelf) -> Shader {
    shelf.wgsl("burial").import(GpuCount::wgsl()).source(library!("entities/burial.wgsl"))
}

fn burial_kernel(gpu: &Gpu, shelf: &Shelf, entry_point: &str) -> Result<Kernel> {
    burial_wgsl(shelf).import(workgroup_scan_wgsl(false)).kernel(gpu, entry_point)
}
