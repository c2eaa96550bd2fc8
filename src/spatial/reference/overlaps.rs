//! All overlaps of spheres, in `f64`.

use std::collections::BTreeMap;

use glam::DVec3;
use rayon::prelude::*;
use web_time::Instant;

use super::CellGrid;
use super::pairs::{RADIUS, images};
use crate::Result;
use crate::spatial::{Axis, OverlapSearch, Pairs, Sphere};

/// As [`OverlapSearch::run`].
pub fn overlaps(search: &OverlapSearch) -> Result<Pairs> {
    search.check()?;
    let began = Instant::now();
    let axes = search.desc.period.to_array().map(Axis::repeating);
    let sets: Vec<_> = search.sets().map(|spheres| Set::new(spheres, &axes, search)).collect();

    // Each pair is found from its smaller sphere. Between equals, that is the first.
    let (first, second, same_set) = (&sets[0], &sets[sets.len() - 1], sets.len() == 1);
    let forwards = |sphere, take: &mut dyn FnMut([u32; 2])| {
        second.for_each_overlap(sphere, |i, j, is_equal| match same_set {
            true if is_equal && i >= j => {}
            true => take([i.min(j), i.max(j)]),
            false => take([i, j]),
        });
    };
    let backwards = |sphere, take: &mut dyn FnMut([u32; 2])| {
        first.for_each_overlap(sphere, |j, i, is_equal| {
            if is_equal {
            } else {
                take([i, j])
            }
        });
    };
    let mut passes: Vec<(&Set, &Pass)> = vec![(first, &forwards)];
    passes.extend((!same_set).then_some((second, &backwards as &Pass)));

    let count = |(set, pass): &(&Set, &Pass)| -> u64 {
        let add = |mut count, &sphere| {
            pass(sphere, &mut |_| count += 1);
            count
        };
        set.subjects.par_iter().fold(|| 0, add).sum()
    };
    Pairs::check_fits(passes.iter().map(count).sum())?;
    let mut rows = Vec::new();
    for (set, pass) in passes {
        let list = |mut found: Vec<_>, &sphere| {
            pass(sphere, &mut |pair| found.push(pair));
            found
        };
        rows.par_extend(set.subjects.par_iter().fold(Vec::new, list).flatten_iter());
    }
    Ok(Pairs::of_rows(began.elapsed().as_secs_f64(), rows))
}

/// A sphere and its row.
type Row = (Sphere, u32);
type Pass<'a> = dyn Fn(Row, &mut dyn FnMut([u32; 2])) + Sync + 'a;

struct Set {
    /// Each sphere once, wrapped into the box, with those that are close together in memory too.
    subjects: Vec<Row>,
    levels: Vec<Level>,
}

/// The spheres, and their images, whose radii are within a factor of four.
struct Level {
    largest: f64,
    grid: CellGrid,
    spheres: Vec<Row>,
}

impl Set {
    fn new(spheres: &[Sphere], axes: &[Axis], search: &OverlapSearch) -> Self {
        let mut groups = BTreeMap::<i32, Vec<(Row, bool)>>::new();
        let largest = spheres.iter().fold(0.0, |largest, sphere| sphere.radius.max(largest));
        let centers = spheres.iter().map(|sphere| sphere.center);
        for (index, (center, row)) in images(centers, axes, search.reach()).into_iter().enumerate()
        {
            let radius = spheres[row as usize].radius;
            let group =
                if radius == 0.0 { i32::MAX } else { ((largest / radius).log2() / 2.0) as i32 };
            groups
                .entry(group)
                .or_default()
                .push(((Sphere { center, radius }, row), index < spheres.len()));
        }

        let mut subjects = Vec::new();
        let level = |members: Vec<(Row, bool)>| {
            let largest =
                members.iter().fold(0.0, |largest, ((sphere, _), _)| sphere.radius.max(largest));
            let reach =
                if search.desc.brute_force { f64::INFINITY } else { (2.0 * largest).max(1e-15) };
            let center = |index: usize| -> DVec3 { members[index].0.0.center };
            let grid = CellGrid::new(members.len(), center, reach, search.desc.dimensions);
            let sorted = || grid.order().iter().map(|&index| members[index as usize]);
            subjects
                .extend(sorted().filter_map(|(sphere, is_original)| is_original.then_some(sphere)));
            Level { largest, spheres: sorted().map(|(sphere, _)| sphere).collect(), grid }
        };
        Self { levels: groups.into_values().map(level).collect(), subjects }
    }

    /// Calls `visit` with the two rows, and whether the radii are equal, for each sphere of the
    /// set that overlaps this one and is no smaller.
    fn for_each_overlap(&self, (me, row): Row, mut visit: impl FnMut(u32, u32, bool)) {
        let mut spans = Vec::with_capacity(18);
        for level in
            self.levels.iter().filter(|level| level.largest >= me.radius && level.largest > 0.0)
        {
            level.grid.spans_around(me.center, me.center, &mut spans);
            for &(other, other_row) in spans.drain(..).flat_map(|span| &level.spheres[span]) {
                let reach = (me.radius + other.radius) * RADIUS;
                if other.center.distance_squared(me.center) < reach * reach
                    && other.radius >= me.radius
                {
                    visit(row, other_row, other.radius == me.radius);
                }
            }
        }
    }
}
