//! The shooter, with a pattern of our own. Move with W, A, S and D, and fire with the mouse.
//!
//!     cargo run --release --example barrage [-- --steps N]

use teem::sims::Setting;
use teem::sims::barrage::{Barrage, Pilot, Played, Rules};
use teem::viewer::Viewer;

const FLOWER: &str = "
[pattern.flower]
count = 12
ring = 360
sway = 0.6
sway_rate = 3
speed = 10
life = 6
weight = 4";

fn main() -> teem::Result<()> {
    Viewer { steps: 300, ..Viewer::new("barrage") }.launch_blocking(|gpu| {
        let rules = Rules::with(&Setting::from_toml(FLOWER, "the flower", "barrage")?)?;
        Ok(Played::new(Barrage::new(gpu, 0, rules, 0)?, Pilot::default()))
    })
}
