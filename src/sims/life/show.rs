//! Life to watch, and to draw on.

use glam::{IVec2, UVec2, Vec2, Vec4};

use super::{Edit, Engine, Life, OnDevice};
use crate::gpu::Recorder;
use crate::lattice::Cells;
use crate::render::{Camera, Canvas};
use crate::sims::{Controls, Show};
use crate::{Error, Result};

const EDGE_COLOR: Vec4 = Vec4::new(0.5, 0.65, 1.0, 0.2);

impl Engine {
    fn on_device(&mut self) -> Result<&mut OnDevice> {
        match self {
            Self::Gpu(device) => Ok(device),
            Self::Cpu(_) => Err(Error::Input("Life on the CPU cannot be drawn".into())),
        }
    }
}

/// Shows the cells that are not dead with room around them, unless that is most of their board.
pub(super) fn camera_on(cells: &Cells) -> Option<Camera> {
    let (mut low, mut high, size) = (UVec2::MAX, UVec2::ZERO, cells.size().as_vec2());
    for y in 0..cells.size().y {
        let mut x = 0;
        for (length, state) in cells.runs(y) {
            if state != 0 {
                (low, high) = (low.min(UVec2::new(x, y)), high.max(UVec2::new(x + length, y + 1)));
            }
            x += length;
        }
    }
    let extent = 1.5 * high.saturating_sub(low).as_vec2() + 40.0;
    let center = (low.as_vec2() + high.as_vec2() - size) * Vec2::new(0.5, -0.5);
    (high.x > 0 && extent.cmplt(size).all()).then_some(Camera::Flat { center, extent })
}

impl Show for Life {
    fn camera(&self) -> Camera {
        self.camera
    }

    fn advance(&mut self, encoder: &mut wgpu::CommandEncoder, steps: u64) -> Result<()> {
        let device = self.engine.on_device()?;
        let recorder = &mut Recorder::new(&device.gpu, encoder);
        device.board(recorder, &mut self.steps)?.step(recorder, steps).map(|()| self.steps += steps)
    }

    fn draw(&mut self, canvas: &mut Canvas) -> Result<()> {
        let board = self.engine.on_device()?.board(canvas.recorder(), &mut self.steps)?;
        canvas.life(board)?;
        canvas.outline((self.desc.size.as_vec2() / 2.0).extend(0.0), EDGE_COLOR)
    }

    fn control(&mut self, encoder: &mut wgpu::CommandEncoder, controls: &Controls) -> Result<bool> {
        let (size, device) = (self.desc.size, self.engine.on_device()?);
        device.edits.extend(controls.action.map(|_| Edit::Scatter(0, 0.0)));
        let pen = controls.pointer.filter(|_| controls.is_pressed).map(|ray| ray.cell_on(size));
        if let Some(end) = pen {
            let start = device.pen.unwrap_or(end);
            let length =
                (end.as_i64vec2() - start.as_i64vec2()).abs().max_element().clamp(1, 1 << 16);
            let line = (0..=length).map(|along| {
                Vec2::lerp(start.as_vec2(), end.as_vec2(), along as f32 / length as f32)
                    .round()
                    .as_ivec2()
            });
            let on_board = line
                .filter(|cell| cell.cmpge(IVec2::ZERO).all() && cell.cmplt(size.as_ivec2()).all());
            let cells: Vec<_> =
                on_board.map(|cell| (cell.as_uvec2(), u8::from(!controls.is_shifted))).collect();
            let recorder = &mut Recorder::new(&device.gpu, encoder);
            device.board(recorder, &mut self.steps)?.set_cells(recorder, &cells)?;
        }
        device.pen = pen;
        Ok(true)
    }

    fn actions(&self) -> &'static [(&'static str, &'static str)] {
        &[("X", "Clear")]
    }

    fn help(&self) -> &'static [(&'static str, &'static str)] {
        &[("Left button", "draw cells; with Shift, erase them")]
    }
}
