//! Ripples on a torus.
//!
//!     cargo run --release --example wave [-- --steps N]

use teem::glam::UVec2;
use teem::sims::wave::Wave;
use teem::viewer::Viewer;

fn main() -> teem::Result<()> {
    Viewer::new("wave").launch_blocking(|gpu| Wave::scattered(gpu, UVec2::new(640, 360), 0))
}
