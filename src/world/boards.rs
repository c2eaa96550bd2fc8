//! Boards that entities read and deposit into.

use std::any::Any;

use super::{Step, World, WorldBoard};
use crate::Result;
use crate::gpu::{GpuType, Params};
use crate::lattice::{Board, RawBoard, Stencil};

/// A board of any cell type.
pub(super) trait AnyBoard: Any + Send + Sync {
    fn raw(&mut self) -> &mut RawBoard;
}

impl<T: GpuType> AnyBoard for Board<T> {
    fn raw(&mut self) -> &mut RawBoard {
        &mut self.raw
    }
}

impl World {
    /// Takes a board in, so that kernels can [use it](super::KernelBuilder::board).
    pub fn add_board<T: GpuType>(&mut self, board: Board<T>) -> WorldBoard<T> {
        self.parts.boards.push(Box::new(board));
        WorldBoard::new(self.id, self.parts.boards.len() - 1)
    }

    /// The board itself, to write or read between steps.
    pub fn board<T: GpuType>(&mut self, board: WorldBoard<T>) -> Result<&mut Board<T>> {
        let board: &mut dyn Any = &mut *self.parts.boards[board.0.index_in(self.id)?];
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
        let seed = self.world.seed ^ stencil.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let random = self.world.clock.next_run(seed, &stencil.name);
        stencil.record_with(self.recorder, self.world.board(board)?, params, random)
    }
}
