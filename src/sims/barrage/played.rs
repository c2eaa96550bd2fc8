//! A game with somebody to play it.

use super::show::Scenery;
use super::{EVENT_KINDS, Input, Pilot, Rules, Scene};
use crate::Result;
use crate::sims::{Live, ModelEvent, Parameter, Show, Simulation, State, Table};

/// The game on either back end.
pub trait Game: Sized {
    /// Its rules.
    fn rules(&self) -> &Rules;

    /// The same, to change.
    fn rules_mut(&mut self) -> &mut Rules;

    /// The steps so far.
    fn steps(&self) -> u64;

    /// Runs steps to their end. `input` gives that of each, by its number.
    fn play_blocking(&mut self, steps: u64, input: &dyn Fn(u64) -> Input) -> Result<()>;

    /// The whole state.
    fn scene_blocking(&mut self) -> Result<Scene>;

    /// The events that have come back since the last call.
    fn events(&mut self) -> Result<Vec<ModelEvent>>;

    /// As [`Simulation::show`].
    fn show(_played: &mut Played<Self>) -> Option<&mut dyn Show> {
        None
    }
}

/// A game and its pilot. On a device it is a [`Show`], in which a person can take over.
pub struct Played<G> {
    /// The game.
    pub game: G,
    /// Who plays it.
    pub pilot: Pilot,
    pub(super) scenery: Scenery,
}

impl<G> Played<G> {
    /// With nobody at the keys yet.
    pub fn new(game: G, pilot: Pilot) -> Self {
        Self { game, pilot, scenery: Scenery::default() }
    }
}

impl<G: Game> Live for Played<G> {
    fn steps(&self) -> u64 {
        self.game.steps()
    }

    fn parameters(&self) -> Vec<Parameter> {
        self.game.rules().parameters()
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.game.rules_mut().set(key, value)
    }
}

impl<G: Game> Simulation for Played<G> {
    fn run_blocking(&mut self, steps: u64) -> Result<()> {
        self.game.play_blocking(steps, &|step| self.pilot.input(step))
    }

    fn state_blocking(&mut self) -> Result<State> {
        Ok(State::Table(self.game.scene_blocking()?.table()))
    }

    fn drain(&mut self) -> Result<Vec<ModelEvent>> {
        let mut events = self.game.events()?;
        events.sort_by_key(|event| {
            (
                event.step,
                event.id,
                EVENT_KINDS.iter().position(|&kind| kind == event.kind),
                event.other,
            )
        });
        events.iter().for_each(|event| self.scenery.note(event));
        Ok(events)
    }

    fn measures_blocking(&mut self) -> Result<Vec<(&'static str, f64)>> {
        let Scene { player, bullets, .. } = self.game.scene_blocking()?;
        let (player, bullets) = (player.value, bullets.len() as f64);
        let survived = f64::from(player.age) / 60.0;
        Ok(vec![
            ("score", player.score.into()),
            ("survived", survived),
            ("energy", player.energy.into()),
            ("game_over", player.is_over.into()),
            ("bullets", bullets),
        ])
    }

    fn recording(&self) -> Option<Table> {
        Some(Input::to_table((1..=self.steps()).map(|step| self.pilot.input(step))))
    }

    fn show(&mut self) -> Option<&mut dyn Show> {
        G::show(self)
    }
}
