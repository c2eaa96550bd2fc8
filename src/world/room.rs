//! Keeping room for what steps may add, and telling when they lacked it.

use super::World;
use crate::entities::{Headroom, ScratchPlan};
use crate::gpu::Recorder;
use crate::{Error, Result};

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
        self.parts.each().try_for_each(|part| part.make_room(recorder, headroom, &entities))?;
        let plan = self.plan_scratch();
        self.parts.scratch.follow(&self.gpu, plan)?;
        for (index, pool) in self.parts.pools.iter_mut().enumerate() {
            pool.raw.outbox = Some(self.parts.scratch.outbox(index));
        }
        Ok(())
    }

    fn plan_scratch(&self) -> ScratchPlan {
        let births = self.parts.pools.iter().map(|pool| pool.raw.birth_room());
        let mut plan = ScratchPlan::new(&self.gpu, births);
        for program in &self.programs {
            program.channels.add_to(&mut plan, &self.parts, self.headroom);
        }
        plan
    }

    pub(super) fn may_lack_room(&mut self) -> bool {
        self.parts.each().any(|part| part.may_lack_room())
            || self.programs.iter().any(|program| program.channels.has_priorities())
    }

    pub(super) fn has_lacked_room(&mut self) -> bool {
        self.parts.each().any(|part| part.shortage(&self.gpu).is_some())
    }

    /// Fails if the device can never have the room that a step lacked.
    pub(super) fn check_limits(&mut self) -> Result<()> {
        let limit = (self.parts.each().filter_map(|part| part.shortage(&self.gpu)))
            .find(|error| matches!(error, Error::TooLarge { .. }));
        limit.map_or(Ok(()), Err).and(self.plan_scratch().check_fits(&self.gpu))
    }
}
