//! All overlaps of spheres, in `f64`.

use std::collections::BTreeMap;

use rayon::prelude::*;
use web_time::Instant;

use super::pairs::Index;
use crate::Result;
use crate::spatial::desc::OPEN_RADIUS;
use crate::spatial::images::{Halo, Image};
use crate::spatial::open_search::{OpenSearch, Wanted};
use crate::spatial::pairs::Lists;
use crate::spatial::{OverlapSearch, PairCount, Pairs, Sphere};

/// As [`OverlapSearch::run`].
pub fn overlaps(search: &OverlapSearch) -> Result<Pairs> {
    find(search, Wanted::Lists)
}

/// As [`OverlapSearch::count`].
pub fn count_overlaps(search: &OverlapSearch) -> Result<PairCount> {
    Ok(find(search, Wanted::Count)?.counted())
}

fn find(search: &OverlapSearch, wanted: Wanted) -> Result<Pairs> {
    let began = Instant::now();
    let (centers, lattice) = search.checked(wanted)?;
    let everything = || Vec::from_iter(centers.sets().flatten().copied());
    let halo = lattice.as_ref().map(|lattice| Halo::around(&everything(), lattice, search.reach()));
    let set = |(spheres, centers): (&[Sphere], &Vec<Image>)| {
        let images =
            halo.as_ref().map_or_else(|| Ok(centers.clone()), |halo| halo.images_of(centers))?;
        Ok(Set::new(spheres, centers, &images, search))
    };
    let sets = search.sets().zip(centers.sets()).map(set).collect::<Result<Vec<_>>>()?;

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
    let points = sets.iter().flat_map(|set| &set.levels).map(|level| level.spheres.len()).sum();
    let mut lists = search.lists(centers);
    lists.count = passes.iter().map(count).sum();
    if wanted == Wanted::Lists {
        Pairs::check_fits(lists.count, points)?;
        let mut rows = Vec::with_capacity(lists.count as usize);
        for (set, pass) in passes {
            let list = |mut found: Vec<_>, &sphere| {
                pass(sphere, &mut |pair| found.push(pair));
                found
            };
            for some in set.subjects.chunks(1 << 16) {
                rows.par_extend(some.par_iter().fold(Vec::new, list).flatten_iter());
            }
        }
        lists.set_pairs(rows);
    }
    let lists = Lists { seconds: began.elapsed().as_secs_f64(), ..lists };
    Ok(Pairs::new(vec![lists], search.against.is_some()))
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
    index: Index,
    spheres: Vec<Row>,
}

impl Set {
    fn new(
        spheres: &[Sphere],
        centers: &[Image],
        images: &[Image],
        search: &OverlapSearch,
    ) -> Self {
        let mut groups = BTreeMap::<i32, Vec<Image>>::new();
        let radius_of = |image: &Image| spheres[image.row as usize].radius;
        let largest = centers.iter().map(radius_of).fold(0.0, f64::max);
        for image in images {
            let radius = radius_of(image);
            let group =
                if radius == 0.0 { i32::MAX } else { ((largest / radius).log2() / 2.0) as i32 };
            groups.entry(group).or_default().push(*image);
        }

        let mut subjects = Vec::new();
        let level = |members: Vec<Image>| {
            let largest = members.iter().map(radius_of).fold(0.0, f64::max);
            let reach = (2.0 * largest).max(1e-15);
            let mut members = OpenSearch { subjects: members, others: None };
            let cell_radius = match search.desc.brute_force {
                true => Some(f64::INFINITY),
                false => (!members.estimate(reach).needs_tree).then_some(reach),
            };
            let index = Index::new(&mut members.subjects, cell_radius, search.desc.dimensions);
            let row = |image: &Image| {
                (Sphere { center: image.position, radius: radius_of(image) }, image.row)
            };
            let is_original = |image: &&Image| image.shift == centers[image.row as usize].shift;
            subjects.extend(members.subjects.iter().filter(is_original).map(row));
            Level { largest, index, spheres: members.subjects.iter().map(row).collect() }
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
            match &level.index {
                Index::Grid(grid) => grid.spans_around(me.center, me.center, &mut spans),
                Index::Tree(tree) => {
                    let reach = (me.radius + level.largest).powi(2);
                    tree.spans_within(1, me.center, reach, 0, &mut |span, _| spans.push(span));
                }
            }
            for &(other, other_row) in spans.drain(..).flat_map(|span| &level.spheres[span]) {
                let reach = (me.radius + other.radius) * OPEN_RADIUS;
                if other.center.distance_squared(me.center) < reach * reach
                    && other.radius >= me.radius
                {
                    visit(row, other_row, other.radius == me.radius);
                }
            }
        }
    }
}
