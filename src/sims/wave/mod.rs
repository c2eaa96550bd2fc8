//! Ripples on a torus. Levels are whole 256ths, so that every device gives the same bits.

mod reference;
mod show;

use glam::UVec2;

pub use reference::Pond;

use super::{Live, Model, Parameters, Setup, Shape, Show, Simulation, State};
use crate::error::ensure;
use crate::gpu::{Gpu, Recorder};
use crate::lattice::{Board, BoardDesc, Edges, Stencil};
use crate::{Result, wgsl};

/// The model `wave`.
pub const MODEL: Model = Model {
    name: "wave",
    about: "ripples on a torus",
    noun: "cells",
    shape: Shape::Levels,
    has_player: false,
    parameters: Vec::new,
    start,
    verify,
};

/// A board of Wave on the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Levels {
    /// Its width and height.
    pub size: UVec2,
    /// Row after row, each cell's level in its low half and its previous level in its high half.
    /// Both are in 256ths, up to [`Levels::HIGHEST`].
    pub cells: Vec<u32>,
}

impl Levels {
    /// 255, in 256ths.
    pub const HIGHEST: u32 = 255 * 256;
}

/// Wave on the GPU.
pub struct Wave {
    /// The cells, as in [`Levels`].
    pub board: Board<u32>,
    gpu: Gpu,
    ripple: Stencil<u32>,
    /// What the next recorder is to do first.
    start: Option<Start>,
    steps: u64,
}

enum Start {
    Scattered(u64),
    From(Levels),
}

impl Wave {
    /// The usual start: a slope with noise that grows downwards.
    pub fn scattered(gpu: &Gpu, size: UVec2, seed: u64) -> Result<Self> {
        Self::with(gpu, size, Start::Scattered(seed))
    }

    /// From these levels.
    pub fn new(gpu: &Gpu, levels: Levels) -> Result<Self> {
        Self::with(gpu, levels.size, Start::From(levels))
    }

    fn with(gpu: &Gpu, size: UVec2, start: Start) -> Result<Self> {
        let board = Board::new(gpu, &BoardDesc { size, edges: Edges::Torus })?;
        let ripple = Stencil::new(gpu, &board, wgsl!("../../../shaders/sims/wave/ripple.wgsl"))?;
        Ok(Self { board, gpu: gpu.clone(), ripple, start: Some(start), steps: 0 })
    }

    fn begin(&mut self, recorder: &mut Recorder) -> Result<()> {
        match self.start.take() {
            Some(Start::From(levels)) => {
                self.board.write(recorder, UVec2::ZERO, levels.size.x, &levels.cells)
            }
            Some(Start::Scattered(seed)) => {
                let mut scatter = Stencil::<u32>::new(
                    &self.gpu,
                    &self.board,
                    wgsl!("../../../shaders/sims/wave/scatter.wgsl"),
                )?;
                scatter.seed = seed;
                scatter.record(recorder, &mut self.board, &())
            }
            None => Ok(()),
        }
    }

    /// Records one step.
    pub fn step(&mut self, recorder: &mut Recorder) -> Result<()> {
        self.begin(recorder)?;
        self.ripple.record(recorder, &mut self.board, &()).map(|()| self.steps += 1)
    }
}

fn start(gpu: Option<&Gpu>, setup: Setup) -> Result<Box<dyn Simulation>> {
    setup.check_for(&MODEL, false)?;
    <()>::with(&setup.settings)?;
    let loaded = if let Some(State::Levels(levels)) = setup.load { Some(levels) } else { None };
    let size =
        loaded.as_ref().map(|levels| levels.size).or(setup.size).unwrap_or(Setup::USUAL_SIZE);
    let asked = setup.size.unwrap_or(size);
    ensure!(
        asked == size,
        "the loaded board is {}x{}, not {}x{}",
        size.x,
        size.y,
        asked.x,
        asked.y
    );
    Ok(match (gpu, loaded) {
        (Some(gpu), Some(levels)) => Box::new(Wave::new(gpu, levels)?),
        (Some(gpu), None) => Box::new(Wave::scattered(gpu, size, setup.seed)?),
        (None, Some(levels)) => Box::new(Pond::new(levels)),
        (None, None) => Box::new(Pond::scattered(size, setup.seed)?),
    })
}

impl Live for Wave {
    fn steps(&self) -> u64 {
        self.steps
    }
}

impl Simulation for Wave {
    fn run_blocking(&mut self, steps: u64) -> Result<()> {
        if self.start.is_some() {
            self.gpu.clone().run_blocking(|recorder| self.begin(recorder))?;
        }
        super::in_submits(&self.gpu.clone(), steps, |recorder| self.step(recorder))
    }

    fn state_blocking(&mut self) -> Result<State> {
        self.run_blocking(0)?;
        Ok(State::Levels(Levels {
            size: self.board.desc().size,
            cells: self.board.read_blocking(&self.gpu)?,
        }))
    }

    fn show(&mut self) -> Option<&mut dyn Show> {
        Some(self)
    }
}

fn verify(gpu: &Gpu) -> Result<String> {
    let setup = Setup { size: Some(UVec2::new(301, 203)), seed: 1, ..Default::default() };
    super::compare_exactly(&MODEL, gpu, &setup, &[0, 1, 200])
        .map(|()| "301x203, 201 steps, bit for bit".to_owned())
}
