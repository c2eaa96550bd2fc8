//! Listing an open search's pairs with a grid on the GPU.

use std::borrow::Cow;
use std::ops::Range;

use glam::{DVec3, Vec2, Vec3};
use web_time::Instant;

use super::fitting::Fitted;
use super::images::Image;
use super::list_passes::{ListFormat, ListPasses};
use super::open_search::{OpenSearch, Wanted};
use super::pairs::{Lists, Piece};
use super::traversal::{Scene, SearchSets};
use super::{Grid, Pairs, PrecisePoint};
use crate::Result;
use crate::gpu::{Buffer, Column, Gpu, GpuType};
use crate::parallel::Reduce;

/// Enough points to reach every kernel of a search.
pub(super) const WARM_UP_POINTS: usize = 8192;

pub(super) async fn pairs(
    gpu: &Gpu,
    images: OpenSearch,
    fitted: &Fitted<'_>,
    wanted: Wanted,
) -> Result<Lists> {
    let Fitted { sets, desc, precise, dimensions } = fitted;
    let job = Job { gpu, images, sets, wanted };
    match (precise, *dimensions) {
        (true, dimensions) => {
            let nowhere = PrecisePoint { cell: Default::default(), index: 0, within: Vec3::NAN };
            job.run(|| Grid::precise(gpu, desc, dimensions), nowhere, Grid::split).await
        }
        (false, 2) => {
            let narrow = |_: &_, point: DVec3, _| Ok(point.truncate().as_vec2());
            job.run(|| Grid::new(gpu, desc), Vec2::NAN, narrow).await
        }
        (false, _) => {
            let narrow = |_: &_, point: DVec3, _| Ok(point.as_vec3());
            job.run(|| Grid::new(gpu, desc), Vec3::NAN, narrow).await
        }
    }
}

struct Job<'a> {
    gpu: &'a Gpu,
    images: OpenSearch,
    sets: &'a [Cow<'a, [DVec3]>],
    wanted: Wanted,
}

impl Job<'_> {
    async fn run<T: GpuType>(
        self,
        new_grid: impl Fn() -> Result<Grid<T>>,
        nowhere: T,
        convert: impl Fn(&Grid<T>, DVec3, u32) -> Result<T>,
    ) -> Result<Lists> {
        let Self { gpu, images, sets, wanted } = self;
        let mut grids = sets.iter().map(|_| new_grid()).collect::<Result<Vec<_>>>()?;
        let mut inputs = Vec::new();
        for (grid, points) in grids.iter().zip(sets) {
            gpu.check_fits("points", points.len() as u64, 4 * u64::from(grid.raw.format.words()))?;
            let points = points.iter().zip(0..).map(|(&point, row)| convert(grid, point, row));
            inputs.push(Buffer::from_slice(gpu, "points", &points.collect::<Result<Vec<_>>>()?)?);
        }

        let searched = match &grids[..] {
            [queries, grid] => SearchSets::between(&queries.raw, &grid.raw)?,
            _ => SearchSets::within(&grids[0].raw, "near"),
        };
        let format = ListFormat { by_index: false, half: searched.same_set, kept: false };
        let lists = ListPasses::new(gpu, &searched, format, 0)?;
        let mut finder = Finder { lists, lengths: Reduce::new(gpu)?, wanted };

        // Some drivers compile a kernel only when it first runs.
        let most = inputs.iter().map(|input| input.len() as usize).max().unwrap_or(0);
        let warm_up = Buffer::from_slice(gpu, "points", &vec![nowhere; most.min(WARM_UP_POINTS)])?;
        finder.find(gpu, &mut grids, &vec![warm_up; sets.len()]).await?;
        let mut lists = finder.find(gpu, &mut grids, &inputs).await?;

        if wanted == Wanted::Lists {
            lists.subjects = in_slot_order(gpu, &mut grids[0], &images.subjects).await?;
            if let Some(others) = &images.others {
                lists.others = Some(in_slot_order(gpu, &mut grids[1], others).await?);
            }
        }
        Ok(lists)
    }
}

struct Finder {
    lists: ListPasses,
    lengths: Reduce<u32>,
    wanted: Wanted,
}

impl Finder {
    async fn find<T: GpuType>(
        &mut self,
        gpu: &Gpu,
        grids: &mut [Grid<T>],
        inputs: &[Buffer<T>],
    ) -> Result<Lists> {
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
        let count = lengths.wait().await?[0].total();
        let mut found =
            Lists { count, seconds: began.elapsed().as_secs_f64(), ..Default::default() };
        if self.wanted == Wanted::Lists {
            Pairs::check_fits(count, inputs.iter().map(|input| input.len() as usize).sum())?;
            self.lists.reserve(gpu, count)?;
            let (starts, neighbors) = (starts.wait().await?, self.lists.neighbors.clone());
            let fill = async |slots, base| {
                gpu.run(|recorder| self.lists.fill(recorder, &scene, slots, base)).await
            };
            read_in_pieces(gpu, &mut found, &starts, &neighbors, fill).await?;
        }
        self.lists.check()?;
        Ok(found)
    }
}

/// Has `fill` write the lists of as many slots as fit in `neighbors`, from some entry on, and reads
/// them back, until all are in `found`.
pub(super) async fn read_in_pieces(
    gpu: &Gpu,
    found: &mut Lists,
    starts: &[u32],
    neighbors: &Buffer<u32>,
    mut fill: impl AsyncFnMut(Range<u32>, u32) -> Result<()>,
) -> Result<()> {
    let mut first = 0;
    while first + 1 < starts.len() {
        let base = starts[first];
        let end =
            starts.partition_point(|&start| start <= base.saturating_add(neighbors.len())) - 1;
        let began = Instant::now();
        fill(first as u32..end as u32, base).await?;
        found.seconds += began.elapsed().as_secs_f64();

        let others = gpu.run(|recorder| recorder.read(neighbors, 0..starts[end] - base)).await?;
        let ends = starts[first + 1..=end].iter().map(|start| start - base).collect();
        found.pieces.push(Piece { first_slot: first, ends, others: others.wait().await? });
        first = end;
    }
    Ok(())
}

async fn in_slot_order<T>(gpu: &Gpu, grid: &mut Grid<T>, images: &[Image]) -> Result<Vec<Image>> {
    let raw = &mut grid.raw;
    let records = Buffer::new(gpu, "words of points", raw.count.max().max(1) * raw.format.words())?;
    gpu.run(|recorder| raw.export(recorder, false, &records)).await?;
    let records = records.read(gpu).await?;
    Ok(records
        .chunks_exact(raw.format.words() as usize)
        .take(images.len())
        .map(|record| images[record[raw.format.index_word()] as usize])
        .collect())
}
