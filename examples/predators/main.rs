//! Wolves and sheep on a meadow that wraps round. Prints both populations at each step as CSV.
//!
//!     cargo run --release --example predators -- [STEPS] > populations.csv

use teem::entities::{Handle, PoolDesc};
use teem::glam::Vec2;
use teem::gpu::{Gpu, Shader};
use teem::spatial::{Axis, GridDesc};
use teem::wgsl;
use teem::world::World;

const SIDE: f32 = 200.0;

teem::gpu_struct! {
    #[derive(Default)]
    struct Sheep { position: Vec2, eaten_by: Handle }
    #[derive(Default)]
    struct Wolf { position: Vec2, energy: f32, prey: Handle }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let steps: u64 = std::env::args().nth(1).map_or(Ok(600), |steps| steps.parse())?;
    let gpu = Gpu::with_limits_blocking(Default::default())?;
    let mut world = World::new(&gpu, 1);

    let sheep = world.pool::<Sheep>(PoolDesc::default())?;
    let wolves = world.pool::<Wolf>(PoolDesc::default())?;
    world.spawn_copies(sheep, Sheep::default(), 12_000)?;
    world.spawn_copies(wolves, Wolf { energy: 20.0, ..Default::default() }, 500)?;

    let axes = [Axis::Periodic { length: SIDE.into() }; 3];
    let flock =
        world.grid(sheep, "position", GridDesc { radius: 1.0, axes, ..Default::default() })?;

    let meadow = Shader::new("meadow").constant("SIDE", SIDE).source(wgsl!("meadow.wgsl"));
    let graze = world
        .kernel(sheep, wgsl!("graze.wgsl"))
        .import(meadow.clone())
        .interact("flock", flock)
        .build()?;
    let chase = world
        .kernel(wolves, wgsl!("chase.wgsl"))
        .interact("flock", flock)
        .pool("sheep", sheep)
        .build()?;
    let eat =
        world.kernel(wolves, wgsl!("eat.wgsl")).import(meadow).pool("sheep", sheep).build()?;

    println!("step,sheep,wolves");
    for number in 1..=steps {
        world.run_blocking(1, |step| {
            step.build(flock)?;
            step.run(graze, &())?;
            step.run(chase, &())?;
            step.run(eat, &())
        })?;
        println!("{number},{},{}", world.status(sheep)?.count, world.status(wolves)?.count);
    }
    Ok(())
}
