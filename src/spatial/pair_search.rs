//! All pairs of points that the host holds, in one call.

use glam::{DVec3, Vec2, Vec3};
use rayon::prelude::*;
use web_time::Instant;

use super::fitting::Fitted;
use super::list_passes::{ListFormat, ListPasses};
use super::pairs::Piece;
use super::traversal::{Scene, SearchSets};
use super::{Grid, GridDesc, Pairs, Plan, PrecisePoint};
use crate::Result;
use crate::error::ensure;
use crate::gpu::{Buffer, Column, Gpu, GpuType};
use crate::parallel::Reduce;

/// Enough points to reach every kernel of a search.
pub(super) const WARM_UP_POINTS: usize = 8192;

/// A search for all pairs of points that are closer than a radius, coincident ones included.
///
/// The result is exact however far the points lie from the origin or from each other: only a
/// pair within one part in a million of the radius may go either way.
#[derive(Clone, Copy, Debug)]
pub struct PairSearch<'a> {
    /// The points. In 2D, z is 0.
    pub points: &'a [DVec3],
    /// A second set. Each pair then has one point of each.
    pub against: Option<&'a [DVec3]>,
    /// 2 or 3.
    pub dimensions: usize,
    /// The radius, the periodic axes and the plan. Bounds are taken from the points.
    pub grid: GridDesc,
}

impl PairSearch<'_> {
    pub(super) fn check(&self) -> Result<()> {
        self.grid.check()?;
        ensure!(
            matches!(self.dimensions, 2 | 3),
            "points have 2 or 3 dimensions, not {}",
            self.dimensions
        );
        for points in self.sets() {
            ensure!(
                points.len() <= 1 << 28,
                "at most {} points can be searched, not {}",
                1 << 28,
                points.len()
            );
            let is_bad =
                |point: &DVec3| !point.is_finite() || (self.dimensions == 2 && point.z != 0.0);
            if let Some(row) = points.par_iter().position_first(is_bad) {
                ensure!(
                    false,
                    "point {row} is {}, which is not a finite point in {}D",
                    points[row],
                    self.dimensions
                );
            }
        }
        Ok(())
    }

    pub(super) fn sets(&self) -> impl Iterator<Item = &[DVec3]> {
        std::iter::once(self.points).chain(self.against)
    }

    /// The plan that [`PairSearch::run`] follows. Pairs are listed under any plan.
    pub fn plan(&self) -> Plan {
        if self.grid.plan == Plan::Auto { Plan::EntityList } else { self.grid.plan }
    }

    /// Searches on the GPU. Pairs that do not fit one buffer come back in pieces.
    /// [`reference::pairs`](super::reference::pairs) does the same on the CPU.
    pub async fn run(&self, gpu: &Gpu) -> Result<Pairs> {
        self.check()?;
        let Fitted { sets, desc, precise } = &Fitted::new(self);
        match (precise, self.dimensions) {
            (true, dimensions) => {
                let grid = || Grid::precise(gpu, desc, dimensions);
                let nowhere =
                    PrecisePoint { cell: Default::default(), index: 0, within: Vec3::NAN };
                search(gpu, sets, grid, nowhere, Grid::split).await
            }
            (false, 2) => {
                let narrow = |_: &_, point: DVec3, _| Ok(point.truncate().as_vec2());
                search(gpu, sets, || Grid::new(gpu, desc), Vec2::NAN, narrow).await
            }
            (false, _) => {
                let narrow = |_: &_, point: DVec3, _| Ok(point.as_vec3());
                search(gpu, sets, || Grid::new(gpu, desc), Vec3::NAN, narrow).await
            }
        }
    }

    /// The blocking twin of [`PairSearch::run`].
    pub fn run_blocking(&self, gpu: &Gpu) -> Result<Pairs> {
        pollster::block_on(self.run(gpu))
    }
}

async fn search<T: GpuType>(
    gpu: &Gpu,
    sets: &[impl AsRef<[DVec3]>],
    new_grid: impl Fn() -> Result<Grid<T>>,
    nowhere: T,
    convert: impl Fn(&Grid<T>, DVec3, u32) -> Result<T>,
) -> Result<Pairs> {
    let mut grids = sets.iter().map(|_| new_grid()).collect::<Result<Vec<_>>>()?;
    let mut inputs = Vec::new();
    for (grid, points) in grids.iter().zip(sets) {
        let points = points.as_ref();
        gpu.check_fits("points", points.len() as u64, 4 * u64::from(grid.raw.format.words()))?;
        let points = points.iter().zip(0..).map(|(&point, row)| convert(grid, point, row));
        inputs.push(Buffer::from_slice(gpu, "points", &points.collect::<Result<Vec<_>>>()?)?);
    }

    let searched = match &grids[..] {
        [queries, grid] => SearchSets::between(&queries.raw, &grid.raw)?,
        _ => SearchSets::within(&grids[0].raw, "near"),
    };
    let format = ListFormat { by_index: false, half: searched.same_set, kept: false };
    let mut finder =
        Finder { lists: ListPasses::new(gpu, &searched, format, 0)?, lengths: Reduce::new(gpu)? };

    // Some drivers compile a kernel only when it first runs.
    let most = inputs.iter().map(|input| input.len() as usize).max().unwrap_or(0);
    let warm_up = Buffer::from_slice(gpu, "points", &vec![nowhere; most.min(WARM_UP_POINTS)])?;
    finder.find(gpu, &mut grids, &vec![warm_up; sets.len()]).await?;
    let mut pairs = finder.find(gpu, &mut grids, &inputs).await?;

    pairs.subject_rows = rows_of_slots(gpu, &mut grids[0]).await?;
    if let Some(grid) = grids.get_mut(1) {
        pairs.other_rows = Some(rows_of_slots(gpu, grid).await?);
    }
    Ok(pairs)
}

struct Finder {
    lists: ListPasses,
    lengths: Reduce<u32>,
}

impl Finder {
    async fn find<T: GpuType>(
        &mut self,
        gpu: &Gpu,
        grids: &mut [Grid<T>],
        inputs: &[Buffer<T>],
    ) -> Result<Pairs> {
        let began = Instant::now();
        gpu.run(|recorder| {
            grids.iter_mut().zip(inputs).try_for_each(|(grid, input)| grid.build(recorder, input))
        })
        .await?;
        // The builds' crowding says how to split the search.
        grids.iter_mut().try_for_each(|grid| grid.raw.poll())?;

        let rows = inputs[0].len();
        let scene = Scene::new(&grids[grids.len() - 1].raw, Some(&grids[0].raw));
        let (scene, lengths, starts) = gpu
            .run(|recorder| {
                let scene = self.lists.count(recorder, scene)?;
                self.lengths.record(recorder, Column::first(&self.lists.lengths, rows)?)?;
                self.lists.scan(recorder, &scene)?;
                let lengths = recorder.read(self.lengths.summary(), 0..1)?;
                Ok((scene, lengths, recorder.read(&self.lists.starts, 0..rows + 1)?))
            })
            .await?;
        let total = lengths.wait().await?[0].total();
        Pairs::check_fits(total)?;
        self.lists.reserve(gpu, total)?;
        let mut pairs = Pairs { seconds: began.elapsed().as_secs_f64(), ..Default::default() };

        let (starts, room) = (starts.wait().await?, self.lists.neighbors.len());
        let mut first = 0;
        while first < rows as usize {
            let base = starts[first];
            let end = starts.partition_point(|&start| start <= base.saturating_add(room)) - 1;
            let began = Instant::now();
            gpu.run(|recorder| self.lists.fill(recorder, &scene, first as u32..end as u32, base))
                .await?;
            pairs.seconds += began.elapsed().as_secs_f64();

            let others = gpu
                .run(|recorder| recorder.read(&self.lists.neighbors, 0..starts[end] - base))
                .await?;
            let ends = starts[first + 1..=end].iter().map(|start| start - base).collect();
            pairs.pieces.push(Piece { first_slot: first, ends, others: others.wait().await? });
            first = end;
        }
        self.lists.check()?;
        Ok(pairs)
    }
}

async fn rows_of_slots<T>(gpu: &Gpu, grid: &mut Grid<T>) -> Result<Vec<u32>> {
    let raw = &mut grid.raw;
    let records = Buffer::new(gpu, "words of points", raw.count.max().max(1) * raw.format.words())?;
    gpu.run(|recorder| raw.export(recorder, false, &records)).await?;
    let records = records.read(gpu).await?;
    Ok(records
        .chunks_exact(raw.format.words() as usize)
        .take(raw.count.max() as usize)
        .map(|record| record[raw.format.index_word()])
        .collect())
}
