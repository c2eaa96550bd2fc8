//! All overlaps of spheres that the host holds, in one call.

use std::borrow::Cow;

use glam::{DVec3, Vec3};
use web_time::Instant;

use super::{Collider, ColliderDesc, Colliders, Contacts};
use crate::Result;
use crate::error::ensure;
use crate::gpu::{Buffer, Count, Gpu};
use crate::parallel::Reduce;
use crate::spatial::Pairs;
use crate::spatial::fitting::{PRECISE_RADIUS, bounds, close_gaps, close_periodic_gaps};
use crate::spatial::pair_search::WARM_UP_POINTS;

/// Along an axis longer than this many of the largest sphere, empty stretches are cut out.
const LONGEST_AXIS: f64 = (1 << 16) as f64;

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

    pub(in crate::spatial) fn check(&self) -> Result<()> {
        self.desc.check()?;
        for (row, Sphere { center, radius }) in self.sets().flat_map(|set| set.iter().enumerate()) {
            ensure!(
                *radius == 0.0 || (1e-15..=1e15).contains(radius),
                "sphere {row} has the radius {radius}, which is neither 0 nor from 1e-15 to 1e15"
            );
            let dimensions = self.desc.dimensions;
            ensure!(
                center.is_finite() && (dimensions == 3 || center.z == 0.0),
                "sphere {row} is at {center}, which is not a finite point in {dimensions}D"
            );
        }
        let reach = self.reach();
        for (name, length) in ["x", "y", "z"].into_iter().zip(self.desc.period.to_array()) {
            ensure!(
                length == 0.0 || reach <= length / 2.0,
                "two radii add up to {reach}, which is more than half the periodic length {length} on {name}"
            );
        }
        Ok(())
    }

    /// Searches on the GPU. Pairs that do not fit one buffer come back in pieces.
    /// [`reference::overlaps`](crate::spatial::reference::overlaps) does the same on the CPU.
    pub async fn run(&self, gpu: &Gpu) -> Result<Pairs> {
        self.check()?;
        self.sets().try_for_each(|set| {
            gpu.check_fits("spheres", set.len() as u64, Buffer::<Collider>::STRIDE)
        })?;
        let (colliders, desc) = self.colliders();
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
        find(
            gpu,
            &mut contacts,
            &mut sets,
            &vec![Buffer::from_slice(gpu, "spheres", &warm_up)?; inputs.len()],
        )
        .await?;
        find(gpu, &mut contacts, &mut sets, &inputs).await
    }

    /// The blocking twin of [`OverlapSearch::run`].
    pub fn run_blocking(&self, gpu: &Gpu) -> Result<Pairs> {
        pollster::block_on(self.run(gpu))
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

async fn find(
    gpu: &Gpu,
    contacts: &mut Contacts,
    sets: &mut [Colliders],
    inputs: &[Buffer<Collider>],
) -> Result<Pairs> {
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
    Pairs::check_fits(total)?;
    contacts.reserve(gpu, total)?;
    let mut pairs = Pairs::of_rows(began.elapsed().as_secs_f64(), Vec::new());

    for first_pair in (0..total as u32).step_by(contacts.room() as usize) {
        let (began, count) =
            (Instant::now(), Count::Known(contacts.room().min(total as u32 - first_pair)));
        gpu.run(|recorder| contacts.find(recorder, first, second, first_pair, &count)).await?;
        pairs.seconds += began.elapsed().as_secs_f64();

        let count = contacts.count().buffer().read(gpu).await?[0];
        let found =
            gpu.run(|recorder| recorder.read(contacts.contacts(), 0..count)).await?.wait().await?;
        pairs.rows.extend(found.iter().map(|contact| [contact.a, contact.b]));
    }
    contacts.check()?;
    Ok(pairs)
}
