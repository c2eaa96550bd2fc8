//! The GPU's game against the CPU's, one step at a time from the same state.

use std::fmt::Debug;

use glam::{Vec2, Vec4};

use super::{Arena, Barrage, Bullet, Enemy, Game, Input, Player, Rules, Scene};
use crate::entities::Entity;
use crate::gpu::Gpu;
use crate::sims::{ModelEvent, Setting};
use crate::verify::same;
use crate::{Error, Result};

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
        let input = |step| Input { restart: step == 3 * STEPS / 4, ..Input::autopilot(1, step) };
        for step in 1..=if strays == 0 { STEPS } else { STEPS / 8 } {
            ours.play_blocking(1, &input).and(theirs.play_blocking(1, &input))?;
            let (scene, found, expected) =
                (ours.scene_blocking()?, ours.events()?, theirs.events()?);
            match theirs.closest_call > MARGIN {
                true => compare((&scene, &found), (&theirs.scene, &expected))
                    .map_err(|error| Error::Simulation(format!("step {step}: {error}")))?,
                false => exempt += 1,
            }
            (theirs.scene, events) = (scene, events + found.len());
        }
    }
    Ok(format!("{} steps with {events} events; {exempt} at a threshold", STEPS + STEPS / 8))
}

fn compare(
    (ours, found): (&Scene, &[ModelEvent]),
    (theirs, expected): (&Scene, &[ModelEvent]),
) -> Result<()> {
    let player = |it: &Player| {
        (
            (it.position, it.energy, it.last_move.length()).into(),
            Player { position: Vec2::ZERO, last_move: Vec2::ZERO, energy: 0.0, ..*it },
        )
    };
    let enemy =
        |it: &Enemy| ((it.position, it.heading).into(), [it.age, it.next_volley, it.pattern]);
    let bullet = |it: &Bullet| ((it.position, it.velocity).into(), [it.steps_left, it.mark]);
    compare_entities("player", &[ours.player], &[theirs.player], player)?;
    compare_entities("enemy", &ours.enemies, &theirs.enemies, enemy)?;
    compare_entities("shot", &ours.shots, &theirs.shots, bullet)?;
    compare_entities("bullet", &ours.bullets, &theirs.bullets, bullet)?;

    let plain = |events: &[ModelEvent]| {
        let mut events: Vec<_> =
            events.iter().map(|event| (event.kind, event.id, event.other)).collect();
        events.sort_unstable();
        events
    };
    same("event", &plain(found), &plain(expected))
}

/// Entities are matched by key, because ids follow the order in which each back end keeps parents.
/// `split` gives the numbers that may differ a little, and the rest.
fn compare_entities<T: Copy + Debug, Exact: PartialEq>(
    what: &str,
    ours: &[Entity<T>],
    theirs: &[Entity<T>],
    split: impl Fn(&T) -> (Vec4, Exact),
) -> Result<()> {
    let [ours, theirs] = [ours, theirs].map(|entities| {
        let mut entities = entities.to_vec();
        entities.sort_by_key(|entity| entity.handle.key);
        entities
    });
    let keys = |entities: &[Entity<T>]| {
        entities.iter().map(|entity| entity.handle.key).collect::<Vec<_>>()
    };
    same(&format!("the key of {what}"), &keys(&ours), &keys(&theirs))?;
    let differs = |(a, b): &(&Entity<T>, &Entity<T>)| {
        let (a, b) = (split(&a.value), split(&b.value));
        !a.0.abs_diff_eq(b.0, TOLERANCE) || a.1 != b.1
    };
    match ours.iter().zip(&theirs).find(differs) {
        Some((a, b)) => Err(Error::Simulation(format!(
            "{what} {} is {:?} on the GPU and {:?} on the CPU",
            a.handle.id, a.value, b.value
        ))),
        None => Ok(()),
    }
}
