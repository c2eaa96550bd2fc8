//! The player's input: by hand, from a recording, or from the autopilot.

use glam::Vec2;

use crate::entities::Random;
use crate::sims::{Schema, Table};

/// The steps for which the autopilot keeps a course.
const STEPS_PER_COURSE: u64 = 20;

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
    /// The autopilot's seed.
    pub seed: u64,
    /// The input of each step.
    pub recording: Option<Vec<Input>>,
}

impl Pilot {
    /// The input of a step, counted from 1.
    pub fn input(&self, step: u64) -> Input {
        let recorded =
            |inputs: &Vec<Input>| inputs.get(step as usize - 1).copied().unwrap_or_default();
        self.recording.as_ref().map_or_else(|| Input::autopilot(self.seed, step), recorded)
    }

    /// Makes `input` that of a step, and the last that is recorded.
    pub fn take_over(&mut self, step: u64, input: Input) {
        let mut recording = self
            .recording
            .take()
            .unwrap_or_else(|| (1..step).map(|step| Input::autopilot(self.seed, step)).collect());
        recording.resize(step as usize - 1, Input::default());
        recording.push(input);
        self.recording = Some(recording);
    }
}

impl Input {
    /// The columns of a recording, which has a row for each step.
    pub const COLUMNS: Schema =
        &[&["x", "y", "fire", "aim_x", "aim_y", "restart"], &["x", "y", "fire", "aim_x", "aim_y"]];

    /// What the autopilot does in a step. It wanders, and fires in bursts at where enemies come from.
    pub fn autopilot(seed: u64, step: u64) -> Self {
        let random = Random::new(seed, step / STEPS_PER_COURSE, u32::MAX);
        let [x, y, fire, aim_x, aim_y] =
            [0, 1, 2, 3, 4].map(|stream| 2.0 * random.float(0, stream) - 1.0);
        Self {
            axes: 0.6 * Vec2::new(x, y),
            fire: fire > 0.5,
            aim: Vec2::new(50.0 * aim_x, 30.0 * aim_y),
            restart: false,
        }
    }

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
