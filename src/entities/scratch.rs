//! One buffer of words through which all of a world's kernels reach beyond their own entity.
//!
//! It has a header for each pool, and the regions that a [`ScratchPlan`] asks for. Between steps
//! headers, counts and accumulators are zero, so the buffer is no part of a world's state.

use std::ops::Range;

use crate::gpu::{Buffer, Gpu, Shader, library};
use crate::{Result, gpu_struct};

/// The runs of kernels whose births one compaction can deliver.
pub(super) const MOST_RUNS: u32 = 4;
/// A header has a word that is set by a death, two that count births, and the end of the parents
/// of each run.
const HEADER_WORDS: u32 = 4 + MOST_RUNS;

gpu_struct! {
    /// Where births wait for a pool: a count for each parent, and `capacity` messages.
    #[derive(Default)]
    pub(crate) struct BirthOutbox { pub header: u32, pub counts: u32, pub messages: u32, pub capacity: u32 }
}

/// A pool's part of the scratch words.
pub(crate) struct Outbox {
    pub scratch: Buffer<u32>,
    pub place: BirthOutbox,
    /// Those that it has counts for.
    pub parents: u32,
}

/// Room for a list of messages, which gets less than it wants if a binding cannot hold that.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ListRoom {
    pub words_each: u32,
    /// What a step has been heard to need.
    pub needed: u32,
    pub wanted: u32,
}

impl ListRoom {
    /// Makes it enough for one more user.
    pub fn cover(&mut self, words_each: u32, needed: u32, wanted: u32) {
        *self =
            Self { words_each, needed: self.needed.max(needed), wanted: self.wanted.max(wanted) };
    }
}

/// What a step's kernels may use.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct ScratchPlan {
    /// For each pool, its parents and its births.
    pub outboxes: Vec<(u32, ListRoom)>,
    /// Words that each run of a kernel finds zero and leaves so, and words that it may leave dirty.
    pub accumulators: u64,
    pub tables: u64,
    pub claims: ListRoom,
    few_parents: u32,
}

impl ScratchPlan {
    /// For pools that want this room for their births.
    pub fn new(gpu: &Gpu, births: impl Iterator<Item = ListRoom>) -> Self {
        let few_parents = (gpu.max_buffer_bytes() / 256) as u32;
        Self {
            outboxes: births.map(|births| (0, births)).collect(),
            few_parents,
            ..Self::default()
        }
    }

    /// Lets one more kernel spawn into a pool. Runs with few parents share a compaction with any
    /// other, and large ones take turns.
    pub fn add_parents(&mut self, pool: usize, parents: u32) {
        let room = &mut self.outboxes[pool].0;
        *room = (*room).max(parents) + (*room).min(parents).min(self.few_parents);
    }

    fn lists(&self) -> impl Iterator<Item = ListRoom> {
        self.outboxes.iter().map(|(_, births)| *births).chain([self.claims])
    }

    fn list_words(&self, messages: fn(ListRoom) -> u32) -> u64 {
        self.lists().map(|list| u64::from(list.words_each) * u64::from(messages(list))).sum()
    }

    fn fixed_words(&self) -> u64 {
        let outbox =
            |(parents, _): &(u32, _)| u64::from(HEADER_WORDS + parents.next_multiple_of(4));
        u64::from(HEADER_WORDS)
            + self.outboxes.iter().map(outbox).sum::<u64>()
            + self.accumulators
            + self.tables
    }

    /// Fails unless there is room for what has been needed.
    pub fn check_fits(&self, gpu: &Gpu) -> Result<()> {
        check_words(gpu, self.fixed_words() + self.list_words(|list| list.needed))
    }
}

fn check_words(gpu: &Gpu, words: u64) -> Result<()> {
    gpu.check_fits("words for one step's births, claims and lookups", words, 4)
}

#[derive(Default)]
pub(crate) struct Scratch {
    /// Absent until the first step.
    words: Option<Buffer<u32>>,
    pub outboxes: Vec<BirthOutbox>,
    /// Where these regions start.
    pub accumulators: u32,
    pub tables: u32,
    pub claims: u32,
    pub claim_capacity: u32,
    plan: ScratchPlan,
    /// The lookup tables that are still there, each with its pool and that pool's order.
    tables_kept: Vec<(Range<u32>, (usize, u64))>,
}

impl Scratch {
    fn new(gpu: &Gpu, plan: ScratchPlan) -> Result<Self> {
        check_words(gpu, plan.fixed_words())?;
        let free = gpu.max_buffer_bytes() / 4 - plan.fixed_words();
        let (needed, wanted) =
            (plan.list_words(|list| list.needed), plan.list_words(|list| list.wanted));
        let capacity = |list: ListRoom| {
            let least = if needed <= free { list.needed } else { 0 };
            let spare = free - if needed <= free { needed } else { 0 };
            let share = u64::from(list.wanted) * spare / wanted.max(1);
            (u64::from(least) + share).min(list.wanted.max(least).into()) as u32
        };

        // The first header is the world's own. What is read in vectors comes before the rest.
        let mut end = HEADER_WORDS;
        let mut take = |words: u32| {
            end += words;
            end - words
        };
        let start = |(parents, births): &(u32, ListRoom)| BirthOutbox {
            header: take(HEADER_WORDS),
            counts: take(parents.next_multiple_of(4)),
            messages: 0,
            capacity: capacity(*births),
        };
        let mut outboxes: Vec<_> = plan.outboxes.iter().map(start).collect();
        for (outbox, (_, births)) in outboxes.iter_mut().zip(&plan.outboxes) {
            outbox.messages = take(outbox.capacity * births.words_each);
        }
        let (accumulators, tables) = (take(plan.accumulators as u32), take(plan.tables as u32));
        let claim_capacity = capacity(plan.claims);
        let claims = take(claim_capacity * plan.claims.words_each);
        let words = Some(Buffer::new(gpu, "scratch words", end)?);
        Ok(Self {
            words,
            outboxes,
            accumulators,
            tables,
            claims,
            claim_capacity,
            plan,
            tables_kept: Vec::new(),
        })
    }

    /// Between steps, becomes what `plan` asks for.
    pub fn follow(&mut self, gpu: &Gpu, plan: ScratchPlan) -> Result<()> {
        if plan != self.plan {
            *self = Self::new(gpu, plan)?;
        }
        Ok(())
    }

    /// Whether these words hold the lookup table of a pool in this order.
    pub fn has_table(&self, words: &Range<u32>, pool_and_order: (usize, u64)) -> bool {
        self.tables_kept.contains(&(words.clone(), pool_and_order))
    }

    /// Takes note that these words have been written, with a lookup table or with something else.
    pub fn overwrite(&mut self, words: Range<u32>, table: Option<(usize, u64)>) {
        self.tables_kept.retain(|(kept, _)| kept.end.min(words.end) <= kept.start.max(words.start));
        self.tables_kept.extend(table.map(|table| (words, table)));
    }

    pub fn words(&self) -> &Buffer<u32> {
        self.words.as_ref().expect("a step begins by making the scratch words")
    }

    pub fn outbox(&self, pool: usize) -> Outbox {
        Outbox {
            scratch: self.words().clone(),
            place: self.outboxes[pool],
            parents: self.plan.outboxes[pool].0,
        }
    }

    /// `BirthOutbox`, and the places of the words in a header.
    pub fn header_wgsl() -> Shader {
        (Shader::new("scratch").declare::<BirthOutbox>())
            .define("HEADER_DEATHS", 0u32)
            .define("HEADER_BIRTHS", 1u32)
            .define("HEADER_RUN_ENDS", 4u32)
            .define("CLAIM_LIST_LENGTH", 0u32)
    }

    /// Those, and `scratch` with its functions.
    pub fn wgsl() -> Shader {
        Self::header_wgsl().source(library!("entities/scratch.wgsl"))
    }
}
