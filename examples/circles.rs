//! The circles benchmark of agent-based modelling: points that push each other into shells.
//!
//!     cargo run --release --example circles -- [COUNT] [PLAN]

use std::time::Instant;

use teem::entities::{PoolDesc, Random};
use teem::glam::Vec3;
use teem::gpu::Gpu;
use teem::spatial::{Axis, GridDesc};
use teem::world::World;

const STEPS: u64 = 200;

teem::gpu_struct! {
    struct Circle { position: Vec3 }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let count: u32 = arguments.next().map_or(Ok(1_000_000), |count| count.parse())?;
    let plan = arguments.next().unwrap_or("auto".into()).parse()?;
    let side = (count as f32).cbrt();

    let gpu = Gpu::new_blocking()?;
    let mut world = World::new(&gpu, 0);
    let circles = world.pool::<Circle>(PoolDesc { capacity: count, ..Default::default() })?;
    let axes = [Axis::Bounded { min: 0.0, max: side.into() }; 3];
    let near = world.grid(
        circles,
        "position",
        GridDesc { radius: 2.0, axes, plan, ..Default::default() },
    )?;
    let push = world.kernel(circles, teem::wgsl!("circles.wgsl")).interact("near", near).build()?;

    let random = Random::new(0, 0, 0);
    let circle = |index| Circle {
        position: side * Vec3::from([0, 1, 2].map(|axis| random.float(index, axis))),
    };
    let start: Vec<_> = (0..count).map(circle).collect();
    world.spawn_batch(circles, &start)?;

    let began = Instant::now();
    world.run_blocking(STEPS, |step| {
        step.build(near)?;
        step.run(push, &())
    })?;
    let milliseconds = began.elapsed().as_secs_f64() * 1e3 / STEPS as f64;

    let end = world.read_blocking(circles)?;
    let moved: f32 = end
        .iter()
        .zip(&start)
        .map(|(end, start)| end.value.position.distance(start.position))
        .sum();
    println!("{count} circles on {}: {milliseconds:.3} ms a step", gpu.info().name);
    println!("mean distance from the start: {:.4}", moved / count.max(1) as f32);
    Ok(())
}
