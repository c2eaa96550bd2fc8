//! Neighbour and overlap searches.

use std::hint::black_box;

use glam::{DVec3, Vec3};
use web_time::Instant;

use super::Trial;
use super::inputs::{self, Spread};
use crate::gpu::{Bindings, Buffer, Gpu, Shader};
use crate::sims::Parameters;
use crate::spatial::{
    self, Axis, BatchSearch, Collider, ColliderDesc, Colliders, Contacts, Grid, GridDesc,
    Interaction, ListDesc, NearestSearch, NeighborLists, OverlapSearch, PairSearch, Pairs, Plan,
    System, UnitCell,
};
use crate::{Result, parameters, wgsl};

parameters! {
    /// What `--set` can change in a search of points on the host.
    struct Search {
        /// Points closer than this are a pair.
        radius: f32 = 2.0, 1e-15..=1e15;
        /// The first vector of a periodic cell, or 0 for an open axis.
        a: Vec3 = Vec3::ZERO, -1e15..=1e15;
        /// The second.
        b: Vec3 = Vec3::ZERO, -1e15..=1e15;
        /// The third.
        c: Vec3 = Vec3::ZERO, -1e15..=1e15;
        /// How many nearest neighbours each point gets.
        k: u32 = 20, 1.0..=256.0;
    }
}

/// Those that were loaded, or else one to a unit cube.
fn points_of(trial: &Trial) -> Result<Vec<DVec3>> {
    Ok(match trial.setup.table(crate::sims::Table::POINTS)? {
        Some(table) => table.points().collect(),
        None => inputs::uniform(trial.count, f64::from(trial.count).cbrt()),
    })
}

/// Times a search, and reading its pairs into an array that is used again, with any shifts.
fn time_search(
    trial: &mut Trial,
    has_shifts: bool,
    search: impl Fn(Option<&Gpu>) -> Result<Pairs>,
) -> Result<()> {
    let (gpu, mut plain, mut shifted) = (trial.gpu, Vec::new(), Vec::new());
    trial.note("", || {
        let pairs = search(gpu)?;
        let began = Instant::now();
        match has_shifts {
            true => pairs.map_into(&mut shifted, |pair| (pair.i, pair.j, pair.shift)),
            false => pairs.map_into(&mut plain, |pair| (pair.i, pair.j)),
        }
        black_box((&plain, &shifted));
        Ok(pairs.seconds + began.elapsed().as_secs_f64())
    })
}

pub(super) fn pairs(trial: &mut Trial) -> Result<()> {
    let (points, Search { radius, a, b, c, .. }) =
        (points_of(trial)?, Search::with(&trial.setup.settings)?);
    let cell = UnitCell {
        vectors: [a, b, c].map(Vec3::as_dvec3),
        periodic: [a, b, c].map(|vector| vector != Vec3::ZERO),
    };
    let unit_cell = cell.periodic.contains(&true).then_some(cell);
    let grid = GridDesc { radius, unit_cell, plan: trial.setup.plan, ..Default::default() };
    let search = PairSearch { points: &points, against: None, dimensions: 3, grid };
    time_search(trial, unit_cell.is_some(), |gpu| {
        gpu.map_or_else(|| spatial::reference::pairs(&search), |gpu| search.run_blocking(gpu))
    })
}

pub(super) fn nearest(trial: &mut Trial) -> Result<()> {
    let (points, k) = (points_of(trial)?, Search::with(&trial.setup.settings)?.k);
    let search = NearestSearch::new(&points, (k as usize).min(points.len().max(2) - 1));
    time_search(trial, false, |gpu| {
        gpu.map_or_else(|| spatial::reference::nearest(&search), |gpu| search.run_blocking(gpu))
    })
}

/// Cubes of 64 points, a little wider than two radii.
pub(super) fn batch(trial: &mut Trial) -> Result<()> {
    let points = inputs::uniform(trial.count, 4.0);
    let unit_cell = Some(UnitCell::orthogonal(DVec3::splat(4.0)));
    let systems: Vec<_> = points.chunks(64).map(|points| System { points, unit_cell }).collect();
    let search = BatchSearch { systems: &systems, radius: 1.9 };
    time_search(trial, true, |gpu| {
        gpu.map_or_else(|| spatial::reference::batch(&search), |gpu| search.run_blocking(gpu))
    })
}

pub(super) fn overlaps(trial: &mut Trial) -> Result<()> {
    let (spheres, gpu) = (inputs::spheres(trial.count), trial.gpu);
    let search = OverlapSearch { spheres: &spheres, against: None, desc: ColliderDesc::default() };
    trial.note("", || {
        let found = gpu
            .map_or_else(|| spatial::reference::overlaps(&search), |gpu| search.run_blocking(gpu));
        found.map(|found| found.seconds)
    })
}

/// The points on the device, and a grid's settings with their bounds.
fn upload(gpu: &Gpu, points: &[DVec3], radius: f32) -> Result<(Buffer<Vec3>, GridDesc)> {
    let (min, max) = points
        .iter()
        .fold((DVec3::ZERO, DVec3::ZERO), |(min, max), &point| (min.min(point), max.max(point)));
    let axes = [0, 1, 2].map(|k| Axis::Bounded { min: min[k], max: max[k] });
    let points: Vec<_> = points.iter().map(|point| point.as_vec3()).collect();
    Ok((
        Buffer::from_slice(gpu, "points", &points)?,
        GridDesc { radius, axes, ..Default::default() },
    ))
}

pub(super) fn plans(trial: &mut Trial) -> Result<()> {
    let gpu = trial.device()?;
    let plans =
        if trial.setup.plan == Plan::Auto { Plan::ALL.to_vec() } else { vec![trial.setup.plan] };
    for spread in &Spread::ALL[..if trial.effort.is_brief { 1 } else { Spread::ALL.len() }] {
        let (points, desc) = upload(gpu, &spread.points(trial.count), 1.0)?;
        let density =
            Bindings::new().buffer("density", &Buffer::<f32>::new(gpu, "points", trial.count)?);
        for &plan in &plans {
            let mut grid = Grid::<Vec3>::new(gpu, &GridDesc { plan, ..desc })?;
            let mut interaction = Interaction::new(
                gpu,
                &grid,
                Shader::new("density").source(wgsl!("../../shaders/workloads/density.wgsl")),
            )?;
            trial.time_commands(&format!("{spread:?} {plan}").to_lowercase(), |recorder| {
                grid.build(recorder, &points)?;
                interaction.record(recorder, &grid, &density)
            })?;
        }
    }
    Ok(())
}

pub(super) fn spheres(trial: &mut Trial) -> Result<()> {
    let (gpu, spheres) = (trial.device()?, inputs::spheres(trial.count));
    {
        let colliders: Vec<_> = spheres
            .iter()
            .map(|sphere| Collider::sphere(sphere.center.as_vec3(), sphere.radius as f32))
            .collect();
        let colliders = Buffer::from_slice(gpu, "spheres", &colliders)?;
        let mut set = Colliders::new(gpu, &ColliderDesc::default())?;
        let mut contacts = Contacts::new(gpu, &set, None, trial.count / 2 + 64)?;
        trial.time_commands("contacts", |recorder| {
            set.build(recorder, &colliders, colliders.len())?;
            contacts.record(recorder, &set, None)
        })?;
        contacts.check()?;
    }

    // The cube root of the mean cube of the sum of two radii, which gives as many pairs.
    let radius = 1.211;
    let (points, desc) =
        upload(gpu, &spheres.iter().map(|sphere| sphere.center).collect::<Vec<_>>(), radius)?;
    time_lists(
        trial,
        "half lists",
        &points,
        &desc,
        &ListDesc { capacity: trial.count / 2 + 64, half: true },
    )
}

/// In a periodic box, as a molecular simulation has them.
pub(super) fn lists(trial: &mut Trial) -> Result<()> {
    const NEIGHBORS: u32 = 42;
    let volume = f64::from(trial.count) / f64::from(NEIGHBORS) * 4.0 / 3.0 * std::f64::consts::PI;
    let side = volume.cbrt().max(2.0);
    let (points, desc) = upload(trial.device()?, &inputs::uniform(trial.count, side), 1.0)?;
    let desc =
        GridDesc { axes: [Axis::Periodic { length: side }; 3], plan: trial.setup.plan, ..desc };
    let capacity = trial.count.saturating_mul(NEIGHBORS + 1).saturating_add(1024);
    time_lists(trial, "", &points, &desc, &ListDesc { capacity, half: false })
}

fn time_lists(
    trial: &mut Trial,
    variant: &str,
    points: &Buffer<Vec3>,
    grid: &GridDesc,
    desc: &ListDesc,
) -> Result<()> {
    let gpu = trial.device()?;
    let mut grid = Grid::<Vec3>::new(gpu, grid)?;
    let mut lists = NeighborLists::new(gpu, &grid, desc)?;
    trial.time_commands(variant, |recorder| {
        grid.build(recorder, points).and_then(|()| lists.record(recorder, &grid))
    })?;
    lists.check()
}
