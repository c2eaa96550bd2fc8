//! The ways in which a kernel reaches beyond its own entity. All share one buffer of scratch words.

use super::state::Parts;
use crate::entities::{Directory, Outbox, OutboxRegion, Shelf};
use crate::gpu::{Bindings, Buffer, Count, Gpu, Kernel, Recorder, library};
use crate::{Result, gpu_struct};

pub(super) const MOST_CHANNELS: usize = 32;
/// One run of a kernel can ask a pool for this many births, or for its capacity if that is more.
const LEAST_BIRTHS: u32 = 16_384;

pub(super) enum Channel {
    Births {
        pool: usize,
        outbox: Outbox,
    },
    Events {
        queue: usize,
        outbox: Outbox,
    },
    /// Finds the entities of the pool that the kernel calls `name`.
    Directory {
        pool: usize,
        name: String,
        directory: Directory,
    },
    /// One word for each entity of a pool, which is settled into a word of its record afterwards.
    Ledger {
        pool: usize,
        entry: Entry,
        word: u32,
        settle: Kernel,
    },
    /// The handles of the entities that have made claims.
    Claimants,
}

/// What a ledger's words are. Agrees with `settle.wgsl`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entry {
    Sum,
    Claim,
    Flags,
}

gpu_struct! {
    struct Settlement { ledger: u32, entry: u32, word: u32, claimants: u32 }
}

impl Channel {
    pub fn ledger(
        gpu: &Gpu,
        (pool, shelf): (usize, &Shelf),
        entry: Entry,
        word: usize,
    ) -> Result<Self> {
        let shader =
            shelf.wgsl("ledger").declare::<Settlement>().source(library!("world/settle.wgsl"));
        Ok(Self::Ledger { pool, entry, word: word as u32, settle: shader.kernel(gpu, "settle")? })
    }
}

pub(super) struct Channels {
    list: Vec<Channel>,
    pub regions: [OutboxRegion; MOST_CHANNELS],
    pub scratch: Buffer<u32>,
    /// The kernel's own pool as it was before the kernel, if it looks into that.
    before: Buffer<u32>,
}

impl Channels {
    pub fn new(gpu: &Gpu, list: Vec<Channel>) -> Result<Self> {
        let nothing = || Buffer::new(gpu, "scratch words", 0);
        Ok(Self { list, regions: Default::default(), scratch: nothing()?, before: nothing()? })
    }

    /// The pools that the kernel spawns into.
    pub fn nurseries(&self) -> impl Iterator<Item = usize> {
        self.list.iter().filter_map(|channel| {
            if let Channel::Births { pool, .. } = channel { Some(*pool) } else { None }
        })
    }

    /// Gets ready for a run over the pool `own`.
    pub fn open(
        &mut self,
        recorder: &mut Recorder,
        parts: &mut Parts,
        own: usize,
    ) -> Result<Bindings> {
        self.lay_out(recorder.gpu(), parts, own)?;
        let mut bindings = Bindings::new().buffer("scratch", &self.scratch);
        for (channel, region) in self.list.iter().zip(self.regions) {
            let Channel::Directory { pool, name, directory } = channel else { continue };
            parts.bring_home(recorder, *pool)?;
            let raw = &parts.pools[*pool].raw;
            let mut records = &raw.shelf.records;
            if *pool == own {
                self.before.reserve(recorder.gpu(), "scratch words", records.len())?;
                raw.shelf.copy_records(recorder, records, &self.before, &raw.count())?;
                records = &self.before;
            }
            directory.build(recorder, (&self.scratch, region.start), records, &raw.count())?;
            bindings = bindings.buffer(format!("{name}_records"), records);
        }
        Ok(bindings)
    }

    fn lay_out(&mut self, gpu: &Gpu, parts: &Parts, own: usize) -> Result<()> {
        let rows = |pool: usize| parts.pools[pool].raw.shelf.rows();
        let (mut regions, mut end) = ([OutboxRegion::default(); MOST_CHANNELS], 0);
        for (channel, region) in self.list.iter().zip(&mut regions) {
            let words = match channel {
                Channel::Births { pool, .. } => {
                    let capacity = rows(*pool).max(LEAST_BIRTHS);
                    *region =
                        OutboxRegion::place(&mut end, rows(own), capacity, parts.packing(*pool));
                    continue;
                }
                Channel::Events { queue, .. } => {
                    let shelf = &parts.queues[*queue].shelf;
                    *region =
                        OutboxRegion::place(&mut end, rows(own), shelf.rows(), &shelf.packing);
                    continue;
                }
                Channel::Directory { pool, .. } => Directory::words(rows(*pool)),
                Channel::Ledger { pool, .. } => rows(*pool).into(),
                Channel::Claimants => 2 * u64::from(rows(own)),
            };
            region.start = end as u32;
            end += words.next_multiple_of(4);
            region.end = end as u32;
        }
        // Outboxes and ledgers start as zeroes, and each use leaves them so.
        if regions != self.regions {
            gpu.check_fits("words for a kernel's births, events and lookups", end, 4)?;
            (self.regions, self.scratch) =
                (regions, Buffer::new(gpu, "scratch words", end as u32)?);
        }
        Ok(())
    }

    /// Carries out what the run asked for.
    pub fn close(
        &mut self,
        recorder: &mut Recorder,
        parts: &mut Parts,
        senders: &Count,
    ) -> Result<()> {
        let claimants = self.list.iter().position(|channel| matches!(channel, Channel::Claimants));
        let claimants = claimants.map_or(0, |index| self.regions[index].start);
        for (channel, region) in self.list.iter_mut().zip(self.regions) {
            match channel {
                Channel::Births { pool, outbox } => {
                    let pool = &mut parts.pools[*pool].raw;
                    outbox.deliver(
                        recorder,
                        (&self.scratch, region),
                        senders,
                        (&pool.shelf, pool.capacity),
                    )?;
                    pool.has_births = true;
                }
                Channel::Events { queue, outbox } => {
                    let queue = &mut parts.queues[*queue];
                    outbox.deliver(
                        recorder,
                        (&self.scratch, region),
                        senders,
                        (&queue.shelf, u32::MAX),
                    )?;
                    queue.has_events = true;
                }
                Channel::Ledger { pool, entry, word, settle } => {
                    let pool = &mut parts.pools[*pool].raw;
                    let settlement = Settlement {
                        ledger: region.start,
                        entry: *entry as u32,
                        word: *word,
                        claimants,
                    };
                    let bindings = (pool.shelf.bindings().buffer("scratch", &self.scratch))
                        .count("count", &pool.count())
                        .value("settlement", &settlement);
                    recorder.dispatch(settle, pool.count(), &bindings)?;
                    pool.has_deaths |= *entry == Entry::Flags;
                }
                Channel::Directory { .. } | Channel::Claimants => {}
            }
        }
        Ok(())
    }
}
