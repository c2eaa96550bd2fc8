//! A grid over a pool: who meets whom as of its build, and the records as kernels have written them since.

use super::state::{Parts, PoolPart, record_name};
use super::{Pool, PoolGrid, Step, World};
use crate::Result;
use crate::entities::{Directory, Packing, Shelf};
use crate::gpu::{
    Bindings, Buffer, Gpu, GpuType, Kernel, Recorder, Shader, Store, StoreFormat, library,
};
use crate::lazy::made;
use crate::spatial::{GridDesc, Plan, RawGrid, RecordFormat};

/// This many newcomers in one cell would make a search of about one long dispatch.
const MOST_UNCOUNTED: u64 = 1 << 16;

pub(super) struct GridPart {
    pub raw: RawGrid,
    pub pool: usize,
    pub position_field: String,
    /// The pool's writes when it was built, if that was in this step.
    pub built_after: Option<u64>,
    /// About how many entities its last build had.
    counted: u64,
    latest: Option<Latest>,
}

/// The pool's records in the order of the grid's slots. Made only if a kernel needs them.
struct Latest {
    records: Store,
    /// The pool's writes and order when they were copied.
    copied_at: Option<(u64, u64)>,
    shader: Shader,
    in_order: Kernel,
    by_handle: Option<(Kernel, Directory, Buffer<u32>)>,
}

impl GridPart {
    pub fn new(
        gpu: &Gpu,
        (pool, packing): (usize, &Packing),
        position_field: &str,
        desc: &GridDesc,
    ) -> Result<Self> {
        let name = record_name(pool);
        let carried = RecordFormat::carried(gpu, packing.layout, position_field)?;
        let format = RecordFormat {
            declaration: packing.wgsl(&name),
            store: StoreFormat { layout: packing.record(), ..carried.store },
            position: format!("{name}_unpack(record).{position_field}"),
            enabled: format!("!{name}_has_flag(record, ENTITY_DISABLED)"),
            ..carried
        };
        let (raw, position_field) = (RawGrid::new(gpu, desc, format)?, position_field.to_owned());
        Ok(Self { raw, pool, position_field, built_after: None, counted: 0, latest: None })
    }

    fn build(&mut self, recorder: &mut Recorder, pool: &PoolPart) -> Result<()> {
        self.counted = pool.raw.expected();
        self.raw.build(
            recorder,
            &pool.raw.count(),
            Bindings::new().buffer("source", &pool.raw.shelf.records),
        )
    }

    /// Whether a kernel has written the pool since the build.
    pub fn is_behind(&self, pool: &PoolPart) -> bool {
        self.built_after.is_some_and(|writes| writes != pool.writes)
    }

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

impl Latest {
    fn new(gpu: &Gpu, format: StoreFormat, packing: &Packing) -> Result<Self> {
        let shader = (Shader::new("grid").import(Directory::wgsl("pool", packing)))
            .import(format.reader_wgsl("built_records"))
            .import(format.writer_wgsl("latest"))
            .source(library!("world/refresh_grid.wgsl"));
        Ok(Self {
            records: Store::new(gpu, "points", format, 0)?,
            copied_at: None,
            in_order: shader.kernel(gpu, "refresh_in_order")?,
            by_handle: None,
            shader,
        })
    }

    fn copy(
        &mut self,
        recorder: &mut Recorder,
        grid: &RawGrid,
        pool: &PoolPart,
        is_in_order: bool,
    ) -> Result<()> {
        let (gpu, count, shelf) = (recorder.gpu().clone(), pool.raw.count(), &pool.raw.shelf);
        self.records.reserve(&gpu, "points", count.max())?;
        let bindings = (grid.bindings("built").and(&self.records.bindings("latest")))
            .buffer("pool_records", &shelf.records)
            .count("count", &count);
        if is_in_order {
            return recorder.dispatch(&self.in_order, count, &bindings);
        }
        let (kernel, directory, table) = made(&mut self.by_handle, || {
            let kernel = self.shader.kernel(&gpu, "refresh_by_handle")?;
            Ok((
                kernel,
                Directory::new(&gpu, &shelf.packing)?,
                Buffer::new(&gpu, "scratch words", 0)?,
            ))
        })?;
        table.reserve(&gpu, "scratch words", Directory::words(count.max()) as u32)?;
        directory.build(recorder, (table, 0), &shelf.records, &count)?;
        recorder.dispatch(kernel, count, &bindings.buffer("scratch", table))
    }
}

impl Parts {
    /// Binds a grid as `name`, with all that kernels have written in its slots.
    pub fn bind_grid(
        &mut self,
        recorder: &mut Recorder,
        index: usize,
        name: &str,
    ) -> Result<Bindings> {
        let (grid, pool) = (&self.grids[index], self.grids[index].pool);
        let bindings = grid.raw.bindings(name);
        if !grid.is_behind(&self.pools[pool]) {
            return Ok(bindings);
        }
        self.bring_home(recorder, pool)?;
        let (grid, pool) = (&mut self.grids[index], &self.pools[pool]);
        let latest = made(&mut grid.latest, || {
            Latest::new(recorder.gpu(), grid.raw.format.store, &pool.raw.shelf.packing)
        })?;
        let now = Some((pool.writes, pool.order));
        if std::mem::replace(&mut latest.copied_at, now) != now {
            latest.copy(recorder, &grid.raw, pool, pool.sorted_by == Some(index))?;
        }
        Ok(bindings.and(&latest.records.bindings(&format!("{name}_records"))))
    }
}

impl World {
    /// Adds a grid that finds the enabled entities of `pool` by a `Vec2` or `Vec3` field.
    pub fn grid<T: GpuType>(
        &mut self,
        pool: Pool<T>,
        position_field: &str,
        desc: GridDesc,
    ) -> Result<PoolGrid<T>> {
        let pool = pool.0.index_in(self.id)?;
        let grid =
            GridPart::new(&self.gpu, (pool, self.parts.packing(pool)), position_field, &desc)?;
        self.parts.grids.push(grid);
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

    /// Learns how crowded the grids of many newcomers are, so that their first search is split
    /// neither too much nor too little.
    pub(super) async fn count_crowds(&mut self) -> Result<()> {
        for grid in &mut self.parts.grids {
            let pool = &self.parts.pools[grid.pool];
            if pool.raw.expected() > grid.counted + MOST_UNCOUNTED
                && grid.raw.kept_count().is_none()
            {
                self.gpu.run(|recorder| grid.build(recorder, pool)).await?;
                grid.raw.forget_order();
                // A kernel may yet give them their positions.
                _ = grid.raw.check();
            }
        }
        Ok(())
    }
}

impl Step<'_, '_> {
    /// Sorts a pool into a grid, which settles who meets whom until the next build.
    pub fn build<T>(&mut self, grid: PoolGrid<T>) -> Result<()> {
        let (index, parts) = (grid.0.index_in(self.world.id)?, &mut self.world.parts);
        parts.bring_home(self.recorder, parts.grids[index].pool)?;
        let grid = &mut parts.grids[index];
        let pool = &mut parts.pools[grid.pool];
        grid.build(self.recorder, pool)?;
        (grid.built_after, pool.sorted_by, pool.is_in_grid) =
            (Some(pool.writes), Some(index), true);
        pool.order += 1;
        Ok(())
    }
}
