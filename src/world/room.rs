//! Keeping room for what steps may add, and telling when they lacked it.

use super::World;
use super::state::Parts;
use crate::Result;
use crate::entities::{Headroom, ScratchPlan};
use crate::gpu::{Buffer, Recorder};
use crate::spatial::Contact;

impl World {
    /// Sets the room that [`World::step`] keeps, 131,072 unless set. The steps that have not been
    /// read back share room for this many births into each pool and this many events, and each may
    /// have this many contacts and claims with a priority. If the entities that can cause them are
    /// more, there is room for one each.
    ///
    /// [`World::run`] needs none, because it can go back.
    pub fn set_headroom(&mut self, headroom: u32) {
        self.headroom = headroom;
    }

    pub(super) fn make_room(&mut self, recorder: &mut Recorder, headroom: Headroom) -> Result<()> {
        let entities: Vec<_> = self.parts.pools.iter().map(|pool| pool.raw.expected()).collect();
        for (index, pool) in self.parts.pools.iter_mut().enumerate() {
            let is_parent = |parent: &usize| {
                let mut programs = self.programs.iter().filter(|program| program.pool() == *parent);
                *parent == index
                    || programs
                        .any(|program| program.channels.spawns_into().any(|pool| pool == index))
            };
            let parents =
                (0..entities.len()).filter(is_parent).map(|parent| entities[parent]).sum();
            pool.raw
                .make_room(recorder, if pool.raw.breeds { headroom.among(parents) } else { 0 })?;
        }
        self.parts.events.make_room(recorder, headroom, entities.iter().sum())?;
        let plan = self.plan_scratch();
        self.parts.scratch.follow(&self.gpu, plan)
    }

    fn plan_scratch(&self) -> ScratchPlan {
        let births = self.parts.pools.iter().map(|pool| pool.raw.birth_room());
        let mut plan = ScratchPlan::new(&self.gpu, births);
        for program in &self.programs {
            program.channels.add_to(&mut plan, &self.parts, self.headroom);
        }
        plan
    }

    pub(super) fn may_lack_room(&self) -> bool {
        !self.parts.events.queues.is_empty()
            || !self.parts.contacts.is_empty()
            || self.parts.pools.iter().any(|pool| pool.raw.breeds && pool.raw.grows())
            || self.programs.iter().any(|program| program.channels.has_priorities())
    }

    /// Fails if the device can never have the room that a step lacked.
    pub(super) fn check_limits(&self) -> Result<()> {
        let Parts { pools, events, contacts, .. } = &self.parts;
        pools.iter().try_for_each(|pool| pool.raw.check_limit(&self.gpu))?;
        events.check_limit(&self.gpu)?;
        for pairs in contacts.iter().filter_map(|contacts| contacts.raw.shortage()) {
            self.gpu.check_fits(
                "contacts",
                u64::from(pairs).next_multiple_of(4),
                Buffer::<Contact>::STRIDE,
            )?;
        }
        self.plan_scratch().check_fits(&self.gpu)
    }
}

impl Parts {
    pub fn have_lacked_room(&self) -> bool {
        self.pools.iter().any(|pool| pool.raw.has_lost_any())
            || self.events.has_lost_any()
            || self.contacts.iter().any(|contacts| contacts.raw.shortage().is_some())
    }
}
