//! Drawing boards. A board lies in the plane z = 0 around the origin, with cells one unit wide.

use std::ops::Range;

use glam::UVec2;

use super::Canvas;
use super::painter::{Amount, Stroke};
use super::target::{Blend, Style};
use crate::gpu::{Bindings, Buffer, GpuType, Shader, Source, library};
use crate::lattice::{Board, LifeBoard};
use crate::{Result, gpu_struct};

gpu_struct! {
    struct DrawnBand { board: UVec2, first_row: u32, rows: u32, planes: u32, states: u32 }
}

impl Canvas<'_, '_> {
    /// Draws the cells that are not dead, the warmer the more crowded. Where a pixel holds many
    /// cells, it shows their density.
    pub fn life(&mut self, board: &mut LifeBoard) -> Result<()> {
        let band = DrawnBand {
            board: board.desc().size,
            first_row: 0,
            rows: 0,
            planes: board.rule().planes(),
            states: board.rule().states.into(),
        };
        self.bands(band, board.buffers()?, String::new(), &|| {
            Shader::new("life").source(library!("render/life.wgsl"))
        })
    }

    /// Draws a board of any cells. `colors` defines `fn color(cell: T) -> vec4f`. Where a pixel
    /// holds many cells, it shows their mean.
    pub fn board<T: GpuType>(&mut self, board: &mut Board<T>, colors: &Source) -> Result<()> {
        let band =
            DrawnBand { board: board.desc().size, first_row: 0, rows: 0, planes: 1, states: 0 };
        let cells = library!("render/stencil.wgsl").replacing("CELL", &T::LAYOUT.name());
        let shader = || {
            Shader::new(colors.label()).source(colors.clone()).declare::<T>().source(cells.clone())
        };
        self.bands(band, board.buffers()?, T::LAYOUT.name() + &colors.text, &shader)
    }

    fn bands<T: GpuType>(
        &mut self,
        band: DrawnBand,
        bands: Vec<(Range<u32>, Buffer<T>)>,
        variant: String,
        shader: &dyn Fn() -> Shader,
    ) -> Result<()> {
        bands.into_iter().try_for_each(|(rows, cells)| {
            self.add(Stroke {
                style: Style {
                    entry_points: ["place_band", "paint_band"],
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    blend: Blend::Veil,
                    is_on_top: false,
                    buffers: Vec::new(),
                },
                variant: variant.clone(),
                shader: &|| shader().declare::<DrawnBand>().source(library!("render/band.wgsl")),
                bindings: Bindings::new().buffer("band_cells", &cells).value(
                    "band",
                    &DrawnBand { first_row: rows.start, rows: rows.len() as u32, ..band },
                ),
                buffers: Vec::new(),
                vertices: 4,
                amount: Amount::First(1.into()),
            })
        })
    }
}
