//! All overlaps of spheres that the host holds, in one call.

use std::borrow::Cow;

use glam::{DVec3, Vec3};
use web_time::Instant;

use super::{Collider, ColliderDesc, Colliders, Contacts};
use crate::Result;
use crate::error::{Short, ensure};
use crate::gpu::{Buffer, Count, Gpu};
use crate::memory::{check_host_fits, spare_memory};
use crate::parallel::Reduce;
use crate::spatial::fitting::{PRECISE_RADIUS, bounds, close_gaps, close_periodic_gaps};
use crate::spatial::grid_search::WARM_UP_POINTS;
use crate::spatial::images::{BYTES_PER_POINT, unmoved};
use crate::spatial::open_search::{Estimate, OpenSearch, Wanted};
use crate::spatial::pairs::Lists;
use crate::spatial::unit_cell::Lattice;
use crate::spatial::{NearestSearch, PairCount, Pairs, Repeating, UnitCell};

/// Along an axis longer than this many of the largest sphere, empty stretches are cut out.
const LONGEST_AXIS: f64 = (1 << 16) as f64;

/// For a piece of the result: on the device, in its read-back and on the host.
const BYTES_PER_CONTACT: u64 = 128;

/// A sphere, or a circle with z at 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// Its centre.
    pub center: DVec3,
    /// Its radius: 0, or from 1e-15 to 1e15.
    pub radius: f64,
}

/// A search for all pairs of spheres that overlap. Touching is not overlapping.
///
/// It is as exact as a [`PairSearch`](crate::spatial::PairSearch).
#[derive(Clone, Copy, Debug)]
pub struct OverlapSearch<'a> {
    /// The spheres.
    pub spheres: &'a [Sphere],
    /// A second set. Each pair then has one sphere of each.
    pub against: Option<&'a [Sphere]>,
    /// The dimensions and the periodic axes.
    pub desc: ColliderDesc,
}

impl OverlapSearch<'_> {
    pub(in crate::spatial) fn sets(&self) -> impl Iterator<Item = &[Sphere]> {
        std::iter::once(self.spheres).chain(self.against)
    }

    /// The largest sum of the radii of a pair.
    pub(in crate::spatial) fn reach(&self) -> f64 {
        let two_largest = |spheres: &[Sphere]| {
            spheres.iter().fold((0.0, 0.0), |(a, b): (f64, f64), sphere| {
                (a.max(sphere.radius), b.max(a.min(sphere.radius)))
            })
        };
        let (largest, next) = two_largest(self.spheres);
        largest + self.against.map_or(next, |others| two_largest(others).0)
    }

    /// Checks it, and returns its centres, wrapped into any box.
    pub(in crate::spatial) fn checked(
        &self,
        wanted: Wanted,
    ) -> Result<(OpenSearch, Option<Lattice>)> {
        self.check()?;
        let centers = |spheres: &[Sphere]| {
            unmoved(&Vec::from_iter(spheres.iter().map(|sphere| sphere.center)), 0)
        };
        let mut centers =
            OpenSearch { subjects: centers(self.spheres), others: self.against.map(centers) };
        let cell = self.desc.is_periodic().then(|| UnitCell::orthogonal(self.desc.period));
        let lattice = cell.map(|cell| Lattice::new(&cell, self.desc.dimensions)).transpose()?;
        if let Some(lattice) = &lattice {
            centers = centers.wrapped(lattice);
        }
        let radii = |spheres: &[Sphere]| {
            (spheres.iter().map(|sphere| sphere.radius)).fold(f64::INFINITY, f64::min)
        };
        centers
            .estimate(radii(self.spheres) + radii(self.against.unwrap_or(self.spheres)))
            .check(wanted)?;
        Ok((centers, lattice))
    }

    /// With no pairs yet, and each sphere's row as its slot.
    pub(in crate::spatial) fn lists(&self, OpenSearch { subjects, others }: OpenSearch) -> Lists {
        Lists { subjects, others, period: self.desc.period, ..Default::default() }
    }

    fn check(&self) -> Result<()> {
        self.desc.check()?;
        check_host_fits("spheres", self.sets().map(|set| set.len() as u64).sum(), BYTES_PER_POINT)?;
        for (row, Sphere { center, radius }) in self.sets().flat_map(|set| set.iter().enumerate()) {
            ensure!(
                *radius == 0.0 || (1e-15..=1e15).contains(radius),
                "sphere {row} has the radius {}, which is neither 0 nor from 1e-15 to 1e15",
                Short(*radius)
            );
            let dimensions = self.desc.dimensions;
            ensure!(
                center.is_finite() && (dimensions == 3 || center.z == 0.0),
                "sphere {row} is at {}, which is not a finite point in {dimensions}D",
                Short(*center)
            );
        }
        let reach = self.reach();
        for (name, length) in ["x", "y", "z"].into_iter().zip(self.desc.period.to_array()) {
            ensure!(
                length == 0.0 || reach <= length / 2.0,
                "two radii add up to {}, which is more than half the periodic length {} on {name}",
                Short(reach),
                Short(length)
            );
        }
        Ok(())
    }

    /// Searches on the GPU. Pairs that do not fit one buffer come back in pieces.
    /// [`reference::overlaps`](crate::spatial::reference::overlaps) does the same on the CPU.
    pub async fn run(&self, gpu: &Gpu) -> Result<Pairs> {
        let mut lists = self.lists(self.checked(Wanted::Lists)?.0);
        let mut rows = Vec::new();
        let found = self.find(gpu, Some(&mut rows)).await?.map_err(Pairs::too_many)?;
        lists.set_pairs(rows);
        Ok(Pairs::new(vec![Lists { seconds: found.seconds, ..lists }], self.against.is_some()))
    }

    /// Counts the overlaps on the GPU and keeps none, so there may be any number.
    /// [`reference::count_overlaps`](crate::spatial::reference::count_overlaps) does the same on the CPU.
    pub async fn count(&self, gpu: &Gpu) -> Result<PairCount> {
        self.check()?;
        let (mut total, mut parts) = (PairCount::default(), vec![*self]);
        while let Some(part) = parts.pop() {
            let Ok(found) = part.find(gpu, None).await? else {
                parts.extend(part.halves());
                continue;
            };
            total = PairCount {
                pairs: total.pairs + found.pairs,
                seconds: total.seconds + found.seconds,
            };
        }
        Ok(total)
    }

    /// The blocking twin of [`OverlapSearch::count`].
    pub fn count_blocking(&self, gpu: &Gpu) -> Result<PairCount> {
        pollster::block_on(self.count(gpu))
    }

    /// Smaller searches that together have its pairs.
    fn halves(self) -> Vec<Self> {
        let (first, second) = self.spheres.split_at(self.spheres.len() / 2);
        let mut halves = vec![Self { spheres: first, ..self }, Self { spheres: second, ..self }];
        halves.extend(self.against.is_none().then_some(Self {
            spheres: first,
            against: Some(second),
            ..self
        }));
        halves
    }

    async fn find(&self, gpu: &Gpu, rows: Option<&mut Vec<[u32; 2]>>) -> Result<Found> {
        self.sets().try_for_each(|set| {
            gpu.check_fits("spheres", set.len() as u64, Buffer::<Collider>::STRIDE)
        })?;
        let (mut colliders, desc) = self.colliders();
        self.leave_out_strangers(gpu, &mut colliders).await?;
        let inputs = colliders
            .into_iter()
            .map(|set| Buffer::from_slice(gpu, "spheres", &set))
            .collect::<Result<Vec<_>>>()?;
        let mut sets =
            inputs.iter().map(|_| Colliders::new(gpu, &desc)).collect::<Result<Vec<_>>>()?;
        let mut contacts = Contacts::new(gpu, &sets[0], sets.get(1), 0)?;

        // Some drivers compile a kernel only when it first runs.
        let most = self.sets().map(<[_]>::len).max().unwrap_or(0).min(WARM_UP_POINTS);
        let warm_up: Vec<_> = (0..most)
            .map(|x| Collider::sphere(Vec3::X * x as f32, if x < 128 { 200.0 } else { -1.0 }))
            .collect();
        _ = find(
            gpu,
            &mut contacts,
            &mut sets,
            &vec![Buffer::from_slice(gpu, "spheres", &warm_up)?; inputs.len()],
            None,
        )
        .await?;
        find(gpu, &mut contacts, &mut sets, &inputs, rows).await
    }

    /// The blocking twin of [`OverlapSearch::run`].
    pub fn run_blocking(&self, gpu: &Gpu) -> Result<Pairs> {
        pollster::block_on(self.run(gpu))
    }

    /// Two crowds in neighbouring cells would have all their pairs tested. So where two sets are
    /// crowded, a sphere that is too far from the other set's nearest takes no part.
    async fn leave_out_strangers(&self, gpu: &Gpu, colliders: &mut [Vec<Collider>]) -> Result<()> {
        let Some(others) = self.against.filter(|_| !self.desc.brute_force) else { return Ok(()) };
        let is_in_range =
            |sphere: &Sphere| sphere.center.abs().max_element() <= NearestSearch::FARTHEST;
        let is_crowded =
            Estimate::of(self.spheres, Some(others), |sphere| sphere.center, self.reach())
                .needs_tree;
        if !is_crowded || !self.sets().flatten().all(is_in_range) {
            return Ok(());
        }
        let centers =
            |spheres: &[Sphere]| Vec::from_iter(spheres.iter().map(|sphere| sphere.center));
        for (colliders, (own, other)) in
            colliders.iter_mut().zip([(self.spheres, others), (others, self.spheres)])
        {
            let (points, against) = (centers(own), centers(other));
            let repeating = Repeating::Box(self.desc.period);
            let search = NearestSearch {
                against: Some(&against),
                repeating,
                ..NearestSearch::new(&points, 1)
            };
            let largest = other.iter().fold(0.0, |largest, sphere| sphere.radius.max(largest));
            for (row, distance) in
                search.run(gpu).await?.map(|pair| (pair.i as usize, pair.distance()))
            {
                if distance >= own[row].radius + largest {
                    colliders[row].radius = -1.0;
                }
            }
        }
        Ok(())
    }

    /// Colliders near the origin, whose offsets carry the digits that their positions lack.
    fn colliders(&self) -> (Vec<Vec<Collider>>, ColliderDesc) {
        let mut centers: Vec<_> =
            self.sets().map(|set| Cow::from_iter(set.iter().map(|sphere| sphere.center))).collect();
        let (reach, mut period) = (self.reach().max(1e-15), self.desc.period);
        for axis in (0..3).filter(|&axis| self.desc.period[axis] > LONGEST_AXIS * reach) {
            period[axis] = close_periodic_gaps(&mut centers, axis, reach, period[axis]);
        }
        let mut middle = DVec3::ZERO;
        for axis in (0..3).filter(|&axis| period[axis] == 0.0) {
            let (min, max) = bounds(&centers, axis);
            if max - min > LONGEST_AXIS * reach {
                close_gaps(&mut centers, axis, reach);
            }
            let mut values: Vec<_> =
                centers.iter().flat_map(|set| set.iter().map(|center| center[axis])).collect();
            if let Some(last) = values.len().checked_sub(1) {
                middle[axis] = *values.select_nth_unstable_by(last / 2, f64::total_cmp).1;
            }
        }

        let collider = |(center, sphere): (&DVec3, &Sphere)| {
            let wrapped = center.rem_euclid(period) - period / 2.0;
            let center = DVec3::select(period.cmpgt(DVec3::ZERO), wrapped, center - middle);
            let offset = (center - center.as_vec3().as_dvec3()).as_vec3();
            Collider {
                offset,
                ..Collider::sphere(center.as_vec3(), sphere.radius as f32 * PRECISE_RADIUS)
            }
        };
        let sets = centers
            .iter()
            .zip(self.sets())
            .map(|(centers, set)| centers.iter().zip(set).map(collider).collect());
        (sets.collect(), ColliderDesc { period, ..self.desc })
    }
}

/// Or else how many pairs had to be tested, if that is more than one search can number.
type Found = Result<PairCount, u64>;

async fn find(
    gpu: &Gpu,
    contacts: &mut Contacts,
    sets: &mut [Colliders],
    inputs: &[Buffer<Collider>],
    mut rows: Option<&mut Vec<[u32; 2]>>,
) -> Result<Found> {
    let mut sum = Reduce::<u32>::new(gpu)?;
    let began = Instant::now();
    gpu.run(|recorder| {
        sets.iter_mut()
            .zip(inputs)
            .try_for_each(|(set, input)| set.build(recorder, input, input.len()))
    })
    .await?;
    sets.iter_mut().try_for_each(Colliders::check)?;

    let (first, second, mut sums, mut total) = (&sets[0], sets.get(1), Vec::new(), 0);
    gpu.run(|recorder| {
        contacts.count_pairs(recorder, first, second, |recorder, counts| {
            sum.record(recorder, counts)?;
            recorder.read(sum.summary(), 0..1).map(|summary| sums.push(summary))
        })
    })
    .await?;
    for summary in sums {
        total += summary.wait().await?[0].total();
    }
    if total > Pairs::MOST {
        return Ok(Err(total));
    }
    if let Some(rows) = &mut rows {
        Pairs::check_fits(total, inputs.iter().map(|input| input.len() as usize).sum())?;
        rows.reserve_exact(total as usize);
    }
    contacts.reserve(gpu, total.min(spare_memory() / 8 / BYTES_PER_CONTACT))?;
    let mut pairs = PairCount { pairs: 0, seconds: began.elapsed().as_secs_f64() };

    for first_pair in (0..total as u32).step_by(contacts.room() as usize) {
        let (began, count) =
            (Instant::now(), Count::Known(contacts.room().min(total as u32 - first_pair)));
        gpu.run(|recorder| contacts.find(recorder, first, second, first_pair, &count)).await?;
        pairs.seconds += began.elapsed().as_secs_f64();

        let count = contacts.count().buffer().read(gpu).await?[0];
        pairs.pairs += u64::from(count);
        if let Some(rows) = &mut rows {
            let found = gpu.run(|recorder| recorder.read(contacts.contacts(), 0..count)).await?;
            rows.extend(found.wait().await?.iter().map(|contact| [contact.a, contact.b]));
        }
    }
    contacts.check()?;
    Ok(Ok(pairs))
}
