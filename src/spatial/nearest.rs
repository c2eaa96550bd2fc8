//! The nearest neighbours of points that the host holds, in one call.

use glam::{DVec3, IVec3};
use rayon::prelude::*;
use web_time::Instant;

use super::desc::OPEN_RADIUS;
use super::images::{Halo, Image, check_shifts, unmoved};
use super::open_search::OpenSearch;
use super::pair_search::check_points;
use super::pairs::{Lists, PairKind, Piece};
use super::unit_cell::Lattice;
use super::{Pairs, UnitCell, tree};
use crate::Result;
use crate::error::{Short, ensure};
use crate::gpu::Gpu;

/// The GPU finds this many more, so that the host settles in `f64` which come last.
const SPARE: usize = 2;

/// How space repeats in a [`NearestSearch`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Repeating {
    /// It does not.
    #[default]
    No,
    /// In a box with these lengths, 0 for an open axis. A row counts once, by its nearest image.
    Box(DVec3),
    /// In a cell of any shape. Every image counts, a point's own too.
    Cell(UnitCell),
}

/// A search for the `k` nearest other points of each point, nearest first and ties by row.
///
/// It needs no radius, and takes about as long however unevenly the points are spread. On the GPU,
/// a point that is further than the last by under one part in a million may take its place.
#[derive(Clone, Copy, Debug)]
pub struct NearestSearch<'a> {
    /// The points, with coordinates up to [`NearestSearch::FARTHEST`]. In 2D, z is 0.
    pub points: &'a [DVec3],
    /// A second set, in which the neighbours are then sought.
    pub against: Option<&'a [DVec3]>,
    /// How many neighbours each point gets, from 1 to [`NearestSearch::MOST`].
    pub k: usize,
    /// Only those closer than this are kept.
    pub radius: Option<f32>,
    /// How space repeats.
    pub repeating: Repeating,
}

impl<'a> NearestSearch<'a> {
    /// The largest `k`.
    pub const MOST: usize = 256;
    /// The largest coordinate.
    pub const FARTHEST: f64 = 1e15;

    /// Within one set in open space, at any distance.
    pub fn new(points: &'a [DVec3], k: usize) -> Self {
        Self { points, against: None, k, radius: None, repeating: Repeating::No }
    }

    /// Searches on the GPU. [`reference::nearest`](super::reference::nearest) does the same on the CPU.
    pub async fn run(&self, gpu: &Gpu) -> Result<Pairs> {
        self.find(async |search, k| tree::nearest(gpu, search, k + SPARE).await).await
    }

    /// The blocking twin of [`NearestSearch::run`].
    pub fn run_blocking(&self, gpu: &Gpu) -> Result<Pairs> {
        pollster::block_on(self.run(gpu))
    }

    /// `nearest` lists at least that many of each subject's nearest, itself included, or all there are.
    pub(super) async fn find(
        &self,
        nearest: impl AsyncFn(OpenSearch, usize) -> Result<Lists>,
    ) -> Result<Pairs> {
        let lattice = self.checked()?;
        let mut pairs = Pairs { kind: PairKind::Nearest, ..Default::default() };
        let others = self.against.map(|others| unmoved(others, 0));
        let search = OpenSearch { subjects: unmoved(self.points, 0), others };
        if self.points.is_empty() {
            return Ok(pairs);
        }
        let mut asked = self.k + usize::from(self.against.is_none());
        let Some(lattice) = &lattice else {
            pairs.lists.push(self.ranked(nearest(search, asked).await?).0);
            return Ok(Pairs { seconds: pairs.lists[0].seconds, ..pairs });
        };

        // The images that are needed depend on the answer, so a guess is widened until it holds.
        let search = search.wrapped(lattice);
        let sought = search.others.as_ref().unwrap_or(&search.subjects);
        let is_box = matches!(self.repeating, Repeating::Box(_));
        let farthest = if is_box { lattice.heights().max_element() } else { f64::INFINITY };
        let farthest = farthest.min(self.radius.map_or(f64::INFINITY, f64::from));
        let mut reach = first_reach(lattice, asked as f64 / sought.len() as f64).min(farthest);
        loop {
            let halo = Halo::around(&search.subjects, lattice, reach);
            let mut images =
                if is_box { halo.within_half_a_cell() } else { halo }.images_of(sought)?;
            if images.is_empty() {
                images.push(sought[0]);
            }
            let open = OpenSearch { subjects: search.subjects.clone(), others: Some(images) };
            let (lists, doubts) = self.ranked(nearest(open, asked).await?);
            pairs.seconds += lists.seconds;
            if doubts.farthest > reach && reach < farthest {
                reach = doubts.farthest.min(4.0 * reach).min(farthest);
            } else if doubts.has_too_few_rows {
                asked *= 2;
            } else {
                return Ok(Pairs { lists: vec![lists], ..pairs });
            }
        }
    }

    fn checked(&self) -> Result<Option<Lattice>> {
        let Self { points, against, k, .. } = *self;
        ensure!(
            (1..=Self::MOST).contains(&k),
            "K, the number of nearest neighbours, must be from 1 to {}, not {k}",
            Self::MOST
        );
        if let Some(radius) = self.radius {
            super::GridDesc { radius, ..Default::default() }.check()?;
        }
        let sets = || std::iter::once(points).chain(against);
        for set in sets() {
            check_points(set, 3)?;
            if let Some(row) =
                set.iter().position(|point| point.abs().max_element() > Self::FARTHEST)
            {
                ensure!(
                    false,
                    "point {row} is {}, but nearest neighbours take coordinates up to 1e15",
                    Short(set[row])
                );
            }
        }
        let cell = match self.repeating {
            Repeating::No => None,
            Repeating::Box(lengths) => {
                ensure!(
                    lengths.min_element() >= 0.0,
                    "the periodic lengths must be positive or 0, not {}",
                    Short(lengths)
                );
                Some(UnitCell::orthogonal(lengths))
            }
            Repeating::Cell(cell) => Some(cell),
        };
        let cell = cell.filter(|cell| cell.periodic.contains(&true));
        let lattice = cell.map(|cell| Lattice::new(&cell, 3)).transpose()?;
        lattice.iter().try_for_each(|lattice| check_shifts(sets().flatten(), lattice))?;

        let others = against.map_or(points.len().saturating_sub(1), <[_]>::len);
        let has_images = lattice.is_some()
            && matches!(self.repeating, Repeating::Cell(_))
            && against != Some(&[]);
        ensure!(
            k <= others || has_images || points.is_empty(),
            "K is {k}, but each point has only {others} others to be near"
        );
        Pairs::check_fits(points.len() as u64 * (k + 1 + SPARE) as u64, points.len() + others)?;
        Ok(lattice)
    }

    /// Puts each list in order, and cuts it down to the neighbours that were asked for.
    fn ranked(&self, mut lists: Lists) -> (Lists, Doubts) {
        let began = Instant::now();
        let others = lists.others.as_deref().unwrap_or(&lists.subjects);
        let rank =
            |piece: &mut Piece| self.rank(piece, &lists.subjects[piece.first_slot..], others);
        let doubts = lists.pieces.par_iter_mut().map(rank).reduce(Doubts::default, Doubts::and);
        lists.count = lists.pieces.iter().map(|piece| piece.others.len() as u64).sum();
        lists.seconds += began.elapsed().as_secs_f64();
        (lists, doubts)
    }

    fn rank(&self, piece: &mut Piece, subjects: &[Image], others: &[Image]) -> Doubts {
        let reach =
            self.radius.map_or(f64::INFINITY, |radius| (f64::from(radius) * OPEN_RADIUS).powi(2));
        let (is_box, is_one_set) =
            (matches!(self.repeating, Repeating::Box(_)), self.against.is_none());
        let (mut doubts, mut ranked) = (Doubts::default(), Vec::<(f64, u32, IVec3, u32)>::new());
        // Of two images of a row, one is at least half a box away.
        let lengths =
            if let Repeating::Box(lengths) = self.repeating { lengths } else { DVec3::ZERO };
        let shortest =
            DVec3::select(lengths.cmpgt(DVec3::ZERO), lengths, DVec3::INFINITY).min_element();
        let nearest_repeat = (0.49 * shortest).powi(2);
        let (mut start, mut kept) = (0, 0);
        for (subject, end) in subjects.iter().zip(&mut piece.ends) {
            let found = &piece.others[start..*end as usize];
            ranked.clear();
            for &slot in found {
                let Image { position, row, shift } = others[slot as usize];
                if !(is_one_set && row == subject.row && (is_box || shift == subject.shift)) {
                    ranked.push((position.distance_squared(subject.position), row, shift, slot));
                }
            }
            ranked.sort_by_key(|&(distance, row, shift, _)| {
                (distance.to_bits(), row, shift.to_array())
            });
            if ranked.last().is_some_and(|last| last.0 >= nearest_repeat) {
                let mut seen = std::collections::HashSet::with_capacity(ranked.len());
                ranked.retain(|entry| seen.insert(entry.1));
            }
            let last = ranked.get(self.k - 1);
            doubts = doubts.and(Doubts {
                farthest: last.map_or(f64::INFINITY, |last| last.0.sqrt()),
                has_too_few_rows: last.is_none() && found.len() < others.len(),
            });
            for entry in ranked.iter().take(self.k).take_while(|entry| entry.0 < reach) {
                piece.others[kept] = entry.3;
                kept += 1;
            }
            start = std::mem::replace(end, kept as u32) as usize;
        }
        piece.others.truncate(kept);
        doubts
    }
}

/// What might make a periodic search's lists wrong.
#[derive(Clone, Copy, Default)]
struct Doubts {
    /// The distance to the last neighbour, or infinity for a list that is short.
    farthest: f64,
    /// Images of one row took the places of other rows.
    has_too_few_rows: bool,
}

impl Doubts {
    fn and(self, other: Self) -> Self {
        Self {
            farthest: self.farthest.max(other.farthest),
            has_too_few_rows: self.has_too_few_rows || other.has_too_few_rows,
        }
    }
}

/// Well over the radius of a ball that holds `cells` cells, if points were spread evenly.
fn first_reach(lattice: &Lattice, cells: f64) -> f64 {
    let axes = lattice.periodic.bitmask().count_ones();
    let unit_ball = [2.0, 3.1, 4.2][axes as usize - 1];
    1.7 * (cells * lattice.basis.determinant().abs() / unit_ball).powf(1.0 / f64::from(axes))
}
