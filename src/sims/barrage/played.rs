//! A game with somebody to play it, and the record of that.

use super::show::Spectacle;
use super::{EVENT_KINDS, Input, Pilot, Player, Rules, Scene};
use crate::Result;
use crate::error::ensure;
use crate::sims::{Live, ModelEvent, Parameter, Recording, Setting, State, Table};
use crate::world::Checkpoint;

/// The game on either back end.
pub trait Game: Sized {
    /// Its rules.
    fn rules(&self) -> &Rules;

    /// The same, to change.
    fn rules_mut(&mut self) -> &mut Rules;

    /// The steps so far.
    fn steps(&self) -> u64;

    /// Runs steps to their end. `input` gives that of each, by its number, or `None` for the autopilot's.
    fn play_blocking(&mut self, steps: u64, input: &dyn Fn(u64) -> Option<Input>) -> Result<()>;

    /// The whole state.
    fn scene_blocking(&mut self) -> Result<Scene>;

    /// The events that have come back since the last call.
    fn events(&mut self) -> Result<Vec<ModelEvent>>;

    /// The player, and how many of the enemies' bullets there are.
    fn summary_blocking(&mut self) -> Result<(Player, u32)>;

    /// The input of each step that has come back. It is kept only while this is not `None`.
    fn log(&mut self) -> Result<&mut Option<Vec<Input>>>;
}

/// A game and its pilot. On a device it is a [`Show`](crate::sims::Show), in which a person can take over.
pub struct Played<G> {
    /// The game.
    pub game: G,
    /// Who plays it.
    pub pilot: Pilot,
    /// Those of [`Recording::settings`], if it is being recorded.
    recorded_settings: Option<Vec<Setting>>,
    pub(super) spectacle: Spectacle,
}

impl<G> Played<G> {
    /// With nobody at the keys yet.
    pub fn new(game: G, pilot: Pilot) -> Self {
        Self { game, pilot, recorded_settings: None, spectacle: Spectacle::default() }
    }
}

impl<G: Game> Live for Played<G> {
    fn steps(&self) -> u64 {
        self.game.steps()
    }

    fn parameters(&self) -> Vec<Parameter> {
        let mut rules = self.game.rules().clone();
        // They were checked when they were set.
        _ = rules.set_all(&self.pilot.changes_in(..=self.steps() + 1));
        rules.parameters()
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.catch_up().and_then(|()| self.game.rules_mut().set(key, value))?;
        self.record_change(self.steps() + 1, &Setting::new(key, value));
        Ok(())
    }

    fn set_all(&mut self, settings: &[Setting]) -> Result<()> {
        self.catch_up()?;
        let next = self.steps() + 1;
        let changes = Vec::from_iter(settings.iter().map(|it| Pilot::change_of(it, next)));
        let mut pilot =
            Pilot { recording: None, changes: [&self.pilot.changes[..], &changes].concat() };
        pilot.changes.sort_by_key(|(step, _)| *step);
        pilot.stages(self.game.rules(), next)?;
        self.pilot.changes = pilot.changes;
        changes.iter().for_each(|(step, setting)| self.record_change(*step, setting));
        self.catch_up()
    }
}

/// What is the same on both back ends.
impl<G: Game> Played<G> {
    /// Starts a recording of a game that has made no step, and began with this seed and count.
    pub fn record(&mut self, seed: u64, count: u32) -> Result<()> {
        let start = [Setting::new("seed", seed), Setting::new("count", count)];
        let parameters = self.game.rules().parameters().into_iter().map(Setting::from);
        let changes = self.pilot.settings();
        self.recorded_settings = Some(start.into_iter().chain(parameters).chain(changes).collect());
        self.game.log().map(|log| *log = Some(Vec::new()))
    }

    fn record_change(&mut self, step: u64, setting: &Setting) {
        if let Some(settings) = &mut self.recorded_settings {
            let setting = Pilot::setting_of(step, setting);
            settings.retain(|earlier| earlier.key != setting.key);
            settings.push(setting);
        }
    }

    /// Makes the pilot's changes that are due by the next step.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        let next = self.steps() + 1;
        self.game.rules_mut().set_all(&self.pilot.changes_in(..=next))?;
        self.pilot.changes.retain(|(step, _)| *step > next);
        Ok(())
    }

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
        events.iter().for_each(|event| self.spectacle.note(event));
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

    pub(super) fn recorded(&mut self) -> Result<Option<Recording>> {
        let inputs = self.game.log()?.as_ref().map(|log| Input::to_table(log.iter().copied()));
        Ok(inputs
            .zip(self.recorded_settings.clone())
            .map(|(inputs, settings)| Recording { inputs, settings }))
    }

    pub(super) fn save_pilot(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        let floats = |table: Table| Vec::from_iter(table.values.iter().map(|&value| value as f32));
        if let Some(inputs) = &self.pilot.recording {
            checkpoint.put("barrage.input", &floats(Input::to_table(inputs.iter().copied())));
        }
        self.catch_up()?;
        Setting::save_all(checkpoint, "barrage.change", self.pilot.settings());
        if let Some(Recording { inputs, settings }) = self.recorded()? {
            checkpoint.put("barrage.recording", &floats(inputs));
            Setting::save_all(checkpoint, "barrage.recording.setting", settings);
        }
        Ok(())
    }

    pub(super) fn restore_pilot(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        ensure!(
            checkpoint.pool::<Player>(0)?.entities.len() == 1,
            "the checkpoint does not have one player"
        );
        let inputs = |name| {
            let rows = checkpoint.get::<[f32; 6]>(name).ok()?;
            Some(Input::from_table(&Table::of(Input::COLUMNS[0], rows.into_iter())))
        };
        let log = inputs("barrage.recording");
        ensure!(
            self.recorded_settings.is_none() || log.is_some(),
            "the checkpoint's game was not being recorded, so a recording would lack its start"
        );
        self.recorded_settings =
            log.is_some().then(|| Setting::saved(checkpoint, "barrage.recording.setting"));
        *self.game.log()? = log;
        self.pilot.recording = self.pilot.recording.take().or_else(|| inputs("barrage.input"));
        let changes = Setting::saved(checkpoint, "barrage.change");
        self.pilot.changes = changes.iter().map(|setting| Pilot::change_of(setting, 0)).collect();
        Ok(())
    }
}
