//! Stored neighbour lists.

use super::Grid;
use super::list_passes::{ListFormat, ListPasses};
use super::traversal::{Scene, SearchSets};
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Recorder};
use crate::{Error, Result};

/// The settings of [`NeighborLists`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ListDesc {
    /// Room for this many entries in all, at first.
    pub capacity: u32,
    /// Lists each pair once, under one of its two points, in about half the time.
    pub half: bool,
}

/// Every point's neighbours, in compressed rows with no cap on a row: those of point `i` are
/// `neighbors[starts[i]..starts[i + 1]]`, in the order that the search met them, except
/// that pairs at the very radius may come last.
///
/// Points are numbered as in the grid's input, or by slot in a [`Grid::carrying`].
pub struct NeighborLists {
    passes: ListPasses,
    same_set: bool,
}

impl NeighborLists {
    /// Lists of the neighbours that the points of `grid` have among themselves.
    pub fn new<T>(gpu: &Gpu, grid: &Grid<T>, desc: &ListDesc) -> Result<Self> {
        Self::of(gpu, &SearchSets::within(&grid.raw, "near"), desc)
    }

    /// Lists of the neighbours that the points of `queries` have in `grid`, within its radius.
    pub fn between<Q, T>(
        gpu: &Gpu,
        queries: &Grid<Q>,
        grid: &Grid<T>,
        desc: &ListDesc,
    ) -> Result<Self> {
        ensure!(!desc.half, "lists between two sets cannot be half lists");
        Self::of(gpu, &SearchSets::between(&queries.raw, &grid.raw)?, desc)
    }

    fn of(gpu: &Gpu, sets: &SearchSets, desc: &ListDesc) -> Result<Self> {
        let format = ListFormat { by_index: true, half: desc.half, kept: false };
        Ok(Self {
            passes: ListPasses::new(gpu, sets, format, desc.capacity)?,
            same_set: sets.same_set,
        })
    }

    /// Records a build, which cannot wait to learn how much room it needs. `starts` is always
    /// right. Rows that end past the length of `neighbors` are not stored, [`NeighborLists::check`]
    /// reports that, and later builds have the room.
    pub fn record<T>(&mut self, recorder: &mut Recorder, grid: &Grid<T>) -> Result<()> {
        ensure!(self.same_set, "these lists are between two sets; use `record_between`");
        self.passes.record(recorder, Scene::new(&grid.raw, None))
    }

    /// As [`NeighborLists::record`], for lists made by [`NeighborLists::between`].
    pub fn record_between<Q, T>(
        &mut self,
        recorder: &mut Recorder,
        queries: &Grid<Q>,
        grid: &Grid<T>,
    ) -> Result<()> {
        ensure!(!self.same_set, "these lists are within one set; use `record`");
        self.passes.record(recorder, Scene::new(&grid.raw, Some(&queries.raw)))
    }

    /// Submits what `record` records, and again with more room if need be. The lists are whole.
    pub async fn complete(
        &mut self,
        gpu: &Gpu,
        record: impl Fn(&mut Self, &mut Recorder) -> Result<()>,
    ) -> Result<()> {
        self.passes.poll()?;
        self.passes.overflow = None;
        gpu.run(|recorder| record(self, recorder)).await?;
        self.passes.check()?;
        if let Some((entries, _)) = self.passes.overflow.take() {
            gpu.check_fits("neighbours", entries.into(), 4)?;
            gpu.run(|recorder| record(self, recorder)).await?;
        }
        self.check()
    }

    /// The blocking twin of [`NeighborLists::complete`].
    pub fn complete_blocking(
        &mut self,
        gpu: &Gpu,
        record: impl Fn(&mut Self, &mut Recorder) -> Result<()>,
    ) -> Result<()> {
        pollster::block_on(self.complete(gpu, record))
    }

    /// Fails if a build that has finished since the last call lacked room. Never waits.
    pub fn check(&mut self) -> Result<()> {
        self.passes.check()?;
        self.passes.overflow.take().map_or(Ok(()), |(entries, room)| {
            let at_least = if entries == u32::MAX { "at least " } else { "" };
            Err(Error::Simulation(format!(
                "the lists had room for {room} neighbours, but there were {at_least}{entries}"
            )))
        })
    }

    /// Where each list starts, and then where the last ends. Get it after each build.
    pub fn starts(&self) -> &Buffer<u32> {
        &self.passes.starts
    }

    /// The lists, one after another. Get it after each build.
    pub fn neighbors(&self) -> &Buffer<u32> {
        &self.passes.neighbors
    }
}
