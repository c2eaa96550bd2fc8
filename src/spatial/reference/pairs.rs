//! All pairs of points, in `f64`.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::DVec3;
use rayon::prelude::*;
use web_time::Instant;

use super::CellGrid;
use crate::Result;
use crate::spatial::pairs::Piece;
use crate::spatial::{Axis, PairSearch, Pairs, Plan};

const SUBJECTS_PER_PIECE: usize = 1024;
/// Beyond this many pairs, all are counted before more are stored.
const STORED_UNCOUNTED: u64 = 1 << 27;
/// Just over the rounding of the `f32` radius, so that points one radius apart are no pair.
pub(super) const RADIUS: f64 = 1.0 - 1e-7;

/// As [`PairSearch::run`].
pub fn pairs(search: &PairSearch) -> Result<Pairs> {
    search.check()?;
    let plan = super::resolve(search.grid.plan)?;
    let began = Instant::now();
    let radius = f64::from(search.grid.radius) * RADIUS;
    let cell_radius = if plan == Plan::Direct { f64::INFINITY } else { radius };
    let sort = |points, rim| Sorted::new(points, search, cell_radius, rim);

    let others = sort(search.against.unwrap_or(search.points), radius);
    let apart =
        (search.against.is_some() || search.grid.is_periodic()).then(|| sort(search.points, 0.0));
    let keep = match (search.against, &apart) {
        (Some(_), _) => Keep::All,
        (None, Some(_)) => Keep::LaterRows,
        (None, None) => Keep::LaterSlots,
    };
    let finder =
        Finder { subjects: apart.as_ref().unwrap_or(&others), others: &others, radius, keep };
    let (mut pieces, count) = finder.find(STORED_UNCOUNTED);
    if count > STORED_UNCOUNTED {
        Pairs::check_fits(count)?;
        pieces.clear();
        pieces = finder.find(count).0;
    }

    let seconds = began.elapsed().as_secs_f64();
    Ok(match apart {
        Some(subjects) => Pairs {
            seconds,
            pieces,
            subject_rows: subjects.rows,
            other_rows: Some(others.rows),
            rows: Vec::new(),
        },
        None => {
            Pairs { seconds, pieces, subject_rows: others.rows, other_rows: None, rows: Vec::new() }
        }
    })
}

/// Each point wrapped into the periodic box, and its images within `rim` of the box, with its row.
pub(super) fn images(
    points: impl Iterator<Item = DVec3>,
    axes: &[Axis],
    rim: f64,
) -> Vec<(DVec3, u32)> {
    let mut images: Vec<_> = points.zip(0..).collect();
    for (k, axis) in axes.iter().enumerate() {
        let Axis::Periodic { length } = *axis else { continue };
        for index in 0..images.len() {
            let (point, _) = &mut images[index];
            // The box is around the origin, where numbers have the most digits.
            point[k] %= length;
            point[k] -= length * (point[k] / length).round();
            let (point, row) = images[index];
            for (shift, is_near) in
                [(length, point[k] + length / 2.0 < rim), (-length, length / 2.0 - point[k] < rim)]
            {
                images.extend(is_near.then(|| (point + DVec3::AXES[k] * shift, row)));
            }
        }
    }
    images
}

struct Sorted {
    grid: CellGrid,
    positions: Vec<DVec3>,
    rows: Vec<u32>,
}

impl Sorted {
    fn new(points: &[DVec3], search: &PairSearch, cell_radius: f64, rim: f64) -> Self {
        let images = images(points.iter().copied(), &search.grid.axes[..search.dimensions], rim);
        let grid =
            CellGrid::new(images.len(), |index| images[index].0, cell_radius, search.dimensions);
        let (positions, rows) =
            grid.order().par_iter().map(|&index| images[index as usize]).unzip();
        Self { grid, positions, rows }
    }
}

/// Which of a subject's neighbours are its to list.
#[derive(Clone, Copy, PartialEq)]
enum Keep {
    All,
    LaterSlots,
    LaterRows,
}

/// A piece's lists so far, and a subject's spans.
type Scratch = (Vec<u32>, Vec<Range<usize>>);

struct Finder<'a> {
    subjects: &'a Sorted,
    others: &'a Sorted,
    radius: f64,
    keep: Keep,
}

impl Finder<'_> {
    /// Counts all pairs. They are all stored only if there are at most `room`.
    fn find(&self, room: u64) -> (Vec<Piece>, u64) {
        let (count, subjects) = (AtomicU64::new(0), self.subjects.rows.len());
        let piece = |scratch: &mut Scratch, first_slot: usize| {
            let (mut ends, mut length) = (Vec::with_capacity(SUBJECTS_PER_PIECE), 0);
            let mut stores = count.load(Ordering::Relaxed) <= room;
            for slot in first_slot..subjects.min(first_slot + SUBJECTS_PER_PIECE) {
                length = self.list(slot, scratch, length);
                if length as u64 > room || !stores {
                    count.fetch_add(std::mem::take(&mut length) as u64, Ordering::Relaxed);
                    stores = false;
                }
                ends.push(length as u32);
            }
            count.fetch_add(length as u64, Ordering::Relaxed);
            Piece { first_slot, ends, others: scratch.0[..length].to_vec() }
        };
        let pieces = (0..subjects)
            .into_par_iter()
            .step_by(SUBJECTS_PER_PIECE)
            .map_init(Scratch::default, piece)
            .collect();
        (pieces, count.into_inner())
    }

    /// Writes a subject's neighbours to `found` from `length` on, and returns the new length.
    fn list(&self, slot: usize, (found, spans): &mut Scratch, mut length: usize) -> usize {
        let (position, row) = (self.subjects.positions[slot], self.subjects.rows[slot]);
        let first_slot = if self.keep == Keep::LaterSlots { slot + 1 } else { 0 };
        let first_row = if self.keep == Keep::LaterRows { row + 1 } else { 0 };
        self.others.grid.spans_around(position, position, spans);
        let (start, most) = (length, length + spans.iter().map(Range::len).sum::<usize>());
        if found.len() < most {
            found.resize(2 * most, 0);
        }

        let (found, reach) = (&mut found[..], self.radius * self.radius);
        for span in spans.iter().filter(|span| span.end > first_slot) {
            let span = span.start.max(first_slot)..span.end;
            // Every candidate is written and only neighbours are kept, which needs no branch.
            for (other, other_slot) in self.others.positions[span.clone()].iter().zip(span) {
                found[length] = other_slot as u32;
                length += usize::from(other.distance_squared(position) < reach);
            }
        }
        if first_row > 0 {
            for entry in start..std::mem::replace(&mut length, start) {
                found[length] = found[entry];
                length += usize::from(self.others.rows[found[entry] as usize] >= first_row);
            }
        }
        length
    }
}
