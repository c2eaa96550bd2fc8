//! Count, scan and fill: the passes that store neighbour lists in compressed rows.

use std::ops::Range;

use glam::UVec2;

use super::geometry::GridState;
use super::traversal::{Prepared, Scene, SearchSets, Stage, Traversal, Walk};
use crate::Result;
use crate::gpu::{
    Bindings, Buffer, Gpu, GpuCount, Kernel, ReadbackQueue, Recorder, Shader, Source, library,
};
use crate::lazy::made;
use crate::parallel::ScanKernel;

/// What the rows and entries of lists are.
#[derive(Clone, Copy)]
pub(super) struct ListFormat {
    /// Places in the input, rather than slots.
    pub by_index: bool,
    pub half: bool,
    /// Whether a plan replays the lists and a skin may keep them. They then hold some pairs beyond
    /// the radius.
    pub kept: bool,
}

pub(super) struct ListPasses {
    format: ListFormat,
    stage: Stage,
    count: Traversal,
    scan: ScanKernel,
    fill: Traversal,
    pub lengths: Buffer<u32>,
    pub starts: Buffer<u32>,
    pub neighbors: Buffer<u32>,
    total: Buffer<u32>,
    totals: ReadbackQueue<u32, u32>,
    /// The most entries that a build has had.
    needed: u32,
    /// The entries and the room of the last build that did not fit.
    pub overflow: Option<(u32, u32)>,
    keeper: Option<Keeper>,
    /// Changes with the buffers, so that no kept list outlives them.
    version: u32,
}

struct Keeper {
    find_stale: Kernel,
    built_for: Buffer<UVec2>,
    stale: GpuCount,
}

impl ListPasses {
    pub fn new(gpu: &Gpu, sets: &SearchSets, format: ListFormat, capacity: u32) -> Result<Self> {
        let traversal = |label: &'static str, hooks: Source| {
            let hooks = Shader::new(label)
                .source(hooks.replacing("GRID", &sets.grid_name))
                .source(library!("spatial/lists/rows.wgsl"))
                .define("LIST_BY_INDEX", format.by_index)
                .define("LIST_IS_REPLAYED", format.kept);
            Traversal::new(sets.clone(), hooks, format.half)
        };
        let scan = Shader::new("lists")
            .source(library!("spatial/lists/scan_lengths.wgsl"))
            .define("LIST_IS_REPLAYED", format.kept);
        Ok(Self {
            format,
            stage: Stage::default(),
            count: traversal("count_lists", library!("spatial/lists/count.wgsl")),
            scan: ScanKernel::of_words_with(gpu, scan, true)?,
            fill: traversal("fill_lists", library!("spatial/lists/fill.wgsl")),
            lengths: Buffer::new(gpu, "lists", 0)?,
            starts: Buffer::new(gpu, "lists", 4)?,
            neighbors: Buffer::new(gpu, "neighbours", capacity.max(1).saturating_add(3) & !3)?,
            total: Buffer::new(gpu, "totals", 1)?,
            totals: ReadbackQueue::default(),
            needed: 0,
            overflow: None,
            keeper: None,
            version: 1,
        })
    }

    /// All three passes, with room for the most entries that have been heard of.
    pub fn record(&mut self, recorder: &mut Recorder, scene: Scene) -> Result<()> {
        self.poll()?;
        if self.needed > self.neighbors.len() {
            self.reserve(recorder.gpu(), u64::from(self.needed) * 5 / 4)?;
        }
        let scene = self.count(recorder, scene)?;
        self.scan(recorder, &scene)?;
        self.fill(recorder, &scene, 0..scene.scene.subjects.max(), 0)?;
        // Lists that only an interaction reads are right with any room, so no total is urgent.
        if self.format.kept {
            return self.totals.follow(recorder, &self.total, 0..1, self.neighbors.len());
        }
        self.totals.push(self.neighbors.len(), recorder.read(&self.total, 0..1)?);
        Ok(())
    }

    /// Makes room for `entries`, or for as many as one buffer holds.
    pub fn reserve(&mut self, gpu: &Gpu, entries: u64) -> Result<()> {
        let entries = entries.next_multiple_of(4).min(gpu.max_buffer_bytes() / 4) as u32;
        self.version += u32::from(entries > self.neighbors.len());
        self.neighbors.reserve(gpu, "neighbours", entries)
    }

    /// Leaves the length of each list in `lengths`.
    pub fn count<'a>(
        &mut self,
        recorder: &mut Recorder,
        mut scene: Scene<'a>,
    ) -> Result<Prepared<'a>> {
        let rows = scene.subjects.max();
        self.version += u32::from(rows + 4 > self.starts.len());
        self.lengths.reserve(recorder.gpu(), "lists", rows)?;
        self.starts.reserve(recorder.gpu(), "lists", rows + 4)?;
        let walk = self.walk(&scene);
        if walk.includes_skin {
            self.keep_if_fresh(recorder, &mut scene)?;
        }
        scene.bindings = scene
            .bindings
            .buffer("list_lengths", &self.lengths)
            .buffer("list_starts", &self.starts);
        let scene = self.stage.prepare(recorder, &self.count.sets, walk, scene)?;
        self.count.record(recorder, walk, &scene, 0..rows)?;
        Ok(scene)
    }

    /// Turns the lengths into starts, which stop at `u32::MAX`.
    pub fn scan(&mut self, recorder: &mut Recorder, scene: &Prepared) -> Result<()> {
        let bindings = Bindings::new()
            .buffer("source", &self.lengths)
            .buffer("sums", &self.starts)
            .buffer("list_total", &self.total);
        self.scan.record(recorder, &scene.scene.subjects, bindings)
    }

    /// Stores the lists of the subjects in `slots`, with entry `base` at the start of the buffer.
    pub fn fill(
        &mut self,
        recorder: &mut Recorder,
        scene: &Prepared,
        slots: Range<u32>,
        base: u32,
    ) -> Result<()> {
        let mut scene = scene.clone();
        scene.scene.bindings = (scene.scene.bindings.value("list_base", &base))
            .buffer("list_neighbors", &self.neighbors);
        self.fill.record(recorder, self.walk(&scene.scene), &scene, slots)
    }

    fn walk(&self, scene: &Scene) -> Walk {
        let mut walk = Walk::finding(scene.grid);
        walk.includes_skin =
            self.format.kept && self.count.sets.same_set && scene.grid.desc.skin > 0.0;
        walk
    }

    /// Kept lists are made from the anchors, so they come out the same whenever they are made.
    fn keep_if_fresh(&mut self, recorder: &mut Recorder, scene: &mut Scene) -> Result<()> {
        let keeper = made(&mut self.keeper, || Keeper::new(recorder.gpu()))?;
        let bindings = Bindings::new()
            .buffer("grid", &scene.grid.state)
            .value("version", &self.version)
            .buffer("built_for", &keeper.built_for)
            .buffer("stale", &keeper.stale.launch);
        recorder.dispatch(&keeper.find_stale, 1, &bindings)?;
        let records = format!("{}_records", self.count.sets.grid_name);
        scene.subjects = keeper.stale.up_to(scene.subjects.max(), 0);
        scene.bindings = scene.bindings.clone().and(&scene.grid.anchors().bindings(&records));
        Ok(())
    }

    pub fn poll(&mut self) -> Result<()> {
        while let Some((room, total)) = self.totals.next()? {
            self.needed = self.needed.max(total[0]);
            if total[0] > room {
                self.overflow = Some((total[0], room));
            }
        }
        Ok(())
    }

    pub fn check(&mut self) -> Result<()> {
        self.poll()?;
        self.count.check().and(self.fill.check())
    }
}

impl Keeper {
    fn new(gpu: &Gpu) -> Result<Self> {
        let shader = Shader::new("lists")
            .import(GpuCount::wgsl())
            .declare::<GridState>()
            .source(library!("spatial/lists/find_stale.wgsl"))
            .workgroup_size(1);
        Ok(Self {
            find_stale: shader.kernel(gpu, "find_stale")?,
            built_for: Buffer::new(gpu, "stamps", 1)?,
            stale: GpuCount::new(gpu, 0)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use glam::{IVec3, Vec3};

    use super::*;
    use crate::spatial::{Axis, Grid, GridDesc, Plan};

    /// Two radii that differ a little stand in for two kernels that round differently. In a lattice
    /// of 6³ points, each has 26 neighbours that are sure, and 6 at the very radius.
    #[test]
    fn a_list_is_whole_even_if_its_count_and_its_fill_disagree() -> Result<()> {
        let gpu = Gpu::new_blocking()?;
        let site = |index: u32| IVec3::from([1, 6, 36].map(|stride| (index / stride % 6) as i32));
        let points: Vec<Vec3> = (0..216).map(|index| site(index).as_vec3() - 2.625).collect();
        let points = Buffer::from_slice(&gpu, "points", &points)?;
        let distance_squared = |i, j| {
            let apart = (site(i) - site(j)).abs();
            apart.min(6 - apart).length_squared()
        };

        let (exact, wider) = (2.0, 2f32.next_up());
        for (plan, radii, length) in [
            (Plan::EntityList, [exact, wider], 26),
            (Plan::EntityList, [wider, exact], 32),
            (Plan::CellList, [wider, exact], 32),
            (Plan::Direct, [exact, wider], 26),
            (Plan::Direct, [2.001, 1.999], 32),
            (Plan::EntityList, [1.999, 2.001], 26),
        ] {
            let axes = [Axis::Periodic { length: 6.0 }; 3];
            let grid =
                |radius| Grid::new(&gpu, &GridDesc { radius, axes, plan, ..Default::default() });
            let [mut counted, mut filled]: [Grid<Vec3>; 2] = [grid(radii[0])?, grid(radii[1])?];
            let format = ListFormat { by_index: true, half: false, kept: false };
            let sets = SearchSets::within(&counted.raw, "near");
            let mut lists = ListPasses::new(&gpu, &sets, format, 216 * 32)?;
            let mut other = ListPasses::new(&gpu, &sets, format, 0)?;
            gpu.run_blocking(|recorder| {
                counted.build(recorder, &points).and(filled.build(recorder, &points))?;
                let scene = lists.count(recorder, Scene::new(&counted.raw, None))?;
                lists.scan(recorder, &scene)?;
                let mut scene = other.count(recorder, Scene::new(&filled.raw, None))?;
                scene.scene.bindings = scene.scene.bindings.buffer("list_starts", &lists.starts);
                lists.fill(recorder, &scene, 0..216, 0)
            })?;

            assert_eq!(lists.starts.read_blocking(&gpu)?[216], 216 * length as u32);
            let mut neighbors = lists.neighbors.read_blocking(&gpu)?;
            for (i, list) in (0..216).zip(neighbors.chunks_mut(length)) {
                list.sort_unstable();
                let limit = if length == 26 { 3 } else { 4 };
                let expected = (0..216).filter(|&j| (1..=limit).contains(&distance_squared(i, j)));
                assert_eq!(list, Vec::from_iter(expected), "{plan} {radii:?}: list {i}");
            }
        }
        Ok(())
    }
}
