//! The largest population that holds a rate of steps.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use glam::UVec2;

use super::flocks::settled;
use super::{Effort, seconds_of};
use crate::error::{Short, ensure};
use crate::gpu::Gpu;
use crate::render::Film;
use crate::sims::{Model, Setup, State, StateKind};
use crate::spatial::{Plan, reference};
use crate::{Error, Result};

/// The populations that are tried are this many to a doubling, so 9% apart.
const RUNGS_PER_DOUBLING: f64 = 8.0;
const FIRST_RUNG: i32 = 80;

/// For each plan, the largest settled population of `model` that makes `rate` steps a second, to
/// within 9%. `setup` can fix the plan, the seed and parameters. With a `picture` size, each
/// step is drawn too. `report` hears of each try, and can end the search with an error.
pub fn capacities(
    model: &Model,
    gpu: Option<&Gpu>,
    setup: &Setup,
    rate: f64,
    picture: Option<UVec2>,
    report: impl Fn(Plan, u64) -> Result<()>,
) -> Result<Vec<(Plan, u64)>> {
    ensure!(
        (0.1..=1e6).contains(&rate),
        "the rate must be from 0.1 to 1000000 steps a second, not {}",
        Short(rate)
    );
    let has_plans = (model.start)(gpu, Setup { count: Some(1), ..setup.clone() })?.plan().is_some();
    let plans = match (setup.plan, gpu) {
        (Plan::Auto, Some(_)) if has_plans => &Plan::ALL[1..],
        (Plan::Auto, None) if has_plans => &reference::PLANS[1..],
        _ => std::slice::from_ref(&setup.plan),
    };

    let population = |rung: i32| (f64::from(rung) / RUNGS_PER_DOUBLING).exp2().round() as u64;
    let new_film = |(gpu, size)| Film::new(gpu, size, Film::samples_for_play(gpu));
    let mut film = gpu.zip(picture).map(new_film).transpose()?;
    let mut states = BTreeMap::new();
    // How many times over the step would fit in its time.
    let mut headroom = |plan: Plan, rung: i32| -> Result<f64> {
        report(plan, population(rung))?;
        let setup = Setup { count: Some(population(rung)), plan, ..setup.clone() };
        let load = match states.entry(rung) {
            _ if matches!(model.shape, StateKind::Output(..)) => None,
            Entry::Occupied(known) => Some(State::clone(known.get())),
            Entry::Vacant(new) => {
                Some(new.insert(settled(model, gpu, &setup, Effort::default())?).clone())
            }
        };
        let mut simulation = (model.start)(gpu, Setup { load, ..setup })?;
        let mut frame = || match (&mut film, simulation.show()) {
            (Some(film), Some(show)) => film.gpu().clone().run_blocking(|recorder| {
                let view = show.camera().view(film.size());
                show.advance(recorder.encoder(), 1).and_then(|()| show.take_events())?;
                film.expose(recorder, &view, Film::background(false), |canvas| show.draw(canvas))
            }),
            _ => simulation.run_blocking(1),
        };
        Ok(1e3 / rate / Effort::default().median_milliseconds(|| seconds_of(&mut frame))?)
    };

    let mut capacity = |plan| {
        let (mut holds, mut fails, mut rung) = (-1, i32::MAX, FIRST_RUNG);
        while holds + 1 < fails {
            let headroom = match headroom(plan, rung) {
                Err(Error::TooLarge { .. }) => 0.5,
                other => other?,
            };
            *(if headroom >= 1.0 { &mut holds } else { &mut fails }) = rung;
            // Time is about proportional to population, or to its square for `direct`.
            let doublings = headroom.log2().min(3.0) / if plan == Plan::Direct { 2.0 } else { 1.0 };
            rung = (rung + (doublings * RUNGS_PER_DOUBLING) as i32).min(fails - 1).max(holds + 1);
        }
        Ok((plan, if holds < 0 { 0 } else { population(holds) }))
    };
    plans.iter().map(|&plan| capacity(plan)).collect()
}
