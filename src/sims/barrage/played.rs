//! A game with somebody to play it.

use super::show::Scenery;
use super::{EVENT_KINDS, Input, Pilot, Player, Rules, Scene};
use crate::Result;
use crate::error::ensure;
use crate::sims::{Live, ModelEvent, Parameter, Setting, State, Table};
use crate::world::Checkpoint;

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

    /// The player, and how many of the enemies' bullets there are.
    fn summary_blocking(&mut self) -> Result<(Player, u32)>;
}

/// A game and its pilot. On a device it is a [`Show`](crate::sims::Show), in which a person can take over.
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

    fn set_all(&mut self, settings: &[Setting]) -> Result<()> {
        self.game.rules_mut().set_all(settings)
    }
}

/// What is the same on both back ends.
impl<G: Game> Played<G> {
    pub(super) fn table_blocking(&mut self) -> Result<State> {
        Ok(State::Table(self.game.scene_blocking()?.table()))
    }

    pub(super) fn sorted_events(&mut self) -> Result<Vec<ModelEvent>> {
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

    pub(super) fn scores_blocking(&mut self) -> Result<Vec<(&'static str, f64)>> {
        let (player, bullets) = self.game.summary_blocking()?;
        let survived = f64::from(player.age) / 60.0;
        Ok(vec![
            ("score", player.score.into()),
            ("survived", survived),
            ("energy", player.energy.into()),
            ("game_over", player.is_over.into()),
            ("bullets", bullets.into()),
        ])
    }

    pub(super) fn save_input(&self, checkpoint: &mut Checkpoint) {
        if let Some(inputs) = &self.pilot.recording {
            checkpoint.put(
                "barrage.input",
                &Input::to_table(inputs.iter().copied())
                    .values
                    .iter()
                    .map(|&value| value as f32)
                    .collect::<Vec<_>>(),
            );
        }
    }

    pub(super) fn restore_input(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        ensure!(
            checkpoint.pool::<Player>(0)?.entities.len() == 1,
            "the checkpoint does not have one player"
        );
        if let (None, Ok(rows)) =
            (&self.pilot.recording, checkpoint.get::<[f32; 6]>("barrage.input"))
        {
            self.pilot.recording =
                Some(Input::from_table(&Table::of(Input::COLUMNS[0], rows.into_iter())));
        }
        Ok(())
    }

    pub(super) fn input_table(&self) -> Option<Table> {
        Some(Input::to_table((1..=self.steps()).map(|step| self.pilot.input(step))))
    }
}
