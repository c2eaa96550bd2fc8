//! A pool as the host sees it: what it has asked for, what it has heard, and how much room to keep.

use std::ops::Range;
use std::sync::Arc;

use super::patches::Patches;
use super::pool_kernels::PoolKernels;
use super::shelf::ShelfState;
use super::{Flag, Handle, Packing, Shelf, Spawned};
use crate::error::ensure;
use crate::gpu::{Buffer, Count, Feedback, Gpu, GpuType, Readback, Recorder};
use crate::{Error, Result};

/// The settings of a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolDesc {
    /// How many entities there is room for at first. A step costs what the living cost, however
    /// much room there is. Until a step ends, its dead and its newborn both take room.
    pub capacity: u32,
    /// What happens when that is not enough.
    pub overflow: Overflow,
}

impl Default for PoolDesc {
    fn default() -> Self {
        Self { capacity: 1024, overflow: Overflow::Grow }
    }
}

/// What a full pool does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overflow {
    /// It grows: at once for the host's spawns, and ahead of need for kernels'. If kernels outrun
    /// that, [`World::run`](crate::world::World::run) goes back and runs the steps again, and
    /// [`World::step`](crate::world::World::step), which cannot, reports the room that was needed.
    #[default]
    Grow,
    /// It keeps its capacity and refuses the last spawns, the same ones on every run. They are
    /// counted in [`PoolStatus::refused`].
    Refuse,
}

/// A pool as of the last step that the host has heard back from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStatus {
    /// The living, enabled or not.
    pub count: u32,
    /// The spawns that there has been no room for.
    pub refused: u32,
    /// The room that there is now.
    pub capacity: u32,
}

/// What the host has asked for since the last step.
#[derive(Clone, Default)]
struct Requests {
    /// Each with its records, or with one record for all of them.
    batches: Vec<(Spawned, Arc<Vec<u32>>)>,
    patches: Patches,
    /// Ids to despawn.
    culls: Vec<Range<u32>>,
}

impl Requests {
    fn is_empty(&self) -> bool {
        self.batches.is_empty() && self.patches.is_empty() && self.culls.is_empty()
    }
}

/// What takes a pool back to before a step whose encoder was dropped.
pub(crate) struct PoolUndo {
    records: Buffer<u32>,
    requests: Requests,
    appended: u64,
}

pub(crate) struct RawPool {
    pub shelf: Shelf,
    /// The most records that kernels' births can bring it to.
    pub capacity: u32,
    /// Whether some kernel spawns into it.
    pub breeds: bool,
    /// Whether the step so far may have added records, or flagged some as dying.
    pub has_births: bool,
    pub has_deaths: bool,
    overflow: Overflow,
    kernels: PoolKernels,
    requests: Requests,
    salt: u32,
    /// The host's spawns: all that it has asked for, and those that steps have taken.
    spawned: u64,
    appended: u64,
    /// States, each tagged with `appended` at the time.
    feedback: Feedback<ShelfState, u64>,
    heard: (u64, ShelfState),
    reported_refusals: u32,
}

impl RawPool {
    pub fn new(gpu: &Gpu, packing: Packing, desc: &PoolDesc, first: Spawned) -> Result<Self> {
        let shelf = Shelf::new(gpu, packing, desc.capacity)?;
        Ok(Self {
            capacity: desc.capacity,
            breeds: false,
            has_births: false,
            has_deaths: false,
            overflow: desc.overflow,
            kernels: PoolKernels::new(gpu, &shelf)?,
            requests: Requests::default(),
            salt: first.salt,
            spawned: 0,
            appended: 0,
            feedback: Feedback::default(),
            heard: Default::default(),
            reported_refusals: 0,
            shelf,
        })
    }

    /// The most living that there can be once `host_spawns` in all have been appended.
    fn bound(&self, host_spawns: u64) -> u64 {
        let (appended_then, state) = self.heard;
        let bound = u64::from(state.count.max(if self.breeds { self.capacity } else { 0 }))
            + host_spawns
            - appended_then;
        if self.overflow == Overflow::Refuse { bound.min(self.capacity.into()) } else { bound }
    }

    /// The living, to launch over.
    pub fn count(&self) -> Count {
        let most = self.bound(self.appended).min(self.shelf.rows().into()) as u32;
        let (appended_then, state) = self.heard;
        let likely = u64::from(state.count) + self.appended - appended_then;
        self.shelf.live.up_to(most, likely.min(most.into()) as u32)
    }

    pub fn status(&self) -> PoolStatus {
        let (_, ShelfState { count, refused, .. }) = self.heard;
        PoolStatus { count, refused, capacity: self.capacity }
    }

    pub fn grows(&self) -> bool {
        self.overflow == Overflow::Grow
    }

    /// Queues `len` entities: `values`, or copies of it if it is only one.
    pub fn spawn<T: GpuType>(&mut self, gpu: &Gpu, values: &[T], len: u64) -> Result<Spawned> {
        let (appended_then, state) = self.heard;
        let living =
            if self.grows() { u64::from(state.count) + self.spawned - appended_then } else { 0 };
        let what = format!("`{}` entities", T::LAYOUT.name());
        gpu.check_fits(&what, living.saturating_add(len), 4 * self.shelf.packing.words() as u64)?;

        let spawned = Spawned { salt: self.salt, first: self.spawned as u32, len: len as u32 };
        self.spawned += len;
        let (records, words) = (self.shelf.packing.pack(values), self.shelf.packing.words());
        let is_whole =
            |spawned: &Spawned, records: &[u32]| records.len() == spawned.len as usize * words;
        match self.requests.batches.last_mut() {
            _ if len == 0 => {}
            Some((last, earlier)) if is_whole(last, earlier) && is_whole(&spawned, &records) => {
                last.len += spawned.len;
                Arc::make_mut(earlier).extend(records);
            }
            _ => self.requests.batches.push((spawned, Arc::new(records))),
        }
        Ok(spawned)
    }

    /// Queues new values for an entity's words from `first` on.
    pub fn write(&mut self, handle: Handle, first: usize, values: &[u32]) {
        self.requests.patches.add(handle, first, u32::MAX, values);
    }

    pub fn set_flag(&mut self, handle: Handle, flag: Flag, is_set: bool) {
        let value = if is_set { u32::MAX } else { 0 };
        self.requests.patches.add(handle, Packing::ID_WORD, flag as u32, &[value]);
    }

    pub fn cull(&mut self, ids: Range<u32>) {
        // Ids that the host has not given out yet are left for it.
        let given = self.spawned.min(Handle::FIRST_BORN_ID.into()) as u32;
        let parts = [ids.start..ids.end.min(given), ids.start.max(Handle::FIRST_BORN_ID)..ids.end];
        self.requests.culls.extend(parts.into_iter().filter(|ids| !ids.is_empty()));
    }

    pub fn has_new_entities(&self) -> bool {
        self.spawned > self.appended
    }

    pub fn has_requests(&self) -> bool {
        !self.requests.is_empty()
    }

    /// Whether the step after `undo` carried out requests, or the pool has moved since.
    pub fn has_left(&self, undo: &PoolUndo) -> bool {
        !undo.requests.is_empty() || undo.records.raw() != self.shelf.records.raw()
    }

    /// What [`RawPool::begin_step`] is about to change.
    pub fn undo_point(&self) -> PoolUndo {
        PoolUndo {
            records: self.shelf.records.clone(),
            requests: self.requests.clone(),
            appended: self.appended,
        }
    }

    pub fn undo(&mut self, undo: PoolUndo) {
        self.requests.batches.splice(..0, undo.requests.batches);
        self.requests.culls.extend(undo.requests.culls);
        self.requests.patches.follow(undo.requests.patches);
        (self.shelf.records, self.appended) = (undo.records, undo.appended);
    }

    /// Makes room, and carries out the host's requests.
    pub fn begin_step(&mut self, recorder: &mut Recorder) -> Result<()> {
        self.make_room(recorder)?;
        let Requests { batches, mut patches, culls } = std::mem::take(&mut self.requests);
        // The dead make room for the new first, where room is short.
        if !batches.is_empty() && !self.grows() {
            self.patch(recorder, &mut patches, &culls)?;
        }
        for (spawned, records) in &batches {
            let limit = if self.grows() { self.shelf.rows() } else { self.capacity };
            self.kernels.append(recorder, &self.shelf, *spawned, records, limit)?;
            self.has_births = true;
        }
        self.appended = self.spawned;
        self.settle(recorder)?;
        self.patch(recorder, &mut patches, &culls)
    }

    fn make_room(&mut self, recorder: &mut Recorder) -> Result<()> {
        if !self.grows() {
            return Ok(());
        }
        let (most, (appended_then, state)) =
            (u64::from(self.shelf.most_rows(recorder.gpu())), self.heard);
        let living = u64::from(state.count) + self.spawned - appended_then;
        let wanted = living.max(state.needed.into());
        let room = if self.breeds && 4 * wanted > 3 * u64::from(self.capacity) {
            2 * wanted
        } else {
            living
        };
        self.capacity = self.capacity.max(room.min(most) as u32);

        // Steps that have not been heard of may have filled the pool with births.
        let most_living = if self.feedback.is_empty() { living } else { self.bound(self.spawned) };
        let (rows, needed) = (u64::from(self.shelf.rows()), most_living.max(self.capacity.into()));
        if needed > rows {
            self.shelf.grow(recorder, needed.max(rows * 3 / 2).min(most) as u32)?;
        }
        Ok(())
    }

    fn patch(
        &mut self,
        recorder: &mut Recorder,
        patches: &mut Patches,
        culls: &[Range<u32>],
    ) -> Result<()> {
        if !patches.is_empty() {
            self.kernels.patch(recorder, &self.shelf, &self.count(), patches)?;
            self.has_deaths = patches.sets(Packing::ID_WORD, Flag::Dying);
        }
        for ids in culls {
            self.kernels.cull(recorder, &self.shelf, &self.count(), ids)?;
            self.has_deaths = true;
        }
        self.settle(recorder)
    }

    /// Lets births and deaths take effect, and asks to hear the new count.
    pub fn settle(&mut self, recorder: &mut Recorder) -> Result<()> {
        if !self.has_births && !self.has_deaths {
            return Ok(());
        }
        self.kernels.settle(recorder, &self.shelf, self.count().max(), self.has_deaths)?;
        (self.has_births, self.has_deaths) = (false, false);
        self.listen(recorder)
    }

    fn listen(&mut self, recorder: &mut Recorder) -> Result<()> {
        self.feedback.follow(recorder, &self.shelf.state.cast(), 0..1, self.appended)
    }

    pub fn fetch(&mut self, recorder: &mut Recorder, handle: Handle) -> Result<Readback<u32>> {
        self.kernels.fetch(recorder, &self.shelf, &self.count(), handle)
    }

    pub fn catch_up(&mut self) -> Result<()> {
        while let Some((appended, state)) = self.feedback.next()? {
            self.heard = (appended, state[0]);
        }
        Ok(())
    }

    /// The room that was needed, if a pool that should grow has lost births that are unreported.
    pub fn shortage(&self) -> Option<u32> {
        let (_, state) = self.heard;
        (self.grows() && state.refused > self.reported_refusals).then_some(state.needed)
    }

    /// Fails, once, if births have been lost.
    pub fn check(&mut self) -> Result<()> {
        let Some(needed) = self.shortage() else { return Ok(()) };
        let lost = self.heard.1.refused
            - std::mem::replace(&mut self.reported_refusals, self.heard.1.refused);
        Err(Error::Simulation(format!(
            "{lost} births of `{}` were lost, because the pool needed room for {needed} before it \
             could grow; give it more capacity, or step with `World::run`",
            self.shelf.packing.layout.name()
        )))
    }

    /// Goes back to `saved`, with room for what was needed since.
    pub fn restore(&mut self, recorder: &mut Recorder, saved: &Shelf) -> Result<()> {
        if let Some(needed) = self.shortage() {
            let (what, bytes) =
                (format!("`{}` entities", saved.packing.layout.name()), 4 * saved.packing.words());
            recorder.gpu().check_fits(&what, needed.into(), bytes as u64)?;
            self.capacity =
                self.capacity.max(needed.saturating_mul(2)).min(saved.most_rows(recorder.gpu()));
        }
        self.shelf.copy_from(recorder, saved)?;
        self.listen(recorder)
    }

    /// How many the host has spawned, and how many kernels have.
    pub fn counters(&self) -> (u64, u32) {
        (self.spawned, self.heard.1.births)
    }

    pub fn check_room_for(&self, gpu: &Gpu, records: &[u32]) -> Result<()> {
        let (name, words) = (self.shelf.packing.layout.name(), self.shelf.packing.words() as u64);
        let count = records.len() as u64 / words;
        ensure!(
            self.grows() || count <= self.capacity.into(),
            "{count} `{name}` entities do not fit a pool that is fixed at {}",
            self.capacity
        );
        gpu.check_fits(&format!("`{name}` entities"), count, 4 * words)
    }

    /// Becomes a saved pool. Nothing of its own may be queued or on its way back.
    pub fn load(
        &mut self,
        recorder: &mut Recorder,
        first: Spawned,
        records: &[u32],
        (spawned, births): (u64, u32),
        refused: u32,
    ) -> Result<()> {
        let state = ShelfState {
            count: (records.len() / self.shelf.packing.words()) as u32,
            births,
            refused,
            ..Default::default()
        };
        (self.salt, self.spawned, self.appended) = (first.salt, spawned, spawned);
        (self.heard, self.reported_refusals) = ((spawned, state), refused);
        self.shelf.load(recorder, records, state)
    }
}
