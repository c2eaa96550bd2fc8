//! The grid: points in order of their cells.

use std::marker::PhantomData;

use glam::DVec3;

use super::geometry::{Geometry, GridTable, TABLE_SIZES};
use super::records::{RecordFormat, RecordKind};
use super::{GridDesc, Position, PrecisePoint};
use crate::Result;
use crate::error::ensure;
use crate::gpu::{
    Bindings, Buffer, Column, Count, Gpu, GpuCount, GpuType, Kernel, Recorder, Shader, library,
};
use crate::parallel::SortPasses;

/// Points sorted into cells, for exact searches within a radius. `T` is what it is built from.
///
/// A build copies a record of each point into cell order; its place there is its *slot*. Within
/// a cell, records keep the order of the input, so the same input always gives the same slots.
/// Memory follows the number of points, however far apart they are.
pub struct Grid<T> {
    pub(super) format: RecordFormat,
    desc: GridDesc,
    pub(super) geometry: Geometry,
    choose_table: Kernel,
    pub(super) sort: SortPasses,
    table: Buffer<GridTable>,
    bucket_count: GpuCount,
    built_count: GpuCount,
    count: Count,
    pub(crate) records: Buffer<u32>,
    input: PhantomData<T>,
}

impl<P: Position> Grid<P> {
    /// A grid of `Vec2` or `Vec3`. Each record has a `position`, and its `index` in the input.
    pub fn new(gpu: &Gpu, desc: &GridDesc) -> Result<Self> {
        Self::with_format(gpu, desc, RecordFormat::point::<P>())
    }
}

impl Grid<PrecisePoint> {
    /// A grid in 2 or 3 dimensions for positions that `f32` cannot tell apart.
    pub fn precise(gpu: &Gpu, desc: &GridDesc, dimensions: usize) -> Result<Self> {
        ensure!(matches!(dimensions, 2 | 3), "a grid has 2 or 3 dimensions, not {dimensions}");
        Self::with_format(gpu, desc, RecordFormat::precise(dimensions))
    }

    /// Splits a position into a cell of this grid and a fraction. In 2D, z must be 0.
    pub fn split(&self, position: DVec3, index: u32) -> Result<PrecisePoint> {
        self.geometry.split(position, index)
    }
}

impl<T: GpuType> Grid<T> {
    /// A grid whose records are the caller's whole structs, found by their field `position_field`.
    /// Neighbours' data then lies together in memory, which is the fastest way to read it.
    pub fn carrying(gpu: &Gpu, desc: &GridDesc, position_field: &str) -> Result<Self> {
        Self::with_format(gpu, desc, RecordFormat::carried(T::LAYOUT, position_field)?)
    }

    pub(crate) fn with_format(gpu: &Gpu, desc: &GridDesc, format: RecordFormat) -> Result<Self> {
        let geometry = Geometry::new(desc, format.dimensions, format.kind == RecordKind::Precise)?;
        let hooks = (format.wgsl("grid", desc.is_periodic()))
            .source(format.source_wgsl())
            .source(library!("spatial/build.wgsl"));
        let choose_table = Shader::new("grid")
            .import(GpuCount::wgsl())
            .declare::<GridTable>()
            .constant("TABLE_SIZES", TABLE_SIZES as u32)
            .source(library!("spatial/choose_table.wgsl"))
            .workgroup_size(1);
        Ok(Self {
            desc: *desc,
            geometry,
            choose_table: choose_table.kernel(gpu, "choose_table")?,
            sort: SortPasses::new(gpu, hooks)?,
            table: Buffer::from_slice(gpu, "tables", &[GridTable::EMPTY])?,
            bucket_count: GpuCount::new(gpu, 0)?,
            built_count: GpuCount::new(gpu, 0)?,
            count: Count::Known(0),
            records: Buffer::new(gpu, "points", format.bytes / 4)?,
            format,
            input: PhantomData,
        })
    }

    /// The settings.
    pub fn desc(&self) -> &GridDesc {
        &self.desc
    }

    /// Changes the settings. Build again before the next search.
    pub fn set_desc(&mut self, desc: &GridDesc) -> Result<()> {
        if *desc != self.desc {
            ensure!(
                desc.is_periodic() == self.desc.is_periodic(),
                "a grid cannot start or stop being periodic, because kernels are compiled for it"
            );
            let precise = self.format.kind == RecordKind::Precise;
            self.geometry = Geometry::new(desc, self.format.dimensions, precise)?;
            self.desc = *desc;
        }
        Ok(())
    }

    /// Sorts `points` into cells. Those that are NaN or infinite go last and have no neighbours.
    pub fn build(&mut self, recorder: &mut Recorder, points: impl Into<Column<T>>) -> Result<()> {
        let points = points.into();
        let (most, words) = (points.count.max(), self.format.bytes / 4);
        ensure!(
            self.format.kind == RecordKind::Point || (points.stride, points.offset) == (words, 0),
            "a grid of `{}` is built from whole, consecutive records",
            self.format.name
        );
        recorder.gpu().check_fits("points", most.into(), self.format.bytes.into())?;
        self.records.reserve(recorder.gpu(), "points", most * words)?;

        let bindings = (points.bindings())
            .value("tables", &self.geometry.tables)
            .buffer("table", &self.table)
            .buffer("bucket_count", &self.bucket_count.launch)
            .buffer("built_count", &self.built_count.launch);
        recorder.dispatch(&self.choose_table, 1, &bindings)?;

        let buckets = match points.count {
            Count::Known(count) => {
                self.count = Count::Known(count);
                Count::Known(self.geometry.buckets_for(count))
            }
            Count::Gpu(_) => {
                (self.built_count.max, self.bucket_count.max) =
                    (most, self.geometry.most_buckets(most));
                self.count = (&self.built_count).into();
                (&self.bucket_count).into()
            }
        };
        let bindings = bindings.and(&self.bindings("grid")).buffer("sorted", &self.records);
        self.sort.record(recorder, &points.count, &buckets, bindings)
    }

    /// How many points the last build had.
    pub fn count(&self) -> &Count {
        &self.count
    }

    /// The WGSL that searches this grid, with every name starting `{name}_`. Import it into a shader.
    pub fn wgsl(&self, name: &str) -> Shader {
        let types = self.format.wgsl(name, self.desc.is_periodic());
        types.source(library!("spatial/grid.wgsl").instance(name))
    }

    /// The bindings for [`Grid::wgsl`] of the same name. Get them after each build.
    pub fn bindings(&self, name: &str) -> Bindings {
        Bindings::new()
            .value(format!("{name}_shape"), &self.geometry.shape)
            .buffer(format!("{name}_table"), &self.table)
            .buffer(format!("{name}_starts"), &self.sort.starts)
            .buffer(format!("{name}_records"), &self.records)
    }
}
