//! The GPU's flock against the CPU's, one step at a time from the same state.

use super::{Boid, Boids, BoidsParams, Flock};
use crate::compare::{at, numbered, same_entities};
use crate::entities::Entity;
use crate::gpu::Gpu;
use crate::sims::{Live, Simulation};
use crate::spatial::Plan;
use crate::{Error, Result};

const TOLERANCE: f32 = 1e-4;
/// A boid this close to a threshold may fall on either side of it.
const MARGIN: f64 = 1e-5;
/// Few boids are within the margin, and rounding, which is far finer, tips few of those.
const BOIDS_PER_EXEMPTION: usize = 1000;

/// Checks that two results of one step from `before` agree to 1e-4, and returns how many boids
/// were exempt because they, or a neighbour, were within 1e-5 of a threshold. More than two
/// and one in a thousand is an error.
pub fn compare_step(
    params: &BoidsParams,
    before: &[Boid],
    ours: &[Boid],
    theirs: &[Boid],
) -> Result<usize> {
    let is_exempt = |boid: &Entity<Boid>| {
        ours.len() == theirs.len()
            && before
                .get(boid.handle.id as usize)
                .is_some_and(|me| is_near_a_threshold(params, before, me))
    };
    let exempt = same_entities(
        &numbered(ours.iter().copied()),
        &numbered(theirs.iter().copied()),
        TOLERANCE,
        is_exempt,
    )?;
    let most = 2 + before.len() / BOIDS_PER_EXEMPTION;
    match exempt <= most {
        true => Ok(exempt),
        false => Err(Error::Simulation(format!(
            "{exempt} of {} boids differ at a threshold, but chance explains at most {most}",
            before.len()
        ))),
    }
}

fn is_near_a_threshold(params: &BoidsParams, flock: &[Boid], me: &Boid) -> bool {
    let (p, v, radius) = (me.position.as_dvec3(), me.velocity.as_dvec3(), f64::from(params.radius));
    let is_near = |value: f64, threshold: f64| (value - threshold).abs() <= MARGIN;
    let is_borderline = |other: &Boid| {
        let d = other.position.as_dvec3() - p;
        let is_at_edge_of_sight =
            || is_near(d.normalize().dot(v.normalize()), params.cos_angle().into());
        is_near(d.length(), radius) || (d.length() < radius && is_at_edge_of_sight())
    };
    let half_box = params.half_box(flock.len() as u32).into();
    is_near(p.abs().max_element(), half_box)
        || is_near(p.x.hypot(p.z), 0.1)
        || flock.iter().any(is_borderline)
}

pub(super) fn verify(gpu: &Gpu) -> Result<String> {
    let mut boids = Boids::new(gpu, 1, BoidsParams::default(), Plan::Auto)?;
    boids.set_count(4000)?;
    // WGSL's own sine, which gives the first headings, may be off by 2⁻¹¹.
    let (start, expected) =
        (boids.read_blocking()?, super::reference::scatter(1, &boids.params, 4000));
    at(
        "the start",
        same_entities(
            &numbered(start.iter().copied()),
            &numbered(expected.iter().copied()),
            6.0 / 2048.0,
            |_| false,
        ),
    )?;
    let mut exempt = 0;
    for plan in Plan::ALL {
        boids.plan = Plan::Auto;
        boids.run_blocking(40)?;
        let before = boids.read_blocking()?;
        boids.plan = plan;
        boids.run_blocking(1)?;
        let mut flock = Flock::new(&before, boids.params.clone(), Plan::Auto)?;
        flock.step();
        let after = boids.read_blocking()?;
        exempt += at(
            format_args!("step {} under {plan}", boids.steps()),
            compare_step(&boids.params, &before, &after, &flock.boids()),
        )?;
    }
    Ok(format!("4000 boids, a step under each plan; {exempt} at a threshold"))
}
