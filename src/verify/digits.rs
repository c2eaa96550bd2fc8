//! Pairs that are lost or gained where a compiler regroups the sums of a position.

use glam::{DVec3, Vec3, dvec3};

use super::on_lattice;
use crate::Result;
use crate::compare::{at, same};
use crate::gpu::{Buffer, Gpu};
use crate::spatial::{
    self, Axis, Grid, GridDesc, ListDesc, NeighborLists, PairSearch, Plan, UnitCell,
};
use crate::workloads::inputs;

const CLOUD_RADIUS: f64 = 4.0;

fn cloud(center: DVec3) -> Vec<DVec3> {
    let points = inputs::uniform(2000, 2.0 * CLOUD_RADIUS).into_iter();
    points.map(|point| on_lattice(point - CLOUD_RADIUS) + center).collect()
}

pub(super) fn survey_coordinates(gpu: &Gpu) -> Result<String> {
    let site = dvec3(500_000.12, 4_100_000.34, 12.5);
    let sites = [cloud(site), cloud(site + 1e6)].concat();
    let precise = compare(gpu, Positions::Precise, &sites, GridDesc::default())?;

    // Rounding to `f32` leaves them on the lattice.
    let site = site.round();
    let points: Vec<_> = cloud(site).iter().map(|point| point.as_vec3().as_dvec3()).collect();
    let bounds = |middle| Axis::Bounded { min: middle - CLOUD_RADIUS, max: middle + CLOUD_RADIUS };
    let float = compare(gpu, Positions::Float, &points, along(site.to_array().map(bounds)))?;
    Ok(format!("{} pairs", precise + float))
}

/// Around a corner of a box so long that `f32` holds the lattice at its ends, but not a difference
/// between them.
pub(super) fn periodic_seam(gpu: &Gpu) -> Result<String> {
    let length = f64::from(1 << 19);
    let mut points = cloud(DVec3::splat(length / 2.0));
    points.iter_mut().for_each(|point| *point -= length * (*point / length).round());
    let count = |positions| compare(gpu, positions, &points, along([Axis::Periodic { length }; 3]));
    Ok(format!("{} pairs", count(Positions::Precise)? + count(Positions::Float)?))
}

pub(super) fn skewed_cell(gpu: &Gpu) -> Result<String> {
    let cell = UnitCell::new([dvec3(9.0, 0.0, 0.0), dvec3(13.5, 8.0, 0.0), dvec3(-2.0, 3.25, 7.0)]);
    let (points, space) =
        (cloud(DVec3::splat(30.0)), GridDesc { unit_cell: Some(cell), ..Default::default() });
    let count = |positions| compare(gpu, positions, &points, space);
    Ok(format!("{} pairs", count(Positions::Precise)? + count(Positions::Float)?))
}

fn along(axes: [Axis; 3]) -> GridDesc {
    GridDesc { axes, ..Default::default() }
}

#[derive(Clone, Copy, Debug)]
enum Positions {
    /// As a `PairSearch` makes them.
    Precise,
    /// As a world has them.
    Float,
}

/// Returns how many pairs there are.
fn compare(gpu: &Gpu, positions: Positions, points: &[DVec3], space: GridDesc) -> Result<usize> {
    // With cells of about 1, all points would round alike as they are scaled.
    let (radius, plan) = (1.5 + 1.0 / 16384.0, Plan::CombinedEntity);
    let grid = GridDesc { radius, plan, ..space };
    let search = PairSearch { points, against: None, dimensions: 3, grid };
    let found = match positions {
        Positions::Precise => search.run_blocking(gpu)?.into_sorted(),
        Positions::Float => float_pairs(gpu, points, &grid)?,
    };
    let expected = spatial::reference::pairs(&search)?.into_sorted();
    at(format_args!("{positions:?} positions"), same("pair", &found, &expected))?;
    Ok(found.len())
}

fn float_pairs(gpu: &Gpu, points: &[DVec3], desc: &GridDesc) -> Result<Vec<[u32; 2]>> {
    let points: Vec<_> = points.iter().map(|point| point.as_vec3()).collect();
    let positions = Buffer::from_slice(gpu, "points", &points)?;
    let mut grid = Grid::<Vec3>::new(gpu, desc)?;
    let mut lists = NeighborLists::new(gpu, &grid, &ListDesc { half: true, ..Default::default() })?;
    gpu.run_blocking(|recorder| grid.build(recorder, &positions))?;
    lists.complete_blocking(gpu, |lists, recorder| lists.record(recorder, &grid))?;

    let (starts, others) =
        (lists.starts().read_blocking(gpu)?, lists.neighbors().read_blocking(gpu)?);
    let mut pairs = Vec::new();
    for (row, me) in starts[..=points.len()].windows(2).zip(0..) {
        let others = &others[row[0] as usize..row[1] as usize];
        pairs.extend(others.iter().map(|&other| [other.min(me), other.max(me)]));
    }
    pairs.sort_unstable();
    Ok(pairs)
}
