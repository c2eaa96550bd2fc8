//! Ripples on a torus. Levels are whole 256ths, so that every device gives the same bits.

mod reference;

use glam::UVec2;

pub use reference::Pond;

use super::{Model, Setup, Shape, Simulation, State};
use crate::error::ensure;
use crate::gpu::{Gpu, Recorder};
use crate::lattice::{Board, BoardDesc, Edges, Stencil};
use crate::{Error, Result, wgsl};

/// The model `wave`.
pub const MODEL: Model = Model {
    name: "wave",
    about: "ripples on a torus",
    noun: "cells",
    shape: Shape::Levels,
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
    steps: u64,
}

impl Wave {
    /// A board that is flat and still.
    pub fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        let board = Board::new(gpu, &BoardDesc { size, edges: Edges::Torus })?;
        let ripple = Stencil::new(gpu, &board, wgsl!("../../../shaders/sims/wave/ripple.wgsl"))?;
        Ok(Self { board, gpu: gpu.clone(), ripple, steps: 0 })
    }

    /// Records the usual start: a slope with noise that grows downwards.
    pub fn scatter(&mut self, recorder: &mut Recorder, seed: u64) -> Result<()> {
        let mut scatter = Stencil::<u32>::new(
            &self.gpu,
            &self.board,
            wgsl!("../../../shaders/sims/wave/scatter.wgsl"),
        )?;
        scatter.seed = seed;
        scatter.record(recorder, &mut self.board, &())
    }

    /// Records one step.
    pub fn step(&mut self, recorder: &mut Recorder) -> Result<()> {
        self.ripple.record(recorder, &mut self.board, &()).map(|()| self.steps += 1)
    }
}

fn start(gpu: Option<&Gpu>, setup: Setup) -> Result<Box<dyn Simulation>> {
    setup.check_for(&MODEL, false)?;
    setup.settings.iter().try_for_each(|setting| {
        no_such_parameter(&setting.key)
            .map_err(|error| Error::Input(format!("{}: {error}", setting.origin)))
    })?;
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
    let Some(gpu) = gpu else {
        return Ok(Box::new(
            loaded.map_or_else(
                || Pond::scattered(size, setup.seed),
                |levels| Ok(Pond::new(levels)),
            )?,
        ));
    };
    let mut wave = Wave::new(gpu, size)?;
    gpu.run_blocking(|recorder| match &loaded {
        Some(levels) => wave.board.write(recorder, UVec2::ZERO, size.x, &levels.cells),
        None => wave.scatter(recorder, setup.seed),
    })?;
    Ok(Box::new(wave))
}

fn no_such_parameter(key: &str) -> Result<()> {
    Err(Error::Input(format!("unknown parameter {key:?}; wave has none")))
}

impl Simulation for Wave {
    fn run_blocking(&mut self, steps: u64) -> Result<()> {
        super::in_submits(&self.gpu.clone(), steps, |recorder| self.step(recorder))
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn state_blocking(&mut self) -> Result<State> {
        Ok(State::Levels(Levels {
            size: self.board.desc().size,
            cells: self.board.read_blocking(&self.gpu)?,
        }))
    }

    fn set(&mut self, key: &str, _: &str) -> Result<()> {
        no_such_parameter(key)
    }
}

fn verify(gpu: &Gpu) -> Result<String> {
    let setup = Setup { size: Some(UVec2::new(301, 203)), seed: 1, ..Default::default() };
    super::compare_exactly(&MODEL, gpu, &setup, &[0, 1, 200])
        .map(|()| "301x203, 201 steps, bit for bit".to_owned())
}
