//! What a world owns, and how its parts are made.

use std::sync::atomic::{AtomicU32, Ordering};

use super::boards::AnyBoard;
use super::clock::StepClock;
use super::collision::{CollidersPart, ContactsPart};
use super::grids::GridPart;
use super::program::Program;
use super::savepoint::Savepoint;
use super::undo::Undo;
use super::{Events, Pool};
use crate::entities::{
    EventRing, Headroom, MORE_HEADROOM, Packing, PoolDesc, RawPool, Scratch, Shelf,
};
use crate::gpu::{Gpu, GpuType, Receipts, Recorder};
use crate::{Error, Result};

/// Pools of entities, and the grids, kernels and event queues that work on them.
///
/// The same seed and the same calls give the same bits on one adapter and driver.
pub struct World {
    pub(super) gpu: Gpu,
    pub(super) id: u32,
    pub(super) seed: u64,
    pub(super) clock: StepClock,
    pub(super) headroom: u32,
    pub(super) parts: Parts,
    pub(super) programs: Vec<Program>,
    pub(super) receipts: Receipts<Undo>,
    pub(super) savepoint: Savepoint,
}

/// What kernels work on.
#[derive(Default)]
pub(super) struct Parts {
    pub pools: Vec<PoolPart>,
    pub grids: Vec<GridPart>,
    pub events: EventRing,
    pub boards: Vec<Box<dyn AnyBoard>>,
    pub colliders: Vec<CollidersPart>,
    pub contacts: Vec<ContactsPart>,
    pub scratch: Scratch,
}

pub(super) struct PoolPart {
    pub raw: RawPool,
    /// The grid whose slots are the pool's indices, if one has been built in this step.
    pub sorted_by: Option<usize>,
    /// Whether the records are still only in that grid. The next kernel over the pool reads them
    /// from there, which puts the pool in order for free.
    pub is_in_grid: bool,
    /// Count the times that indices have changed, and that kernels have written records.
    pub order: u64,
    pub writes: u64,
}

impl Parts {
    /// Puts a pool's records back in its own buffer.
    pub fn bring_home(&mut self, recorder: &mut Recorder, pool: usize) -> Result<()> {
        let PoolPart { raw, sorted_by, is_in_grid, .. } = &mut self.pools[pool];
        match sorted_by.filter(|_| std::mem::take(is_in_grid)) {
            Some(grid) => self.grids[grid].raw.export(recorder, false, &raw.shelf.records),
            None => Ok(()),
        }
    }

    /// The contacts that are remembered from step to step.
    pub fn known_contacts(&mut self) -> impl Iterator<Item = &mut Shelf> {
        self.contacts.iter_mut().filter_map(|contacts| Some(&mut contacts.log.as_mut()?.previous))
    }

    pub fn rows(&self, pool: usize) -> u32 {
        self.pools[pool].raw.shelf.rows()
    }

    pub fn packing(&self, pool: usize) -> &Packing {
        &self.pools[pool].raw.shelf.packing
    }
}

/// What WGSL calls the record of a pool.
pub(super) fn record_name(pool: usize) -> String {
    format!("pool{pool}")
}

impl World {
    /// An empty world. All its random numbers follow from `seed`.
    pub fn new(gpu: &Gpu, seed: u64) -> Self {
        static WORLDS: AtomicU32 = AtomicU32::new(0);
        Self {
            gpu: gpu.clone(),
            id: WORLDS.fetch_add(1, Ordering::Relaxed),
            seed,
            clock: StepClock::default(),
            headroom: Headroom::DEFAULT,
            parts: Parts::default(),
            programs: Vec::new(),
            receipts: Receipts::default(),
            savepoint: Savepoint::default(),
        }
    }

    /// The device that it runs on.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// How many steps have been recorded.
    pub fn steps(&self) -> u64 {
        self.clock.steps
    }

    /// Adds an empty pool.
    pub fn pool<T: GpuType>(&mut self, desc: PoolDesc) -> Result<Pool<T>> {
        let index = self.parts.pools.len();
        let raw = RawPool::new(&self.gpu, Packing::new(T::LAYOUT), &desc, self.seed, index)?;
        self.parts.pools.push(PoolPart {
            raw,
            sorted_by: None,
            is_in_grid: false,
            order: 0,
            writes: 0,
        });
        Ok(Pool::new(self.id, index))
    }

    /// Adds a queue. `capacity` is a hint of how many events a step will have.
    pub fn events<T: GpuType>(&mut self, capacity: u32) -> Result<Events<T>> {
        let index = self.parts.events.add_queue(&self.gpu, Packing::new(T::LAYOUT), capacity)?;
        Ok(Events::new(self.id, index))
    }

    /// Takes in what has come back from the device. Never waits.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        self.undo_dropped()?;
        self.parts.pools.iter_mut().try_for_each(|pool| pool.raw.catch_up())?;
        self.parts.contacts.iter_mut().try_for_each(|contacts| contacts.raw.catch_up())?;
        self.parts.events.catch_up()
    }

    /// Fails if a step that has finished ran out of [headroom](World::set_headroom), made a position
    /// NaN, or was cut short by the driver. Each fault is reported once. Never waits.
    pub fn check(&mut self) -> Result<()> {
        self.catch_up()?;
        self.parts.pools.iter_mut().try_for_each(|pool| pool.raw.check(&self.gpu))?;
        self.parts.events.check(&self.gpu)?;
        for contacts in &mut self.parts.contacts {
            let lacked_room = contacts.raw.shortage().is_some();
            contacts.raw.check().map_err(|error| match lacked_room {
                true => Error::Simulation(format!("{error}; {MORE_HEADROOM}")),
                false => error,
            })?;
        }
        self.programs.iter_mut().try_for_each(Program::check)?;
        self.parts.colliders.iter_mut().try_for_each(|colliders| colliders.raw.check())?;
        self.parts.grids.iter_mut().try_for_each(|grid| grid.raw.check())
    }
}
