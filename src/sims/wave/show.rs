//! Wave in grey, with a stone to throw in.

use glam::{IVec2, UVec2};

use super::{Levels, Wave};
use crate::gpu::Recorder;
use crate::render::{Camera, Canvas};
use crate::sims::{Controls, Show};
use crate::{Result, wgsl};

const STONE: u32 = 8;

impl Show for Wave {
    fn camera(&self) -> Camera {
        Camera::facing(self.board.desc().size.as_vec2())
    }

    fn advance(&mut self, encoder: &mut wgpu::CommandEncoder, steps: u64) -> Result<()> {
        let recorder = &mut Recorder::new(&self.gpu, encoder);
        self.begin(recorder)?;
        (0..steps).try_for_each(|_| self.step(recorder))
    }

    fn draw(&mut self, canvas: &mut Canvas) -> Result<()> {
        canvas.board(&mut self.board, &wgsl!("../../../shaders/sims/wave/color.wgsl"))
    }

    fn control(&mut self, encoder: &mut wgpu::CommandEncoder, controls: &Controls) -> Result<bool> {
        let size = self.board.desc().size;
        let cell = controls.pointer.filter(|_| controls.is_pressed).map(|ray| ray.cell_on(size));
        if let Some(cell) =
            cell.filter(|cell| cell.cmpge(IVec2::ZERO).all() && cell.cmplt(size.as_ivec2()).all())
        {
            let extent = (size - cell.as_uvec2()).min(UVec2::splat(STONE));
            let stone = vec![Levels::HIGHEST; extent.element_product() as usize];
            self.board.write(
                &mut Recorder::new(&self.gpu, encoder),
                cell.as_uvec2(),
                extent.x,
                &stone,
            )?;
        }
        Ok(true)
    }

    fn help(&self) -> &'static [(&'static str, &'static str)] {
        &[("Left button", "raise the level there")]
    }
}
