//! Records that kernels post in any order, and that reach a shelf in a repeatable one.

use glam::UVec4;

use super::{FEW, Packing, Shelf};
use crate::gpu::{Buffer, Count, Gpu, GpuCount, Kernel, Recorder, Shader, library};
use crate::parallel::{ScanKernel, workgroup_scan_wgsl};
use crate::{Result, gpu_struct};

/// More than this would keep one workgroup busy for long while the rest of the device waits.
const MOST_MESSAGES_OF_FEW: u32 = 16_384;

gpu_struct! {
    /// An outbox's place in a buffer of scratch words. It must be zeroed before its first use.
    #[derive(Default)]
    pub(crate) struct OutboxRegion { pub start: u32, pub messages: u32, pub capacity: u32, pub end: u32 }
}

impl OutboxRegion {
    /// Takes room from word `end` on, and moves that past it.
    pub fn place(end: &mut u64, senders: u32, capacity: u32, packing: &Packing) -> Self {
        let start = *end;
        let messages = start + 4 + u64::from(senders).next_multiple_of(4);
        *end = (messages + u64::from(capacity) * (2 + packing.words() as u64)).next_multiple_of(4);
        Self { start: start as u32, messages: messages as u32, capacity, end: *end as u32 }
    }
}

pub(crate) struct Outbox {
    admit: Kernel,
    rank_senders: ScanKernel,
    deliver: Kernel,
    deliver_few: Kernel,
    ranks: Buffer<u32>,
    ranked: GpuCount,
    delivered: GpuCount,
    delivery: Buffer<UVec4>,
}

impl Outbox {
    /// For posting to shelves like this one. Births are given ids; other records keep their tags.
    pub fn new(gpu: &Gpu, shelf: &Shelf, are_births: bool) -> Result<Self> {
        let shader = (shelf.wgsl("outbox").import(GpuCount::wgsl()).declare::<OutboxRegion>())
            .import(workgroup_scan_wgsl(false))
            .source(library!("entities/deliver.wgsl"))
            .constant("RECORD_VECTORS", shelf.packing.words() as u32 / 4)
            .constant("ARE_BIRTHS", are_births);
        let hooks = Shader::new("outbox")
            .declare::<OutboxRegion>()
            .source(library!("entities/rank_senders.wgsl"));
        Ok(Self {
            admit: shader.kernel(gpu, "admit")?,
            rank_senders: ScanKernel::new(gpu, hooks, false)?,
            deliver: shader.kernel(gpu, "deliver")?,
            deliver_few: shader.kernel(gpu, "deliver_few")?,
            ranks: Buffer::new(gpu, "senders", 0)?,
            ranked: GpuCount::new(gpu, 0)?,
            delivered: GpuCount::new(gpu, 0)?,
            delivery: Buffer::new(gpu, "deliveries", 1)?,
        })
    }

    /// `scratch`, and the functions that any sender needs.
    pub fn scratch_wgsl() -> Shader {
        Shader::new("outbox").declare::<OutboxRegion>().source(library!("entities/outbox.wgsl"))
    }

    /// `{name}_post`, and the record `{name}_…`.
    pub fn wgsl(name: &str, packing: &Packing) -> Shader {
        (Self::scratch_wgsl().import(packing.wgsl(name)))
            .constant(&format!("{name}_VECTORS"), packing.words() as u32 / 4)
            .source(library!("entities/post.wgsl").instance(name))
    }

    /// Adds what was posted to `shelf`, as far as `limit` records allow, and empties the outbox.
    pub fn deliver(
        &mut self,
        recorder: &mut Recorder,
        (scratch, region): (&Buffer<u32>, OutboxRegion),
        senders: &Count,
        (shelf, limit): (&Shelf, u32),
    ) -> Result<()> {
        self.ranks.reserve(recorder.gpu(), "senders", senders.max())?;
        let bindings = (shelf.bindings().buffer("scratch", scratch).buffer("ranks", &self.ranks))
            .value("region", &region)
            .count("senders", senders)
            .value("limit", &limit.min(shelf.rows()))
            .buffer("ranked", &self.ranked.launch)
            .buffer("delivered", &self.delivered.launch)
            .buffer("admitted", &self.delivery);
        if senders.max() <= FEW && region.capacity <= MOST_MESSAGES_OF_FEW {
            return recorder.dispatch(&self.deliver_few, 1, &bindings);
        }
        recorder.dispatch(&self.admit, 1, &bindings)?;
        self.rank_senders.record(
            recorder,
            &self.ranked.up_to(senders.max(), 0),
            bindings.clone(),
        )?;
        recorder.dispatch(&self.deliver, self.delivered.up_to(region.capacity, 0), &bindings)
    }
}
