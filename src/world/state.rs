//! What a world owns, and how its parts are made.

use std::sync::atomic::{AtomicU32, Ordering};

use super::batch::Savepoint;
use super::boards::AnyBoard;
use super::collision::{CollidersPart, ContactsPart};
use super::program::Program;
use super::undo::Undo;
use super::{EntityKernel, Events, KernelBuilder, Pool, PoolGrid};
use crate::Result;
use crate::entities::{Packing, PoolDesc, Queue, RawPool, Shelf, Spawned};
use crate::gpu::{Bindings, Gpu, GpuType, Receipts, Recorder, Source, StoreFormat};
use crate::lazy::made;
use crate::spatial::{GridDesc, Plan, RawGrid, RecordFormat};

/// Pools of entities, and the grids, kernels and event queues that work on them.
///
/// The same seed and the same calls give the same bits on one adapter and driver.
pub struct World {
    pub(super) gpu: Gpu,
    pub(super) id: u32,
    pub(super) seed: u64,
    pub(super) steps: u64,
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
    pub queues: Vec<Queue>,
    pub boards: Vec<Box<dyn AnyBoard>>,
    pub colliders: Vec<CollidersPart>,
    pub contacts: Vec<ContactsPart>,
}

pub(super) struct PoolPart {
    pub raw: RawPool,
    /// The grid whose slots are the pool's indices, if one has been built in this step.
    pub sorted_by: Option<usize>,
    /// Whether the records are still only in that grid. The next kernel over the pool reads them
    /// from there, which puts the pool in order for free.
    pub is_in_grid: bool,
    /// Counts the times that indices have changed.
    pub order: u64,
}

pub(super) struct GridPart {
    pub raw: RawGrid,
    pub pool: usize,
    pub position_field: String,
    pub is_built: bool,
}

impl GridPart {
    /// Copies the records that a skin keeps the order of, which are of `shelf`'s kind, if it keeps any.
    pub fn save_anchors(
        &mut self,
        recorder: &mut Recorder,
        shelf: &Shelf,
        copy: &mut Option<Shelf>,
    ) -> Result<()> {
        let Some(count) = self.raw.kept_count() else {
            *copy = None;
            return Ok(());
        };
        let copy = made(copy, || Shelf::new(recorder.gpu(), shelf.packing.clone(), 0))?;
        copy.records.reserve(recorder.gpu(), "saved words", shelf.records.len())?;
        recorder.copy(&count.launch, 0..1, &copy.live.launch, 0)?;
        self.raw.export(recorder, true, &copy.records)
    }

    /// Sorting what is sorted changes nothing, so this gives the grid its old order.
    pub fn restore_anchors(
        &mut self,
        recorder: &mut Recorder,
        saved: Option<&Shelf>,
    ) -> Result<()> {
        self.raw.forget_order();
        saved.map_or(Ok(()), |saved| {
            self.raw.build(
                recorder,
                &saved.count(),
                Bindings::new().buffer("source", &saved.records),
            )
        })
    }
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
            steps: 0,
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
        self.steps
    }

    /// Adds an empty pool.
    pub fn pool<T: GpuType>(&mut self, desc: PoolDesc) -> Result<Pool<T>> {
        let index = self.parts.pools.len();
        let first = Spawned::first(self.seed, index as u32, 0);
        let raw = RawPool::new(&self.gpu, Packing::new(T::LAYOUT), &desc, first)?;
        self.parts.pools.push(PoolPart { raw, sorted_by: None, is_in_grid: false, order: 0 });
        Ok(Pool::new(self.id, index))
    }

    /// Adds a grid that finds the enabled entities of `pool` by a `Vec2` or `Vec3` field.
    pub fn grid<T: GpuType>(
        &mut self,
        pool: Pool<T>,
        position_field: &str,
        desc: GridDesc,
    ) -> Result<PoolGrid<T>> {
        let pool = pool.0.index_in(self.id)?;
        let (name, packing) = (record_name(pool), self.parts.packing(pool));
        let carried = RecordFormat::carried(&self.gpu, T::LAYOUT, position_field)?;
        let format = RecordFormat {
            declaration: packing.wgsl(&name),
            store: StoreFormat { layout: packing.record(), ..carried.store },
            position: format!("{name}_unpack(record).{position_field}"),
            enabled: format!("!{name}_has_flag(record, ENTITY_DISABLED)"),
            ..carried
        };
        let raw = RawGrid::new(&self.gpu, &desc, format)?;
        self.parts.grids.push(GridPart {
            raw,
            pool,
            position_field: position_field.to_owned(),
            is_built: false,
        });
        Ok(PoolGrid::new(self.id, self.parts.grids.len() - 1))
    }

    /// Changes a grid's radius, bounds or plan, from its next build on.
    pub fn set_grid<T>(&mut self, grid: PoolGrid<T>, desc: GridDesc) -> Result<()> {
        self.parts.grids[grid.0.index_in(self.id)?].raw.set_desc(&desc)
    }

    /// The plan that a grid runs: that of its settings, or what [`Plan::Auto`] stands for.
    pub fn plan<T>(&self, grid: PoolGrid<T>) -> Result<Plan> {
        Ok(self.parts.grids[grid.0.index_in(self.id)?].raw.plan())
    }

    pub(crate) fn raw_grid<T>(&self, grid: PoolGrid<T>) -> Result<&RawGrid> {
        Ok(&self.parts.grids[grid.0.index_in(self.id)?].raw)
    }

    /// Adds a queue with room, at first, for `capacity` events in each step. It grows as a pool
    /// does. All of that room is copied to the host in each step that may use it.
    pub fn events<T: GpuType>(&mut self, capacity: u32) -> Result<Events<T>> {
        self.parts.queues.push(Queue::new(&self.gpu, Packing::new(T::LAYOUT), capacity)?);
        Ok(Events::new(self.id, self.parts.queues.len() - 1))
    }

    /// Starts making a kernel that runs once for each enabled entity of `pool`.
    pub fn kernel<T>(&mut self, pool: Pool<T>, source: Source) -> KernelBuilder<'_> {
        KernelBuilder::new(self, pool.0, source)
    }

    /// Gives a kernel new WGSL. If that is wrong the old kernel stays. No entity changes.
    pub fn reload<P>(&mut self, kernel: EntityKernel<P>, source: Source) -> Result<()> {
        self.programs[kernel.0.index_in(self.id)?].reload(&self.gpu, &mut self.parts, source)
    }

    /// Reloads each kernel that came from [`Source::read`] and whose file has changed, and says
    /// how many did. A file that is wrong is reported once, and its old kernel stays.
    pub fn reload_changed(&mut self) -> Result<usize> {
        let mut reloaded = 0;
        for program in &mut self.programs {
            if let Some(source) = program.changed_source() {
                program.reload(&self.gpu, &mut self.parts, source)?;
                reloaded += 1;
            }
        }
        Ok(reloaded)
    }

    /// Takes in what has come back from the device. Never waits.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        self.undo_dropped()?;
        self.parts.pools.iter_mut().try_for_each(|pool| pool.raw.catch_up())?;
        self.parts.contacts.iter_mut().try_for_each(|contacts| contacts.raw.catch_up())?;
        self.parts.queues.iter_mut().try_for_each(Queue::catch_up)
    }

    /// Fails if a step that has finished lost births, events or contacts, made a position NaN, or was cut
    /// short by the driver. Each fault is reported once. Never waits.
    pub fn check(&mut self) -> Result<()> {
        self.catch_up()?;
        self.parts.pools.iter_mut().try_for_each(|pool| pool.raw.check())?;
        self.parts.queues.iter_mut().try_for_each(Queue::check)?;
        self.parts.contacts.iter_mut().try_for_each(|contacts| contacts.raw.check())?;
        self.programs.iter_mut().try_for_each(Program::check)?;
        self.parts.colliders.iter_mut().try_for_each(|colliders| colliders.raw.check())?;
        self.parts.grids.iter_mut().try_for_each(|grid| grid.raw.check())
    }
}
