//! The GPU's game against the CPU's, one step at a time from the same state.

use super::autopilot::Cockpit;
use super::{Arena, Barrage, Game, Input, Rules, Scene};
use crate::Result;
use crate::compare::{at, same, same_entities};
use crate::error::ensure;
use crate::gpu::Gpu;
use crate::sims::{ModelEvent, Setting};

const TOLERANCE: f32 = 1e-4;
/// A step in which a collision was this close to going the other way is not compared.
const MARGIN: f32 = 1e-5;
const STEPS: u64 = 400;

pub(super) fn verify(gpu: &Gpu) -> Result<String> {
    let (mut exempt, mut events) = (0, 0);
    for strays in [0, 3000] {
        let rules = Rules::with(&[Setting::new("spawn_interval", 0.15)])?;
        let (mut ours, mut theirs) =
            (Barrage::new(gpu, 1, rules.clone(), strays)?, Arena::new(1, rules, strays));
        let restart = Input { restart: true, ..Default::default() };
        let input = |step| (step == 3 * STEPS / 4).then_some(restart);
        for step in 1..=if strays == 0 { STEPS } else { STEPS / 8 } {
            ours.play_blocking(1, &input).and(theirs.play_blocking(1, &input))?;
            let (scene, found, expected) =
                (ours.scene_blocking()?, ours.events()?, theirs.events()?);
            let cockpit = ours.cockpit.read_blocking(gpu)?[0];
            match theirs.closest_call > MARGIN {
                true => at(
                    format_args!("step {step}"),
                    compare((&scene, &found), (&theirs.scene, &expected)).and(compare_dangers(
                        cockpit,
                        theirs.cockpit,
                        scene.bullets.len(),
                    )),
                )?,
                false => exempt += 1,
            }
            (theirs.scene, theirs.cockpit, events) = (scene, cockpit, events + found.len());
        }
    }
    Ok(format!("{} steps with {events} events; {exempt} at a threshold", STEPS + STEPS / 8))
}

/// Each bullet's part is rounded down to a whole number, which may go either way.
fn compare_dangers(ours: Cockpit, theirs: Cockpit, bullets: usize) -> Result<()> {
    let (ours, theirs) = (ours.dangers, theirs.dangers);
    ensure!(
        ours.iter()
            .zip(theirs)
            .all(|(ours, theirs)| ours.abs_diff(theirs) as usize <= bullets.min(8)),
        "the autopilot's dangers are {ours:?}, and not {theirs:?}"
    );
    Ok(())
}

fn compare(
    (ours, found): (&Scene, &[ModelEvent]),
    (theirs, expected): (&Scene, &[ModelEvent]),
) -> Result<()> {
    same_entities(&[ours.player], &[theirs.player], TOLERANCE, |_| false)?;
    same_entities(&ours.enemies, &theirs.enemies, TOLERANCE, |_| false)?;
    at("shots", same_entities(&ours.shots, &theirs.shots, TOLERANCE, |_| false))?;
    same_entities(&ours.bullets, &theirs.bullets, TOLERANCE, |_| false)?;
    let plain = |events: &[ModelEvent]| {
        let mut events: Vec<_> =
            events.iter().map(|event| (event.kind, event.id, event.other)).collect();
        events.sort_unstable();
        events
    };
    same("event", &plain(found), &plain(expected))
}
