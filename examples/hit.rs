//! A sphere that destroys the targets in its way. Steer it with W, A, S, D, Q and E.
//!
//!     cargo run --release --example hit [-- --steps N]

use teem::sims::hit::{Hit, HitParams};
use teem::viewer::Viewer;

fn main() -> teem::Result<()> {
    Viewer::new("hit").launch_blocking(|gpu| {
        Hit::scattered(gpu, 0, HitParams { player_radius: 5.0, ..Default::default() }, 10_000)
    })
}
