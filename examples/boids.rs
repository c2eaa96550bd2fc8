//! A flock in a cube.
//!
//!     cargo run --release --example boids [-- --steps N]

use teem::sims::boids::{Boids, BoidsParams};
use teem::spatial::Plan;
use teem::viewer::Viewer;

fn main() -> teem::Result<()> {
    Viewer::new("boids").launch_blocking(|gpu| {
        let mut flock =
            Boids::new(gpu, 0, BoidsParams { vortex: 2.0, ..Default::default() }, Plan::Auto)?;
        flock.set_count(20_000)?;
        Ok(flock)
    })
}
