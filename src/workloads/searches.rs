//! Neighbour and overlap searches.

use glam::{DVec3, Vec3};

use super::Trial;
use super::inputs::{self, Spread};
use crate::gpu::{Bindings, Buffer, Gpu, Shader};
use crate::spatial::{
    self, Axis, Collider, ColliderDesc, Colliders, Contacts, Grid, GridDesc, Interaction, ListDesc,
    NeighborLists, OverlapSearch, PairSearch, Plan,
};
use crate::{Result, wgsl};

pub(super) fn pairs(trial: &mut Trial) -> Result<()> {
    let points = match trial.setup.table(crate::sims::Table::POINTS)? {
        Some(table) => table.points().collect(),
        None => inputs::uniform(trial.count, f64::from(trial.count).cbrt()),
    };
    let grid = GridDesc { radius: 2.0, plan: trial.setup.plan, ..Default::default() };
    let (search, gpu) =
        (PairSearch { points: &points, against: None, dimensions: 3, grid }, trial.gpu);
    trial.note("", || {
        Ok(gpu
            .map_or_else(|| spatial::reference::pairs(&search), |gpu| search.run_blocking(gpu))?
            .seconds)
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
