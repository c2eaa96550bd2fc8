//! Shells of particles that orbit moving emitters. Drag an emitter, and emit more with E.
//!
//!     cargo run --release --example particles [-- --steps N]

use teem::sims::particles::{Orbits, ParticlesParams};
use teem::viewer::Viewer;

fn main() -> teem::Result<()> {
    Viewer::new("particles").launch_blocking(|gpu| {
        Orbits::new(gpu, 0, ParticlesParams { emitters: 5, ..Default::default() }, 15_000)
    })
}
