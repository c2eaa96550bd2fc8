//! What a model saves and loads.

use xxhash_rust::xxh3::Xxh3;

use super::life::Pattern;
use super::wave::Levels;
use super::{Model, Population, Schema, Setup, Table};
use crate::Result;
use crate::gpu::Gpu;
use crate::verify::same;

/// The kind of state that a model has.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// A table of entities with these columns.
    Table(Schema, Population),
    /// A table with these columns that can be saved, but is not enough to start from.
    Output(&'static [&'static str], Population),
    /// A board of Life.
    Pattern,
    /// A board of Wave.
    Levels,
}

impl Shape {
    /// What the model has many of, unless it is a board.
    pub fn population(self) -> Option<Population> {
        match self {
            Self::Table(_, population) | Self::Output(_, population) => Some(population),
            Self::Pattern | Self::Levels => None,
        }
    }
}

/// All that a model saves.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// One row for each entity, in id order.
    Table(Table),
    /// A board of Life.
    Pattern(Pattern),
    /// A board of Wave.
    Levels(Levels),
}

impl State {
    /// How many entities, live cells or cells there are.
    pub fn count(&self) -> u64 {
        match self {
            Self::Table(table) => table.rows().len() as u64,
            Self::Pattern(pattern) => pattern.cells.population(),
            Self::Levels(levels) => levels.cells.len() as u64,
        }
    }

    /// A hash of all of it.
    pub fn hash(&self) -> u64 {
        let mut hash = Xxh3::new();
        let (width, words) = self.words();
        hash.update(&width.to_le_bytes());
        hash.update(bytemuck::cast_slice(words));
        hash.digest()
    }

    /// Its width in columns or cells, and its contents.
    fn words(&self) -> (u32, &[u32]) {
        match self {
            Self::Table(table) => (table.columns.len() as u32, bytemuck::cast_slice(&table.values)),
            Self::Pattern(pattern) => (pattern.cells.size().x, pattern.cells.words()),
            Self::Levels(levels) => (levels.size.x, &levels.cells),
        }
    }
}

/// Runs a model on a device and on the CPU, and fails unless its events and its state are the
/// same after each of these runs of steps.
pub fn compare_exactly(model: &Model, gpu: &Gpu, setup: &Setup, runs: &[u64]) -> Result<()> {
    let (mut ours, mut theirs) =
        ((model.start)(Some(gpu), setup.clone())?, (model.start)(None, setup.clone())?);
    for &steps in runs {
        ours.run_blocking(steps).and(theirs.run_blocking(steps))?;
        same("event", &ours.drain()?, &theirs.drain()?)?;
        same(
            &format!("after step {}, word", ours.steps()),
            ours.state_blocking()?.words().1,
            theirs.state_blocking()?.words().1,
        )?;
    }
    Ok(())
}
