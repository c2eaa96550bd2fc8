//! The pairs of many small systems, in one call.

use std::borrow::Cow;

use glam::DVec3;
use rayon::prelude::*;

use super::fitting::{Fitted, bounds, close_gaps};
use super::images::MOST_POINTS;
use super::open_search::{OpenSearch, Wanted};
use super::pair_search::find_fitted;
use super::{GridDesc, PairSearch, Pairs, UnitCell};
use crate::error::ensure;
use crate::gpu::Gpu;
use crate::{Error, Result};

/// A system that is wider than this many radii has its empty stretches cut out.
const WIDEST: f64 = 1024.0;

/// One molecule, crystal or frame.
#[derive(Clone, Copy, Debug)]
pub struct System<'a> {
    /// Its points.
    pub points: &'a [DVec3],
    /// Its cell, if it is periodic.
    pub unit_cell: Option<UnitCell>,
}

/// A [`PairSearch`] within each of many systems. On the GPU they share their dispatches, and on
/// the CPU they share out the cores.
///
/// Rows are numbered through all the systems, as if their points had been joined.
#[derive(Clone, Copy, Debug)]
pub struct BatchSearch<'a> {
    /// The systems.
    pub systems: &'a [System<'a>],
    /// Points closer than this are a pair.
    pub radius: f32,
}

impl BatchSearch<'_> {
    /// Searches on the GPU. [`reference::batch`](super::reference::batch) does the same on the CPU.
    pub async fn run(&self, gpu: &Gpu) -> Result<Pairs> {
        let searches = self.unfolded()?.into_iter();
        let (within, between) = searches.partition(|search| search.others.is_none());
        let mut lists = Vec::new();
        for searches in [within, between] {
            let (search, places) = side_by_side(searches, self.radius.into());
            let fitted = Fitted::new(places, self.grid(), 3);
            lists.push(find_fitted(gpu, search, &fitted, Wanted::Lists).await?);
        }
        Ok(Pairs::new(lists, false))
    }

    /// The blocking twin of [`BatchSearch::run`].
    pub fn run_blocking(&self, gpu: &Gpu) -> Result<Pairs> {
        pollster::block_on(self.run(gpu))
    }

    pub(super) fn grid(&self) -> GridDesc {
        GridDesc { radius: self.radius, ..Default::default() }
    }

    pub(super) fn unfolded(&self) -> Result<Vec<OpenSearch>> {
        self.grid().check()?;
        let (mut first_rows, mut rows) = (Vec::new(), 0);
        for system in self.systems {
            first_rows.push(rows);
            rows += system.points.len();
        }
        ensure!(rows <= MOST_POINTS, "at most {MOST_POINTS} points can be searched, not {rows}");
        let unfold = |(number, &System { points, unit_cell }): (usize, &System)| {
            let grid = GridDesc { unit_cell, ..self.grid() };
            PairSearch { points, against: None, dimensions: 3, grid }
                .checked(first_rows[number] as u32)
                .and_then(|(search, lattice)| search.unfolded(lattice.as_ref(), self.radius.into()))
                .map_err(|error| match error {
                    Error::Input(why) => Error::Input(format!("system {number}: {why}")),
                    other => other,
                })
        };
        let unfolded: Vec<_> =
            self.systems.par_iter().enumerate().with_min_len(4).map(unfold).collect();
        Ok(unfolded.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

/// Joins searches of one kind, and gives their points places in a row, out of each other's reach.
fn side_by_side(
    searches: Vec<OpenSearch>,
    radius: f64,
) -> (OpenSearch, Vec<Cow<'static, [DVec3]>>) {
    let (mut images, mut places, mut start) = ([vec![], vec![]], [vec![], vec![]], DVec3::ZERO);
    let has_others = searches.iter().any(|search| search.others.is_some());
    for search in searches {
        let mut sets: Vec<_> = search
            .sets()
            .map(|set| Cow::from_iter(set.iter().map(|image| image.position)))
            .collect();
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let (min, max) = bounds(&sets, axis);
            if max - min > WIDEST * radius {
                close_gaps(&mut sets, axis, radius);
            }
            bounds(&sets, axis)
        });
        for (side, (set, moved)) in search.sets().zip(sets).enumerate() {
            images[side].extend_from_slice(set);
            places[side]
                .extend(moved.iter().map(|place| place - DVec3::new(x.0, y.0, z.0) + start));
        }
        start.x += x.1 - x.0 + 1.25 * radius;
    }
    let [subjects, others] = images;
    let places = places.into_iter().take(1 + usize::from(has_others)).map(Cow::Owned);
    (OpenSearch { subjects, others: has_others.then_some(others) }, places.collect())
}
