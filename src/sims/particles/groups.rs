//! The host's book of groups: where each lies in the pool, and when it began, paused and ends.
//!
//! A group's slots are fixed, and each slot's births follow from the clock. So nothing on the GPU
//! allocates or can overflow, and the host knows every count without asking.

use std::collections::BTreeSet;
use std::ops::Range;

use glam::UVec2;
use range_alloc::RangeAllocator;
use slotmap::{Key, SlotMap};

use super::effect::{MOST_GENERATIONS, NEVER, Recipe};
use super::{Effect, EmitterId, Release};
use crate::error::{Short, ensure};
use crate::{Error, Result, gpu_struct};

slotmap::new_key_type! {
    /// The particles of one `emit`, and all that they give off.
    pub struct Group;
}

gpu_struct! {
    /// One generation of a group, as `update.wgsl` reads it. Times are in ticks since `began`.
    pub(super) struct Brood {
        recipe: Recipe,
        pub first: u32,
        pub count: u32,
        // Its parents' first slot, and each one's children, which is 0 if it has no parents.
        first_parent: u32,
        children: u32,
        // A steady release's slots are born `spacing` apart, and again after each `period`.
        spacing: f32,
        pub period: u32,
        emitter: u32,
        seed: u32,
        began: UVec2,
        stopped: u32,
        // In the update `resumes`, it has last been updated at the time `paused`.
        resumes: u32,
        paused: UVec2,
    }
}

pub(super) struct Entry {
    pub emitter: EmitterId,
    pub slots: Range<u32>,
    pub broods: Vec<Brood>,
    pub is_shown: bool,
    began: u64,
    /// The longest that a particle and its descendants last, if they all die.
    span: Option<u64>,
    ends: Option<u64>,
}

/// Particles are born and die on ticks of 1/60 s. The host counts time in these parts of one.
pub(super) const TICK: u64 = 1 << 16;

/// Whole ticks, and the parts of another.
pub(super) fn in_ticks(time: u64) -> UVec2 {
    UVec2::new((time / TICK) as u32, (time % TICK) as u32)
}

/// The time, the updates so far, and the time of the last update.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    pub now: u64,
    pub updates: u32,
    pub updated: u64,
}

pub(super) struct Groups {
    pub entries: SlotMap<Group, Entry>,
    pub slots: RangeAllocator<u32>,
    /// Whether any have come, gone or changed since this was last cleared.
    pub has_changed: bool,
    ending: BTreeSet<(u64, Group)>,
    emits: u32,
}

/// Where a slot map keeps a key's value.
pub(super) fn index_of(key: impl Key) -> u32 {
    key.data().as_ffi() as u32
}

impl Groups {
    pub fn new(capacity: u32) -> Self {
        Self {
            entries: SlotMap::default(),
            slots: RangeAllocator::new(0..capacity),
            has_changed: true,
            ending: BTreeSet::new(),
            emits: 0,
        }
    }

    /// `room` is given a number of slots that is needed, and returns how many the pool may have.
    pub fn add(
        &mut self,
        emitter: EmitterId,
        effect: &Effect,
        clock: Clock,
        room: impl Fn(u64) -> Result<u32>,
    ) -> Result<Group> {
        let generations: Vec<_> = effect.generations().collect();
        ensure!(
            generations.len() <= MOST_GENERATIONS,
            "an effect has up to {MOST_GENERATIONS} generations, not {}",
            generations.len()
        );
        let recipes =
            generations.iter().map(|effect| effect.recipe()).collect::<Result<Vec<_>>>()?;
        let span = generations
            .iter()
            .map(|effect| Some(u64::from(effect.life_in_steps()?[1])))
            .sum::<Option<u64>>();

        let (roots, spacing, period) = match effect.release {
            Release::Burst(count) => (count.into(), 0.0, 0),
            Release::PerSecond(rate) => {
                ensure!(
                    (1e-4..=1e9).contains(&rate),
                    "a rate must be from 0.0001 to 1e9 a second, not {}",
                    Short(rate)
                );
                let span = span.ok_or_else(|| {
                    Error::Input("a steady release needs a life in every generation".into())
                })?;
                // A slot is used again once its particle's descendants are gone. Whole seconds keep usual rates exact.
                let slots = (f64::from(rate) * span.div_ceil(60) as f64).ceil();
                let period = (slots * 60.0 / f64::from(rate)).round();
                (slots as u64, (period / slots) as f32, period as u32)
            }
        };
        let mut counts = vec![roots];
        for child in &generations[1..] {
            let Release::Burst(children) = child.release else {
                return Err(Error::Input(
                    "what a particle gives off as it dies must be a burst".into(),
                ));
            };
            counts.push(counts[counts.len() - 1].saturating_mul(children.into()));
        }
        let slots =
            self.allocate(counts.iter().fold(0, |sum, &count| count.saturating_add(sum)), room)?;

        let (seed, mut first, mut broods) =
            (effect.seed.unwrap_or(!self.emits), slots.start, Vec::<Brood>::new());
        for (recipe, count) in recipes.into_iter().zip(counts.iter().map(|&count| count as u32)) {
            let (first_parent, children) = broods
                .last()
                .map_or((0, 0), |parents| (parents.first, count / parents.count.max(1)));
            let (emitter, began, resumes) = (index_of(emitter), in_ticks(clock.now), clock.updates);
            broods.push(Brood {
                recipe,
                first,
                count,
                first_parent,
                children,
                spacing,
                period,
                emitter,
                seed,
                began,
                stopped: NEVER,
                resumes,
                paused: UVec2::new(NEVER, 0),
            });
            first += count;
        }
        let group = self.entries.insert(Entry {
            emitter,
            slots,
            broods,
            is_shown: true,
            began: clock.now,
            span,
            ends: None,
        });
        (self.emits, self.has_changed) = (self.emits.wrapping_add(1), true);
        if period == 0 {
            self.stop(group, clock)?;
        }
        Ok(group)
    }

    fn allocate(&mut self, count: u64, room: impl Fn(u64) -> Result<u32>) -> Result<Range<u32>> {
        room(count)?;
        if count == 0 {
            return Ok(0..0);
        }
        loop {
            if let Ok(slots) = self.slots.allocate_range(count as u32) {
                return Ok(slots);
            }
            let used = self.slots.allocated_ranges().last().map_or(0, |used| used.end);
            let (needed, end) = (u64::from(used) + count, self.slots.initial_range().end);
            self.slots
                .grow_to(needed.max(u64::from(end + end / 4)).min(room(needed)?.into()) as u32);
        }
    }

    fn get(&mut self, group: Group) -> Result<&mut Entry> {
        self.entries.get_mut(group).ok_or_else(stale)
    }

    pub fn remove(&mut self, group: Group) -> Result<()> {
        let entry = self.entries.remove(group).ok_or_else(stale)?;
        if !entry.slots.is_empty() {
            self.slots.free_range(entry.slots);
        }
        entry.ends.map(|ends| self.ending.remove(&(ends, group)));
        self.has_changed = true;
        Ok(())
    }

    pub fn set_shown(&mut self, group: Group, is_shown: bool, clock: Clock) -> Result<()> {
        let entry = self.get(group)?;
        if is_shown == std::mem::replace(&mut entry.is_shown, is_shown) {
            return Ok(());
        }
        for brood in &mut entry.broods {
            match is_shown {
                true => brood.resumes = clock.updates,
                false if brood.resumes != clock.updates => {
                    brood.paused = in_ticks(clock.updated - entry.began)
                }
                false => {}
            }
        }
        self.has_changed = true;
        Ok(())
    }

    /// Ends a group's births. If its particles all die, it is returned when the last has.
    pub fn stop(&mut self, group: Group, clock: Clock) -> Result<()> {
        let entry = self.get(group)?;
        if entry.broods[0].stopped == NEVER {
            entry.broods[0].stopped = in_ticks(clock.now - entry.began).x;
            entry.ends = entry.span.map(|span| clock.now + span * TICK);
            let ends = entry.ends;
            self.ending.extend(ends.map(|ends| (ends, group)));
            self.has_changed = true;
        }
        Ok(())
    }

    pub fn remove_ended(&mut self, now: u64) -> Result<()> {
        while let Some(&(_, group)) = self.ending.first().filter(|(ends, _)| *ends <= now) {
            self.remove(group)?;
        }
        Ok(())
    }

    /// Makes up for the update that would have followed `clock`, whose encoder was dropped.
    pub fn rewind(&mut self, clock: Clock) {
        let broods = self.entries.values_mut().flat_map(|entry| &mut entry.broods);
        broods
            .filter(|brood| brood.resumes.wrapping_sub(clock.updates) < 1 << 31)
            .for_each(|brood| brood.resumes = clock.updates);
        self.has_changed = true;
    }
}

pub(super) fn stale() -> Error {
    Error::StaleHandle { what: "group" }
}
