//! An acorn: seven cells that grow for 5,206 generations.
//!
//!     cargo run --release --example life [-- --steps N]

use teem::glam::UVec2;
use teem::lattice::Cells;
use teem::sims::life::{Life, Pattern};
use teem::sims::{Setup, State};
use teem::viewer::Viewer;

fn main() -> teem::Result<()> {
    Viewer { steps: 3000, ..Viewer::new("life") }.launch_blocking(|gpu| {
        let acorn = Pattern::of_board(Cells::from_rows(&[".O.....", "...O...", "OO..OOO"])?, None);
        Life::new(
            Some(gpu),
            &Setup {
                size: Some(UVec2::new(320, 180)),
                load: Some(State::Pattern(acorn)),
                ..Default::default()
            },
        )
    })
}
