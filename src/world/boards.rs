//! Boards that entities read and deposit into.

use std::any::Any;

use super::parts::BoardPart;
use super::{Step, World, WorldBoard};
use crate::Result;
use crate::gpu::{GpuType, Params};
use crate::lattice::{Board, Stencil};

impl World {
    /// Takes a board in, so that kernels can [use it](super::KernelBuilder::board).
    pub fn add_board<T: GpuType>(&mut self, board: Board<T>) -> WorldBoard<T> {
        self.parts
            .others
            .push(Box::new(BoardPart { board: Box::new(board), backup: Default::default() }));
        WorldBoard::new(self.id, self.parts.others.len() - 1)
    }

    /// The board itself, to write or read between steps.
    pub fn board<T: GpuType>(&mut self, board: WorldBoard<T>) -> Result<&mut Board<T>> {
        let board: &mut dyn Any = self.parts.board(board.0.index_in(self.id)?);
        Ok(board.downcast_mut().expect("a board's name has its type"))
    }
}

impl Step<'_, '_> {
    /// Steps a board. The stencil's random numbers follow from the world's seed and step, as a
    /// kernel's do.
    pub fn apply<T: GpuType, P: Params>(
        &mut self,
        stencil: &Stencil<T, P>,
        board: WorldBoard<T>,
        params: &P,
    ) -> Result<()> {
        self.protect_all(|_| stencil.written())?;
        let random = self.world.parts.clock.next_run(&stencil.name, stencil.seed);
        stencil.record_with(self.recorder, self.world.board(board)?, params, random)
    }
}
