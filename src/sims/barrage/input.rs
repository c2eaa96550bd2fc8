//! The player's input: by hand, from a recording, or from the autopilot.

use std::ops::RangeBounds;

use glam::Vec2;

use super::Rules;
use crate::Result;
use crate::sims::{Schema, Setting, Table};

/// What the player does in one step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Input {
    /// Which way to move, each from −1 to 1.
    pub axes: Vec2,
    /// Whether to fire.
    pub fire: bool,
    /// The point to fire at.
    pub aim: Vec2,
    /// Whether to start a new game instead.
    pub restart: bool,
}

/// Who plays: a recording, after whose end the player is still, or else the autopilot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pilot {
    /// The input of each step.
    pub recording: Option<Vec<Input>>,
    /// Changes of the rules that are yet to be made, in order, each with the first step that it holds for.
    pub changes: Vec<(u64, Setting)>,
}

impl Pilot {
    /// The input of a step, counted from 1, or `None` for the autopilot's.
    pub fn input(&self, step: u64) -> Option<Input> {
        Some(self.recording.as_ref()?.get(step as usize - 1).copied().unwrap_or_default())
    }

    /// A setting as a change: from step N if its key is `step.N.KEY`, and otherwise from `next`.
    pub(super) fn change_of(setting: &Setting, next: u64) -> (u64, Setting) {
        let parts = setting.key.strip_prefix("step.").and_then(|rest| rest.split_once('.'));
        match parts.and_then(|(step, key)| Some((step.parse::<u64>().ok()?, key))) {
            Some((step, key)) => {
                (step.max(next), Setting { key: key.to_owned(), ..setting.clone() })
            }
            None => (next, setting.clone()),
        }
    }

    pub(super) fn setting_of(step: u64, change: &Setting) -> Setting {
        Setting { key: format!("step.{step}.{}", change.key), ..change.clone() }
    }

    /// The changes that are yet to be made, as `step.N.KEY`.
    pub(super) fn settings(&self) -> impl Iterator<Item = Setting> {
        self.changes.iter().map(|(step, change)| Self::setting_of(*step, change))
    }

    pub(super) fn changes_in(&self, steps: impl RangeBounds<u64>) -> Vec<Setting> {
        let changes = self.changes.iter().filter(|(step, _)| steps.contains(step));
        changes.map(|(_, setting)| setting.clone()).collect()
    }

    /// The rules as they are from step `next`, and then from each step at which they change.
    pub(super) fn stages(&self, rules: &Rules, next: u64) -> Result<Vec<(u64, Rules)>> {
        let mut stages = vec![(next, rules.clone())];
        for changes in self.changes.chunk_by(|a, b| a.0 == b.0) {
            let mut rules = stages[stages.len() - 1].1.clone();
            rules.set_all(&Vec::from_iter(changes.iter().map(|(_, setting)| setting.clone())))?;
            stages.push((changes[0].0, rules));
        }
        Ok(stages)
    }
}

impl Input {
    /// The columns of a recording, which has a row for each step.
    pub const COLUMNS: Schema =
        &[&["x", "y", "fire", "aim_x", "aim_y", "restart"], &["x", "y", "fire", "aim_x", "aim_y"]];

    /// The inputs of a recording.
    pub fn from_table(table: &Table) -> Vec<Self> {
        let vector = |numbers: &[f64]| glam::DVec2::from_slice(numbers).as_vec2();
        let input = |row: &[f64]| Self {
            axes: vector(row),
            fire: row[2] != 0.0,
            aim: vector(&row[3..]),
            restart: row.get(5).is_some_and(|&flag| flag != 0.0),
        };
        table.rows().map(input).collect()
    }

    /// A recording of these.
    pub fn to_table(inputs: impl Iterator<Item = Self>) -> Table {
        let row = |Self { axes, fire, aim, restart }| {
            [axes.x, axes.y, fire.into(), aim.x, aim.y, restart.into()]
        };
        Table::of(Self::COLUMNS[0], inputs.map(row))
    }

    /// With its numbers finite and in range.
    pub(super) fn tamed(self) -> Self {
        let within = |vector: Vec2, most: f32| {
            if vector.is_nan() {
                Vec2::ZERO
            } else {
                vector.clamp(Vec2::splat(-most), Vec2::splat(most))
            }
        };
        Self { axes: within(self.axes, 1.0), aim: within(self.aim, 1e9), ..self }
    }
}
