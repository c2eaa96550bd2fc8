//! Gray-Scott reaction-diffusion, as a stencil.
//!
//!     cargo run --release --example reaction_diffusion [-- --steps N]

use teem::glam::UVec2;
use teem::gpu::Source;
use teem::lattice::{Board, BoardDesc, Edges, Stencil};
use teem::render::Camera;
use teem::sims::WorldShow;
use teem::viewer::Viewer;
use teem::world::World;

const SIZE: UVec2 = UVec2::new(426, 240);
const COLOR: &str = "fn color(cell: Mixture) -> vec4f { return vec4(spectrum(2.0 * cell.growth), 5.0 * cell.growth); }";

teem::gpu_struct! {
    struct Mixture { food: f32, growth: f32 }
    struct Rates { feed: f32, kill: f32 }
}

teem::parameters! {
    struct Recipe {
        /// How fast food comes.
        feed: f32 = 0.0545, 0.0..=0.1;
        /// How fast the growth dies.
        kill: f32 = 0.062, 0.04..=0.07;
    }
}

fn main() -> teem::Result<()> {
    Viewer { speed: 16.0, steps: 4000, ..Viewer::new("reaction_diffusion") }.launch_blocking(
        |gpu| {
            let mut world = World::new(gpu, 0);
            let dish = Board::<Mixture>::new(gpu, &BoardDesc { size: SIZE, edges: Edges::Torus })?;
            let react = Stencil::new(gpu, &dish, teem::wgsl!("reaction_diffusion.wgsl"))?;
            let dish = world.add_board(dish);
            Ok(WorldShow::new(
                world,
                Camera::facing(SIZE.as_vec2()),
                move |step, &Recipe { feed, kill }| step.apply(&react, dish, &Rates { feed, kill }),
                move |world, canvas| {
                    canvas.board(world.board(dish)?, &Source::new("color.wgsl", COLOR))
                },
            ))
        },
    )
}
