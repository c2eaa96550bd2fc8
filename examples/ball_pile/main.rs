//! Balls of many sizes fall into a bin and settle. G shows their colliders, lit where they touch.
//!
//!     cargo run --release --example ball_pile [-- --steps N]

use teem::entities::{PoolDesc, Random};
use teem::glam::{Vec2, Vec3, vec2};
use teem::gpu::Gpu;
use teem::render::{Camera, Instances, Look};
use teem::sims::WorldShow;
use teem::spatial::ColliderDesc;
use teem::viewer::Viewer;
use teem::wgsl;
use teem::world::World;

const BALLS: u32 = 1200;

teem::gpu_struct! {
    struct Ball { position: Vec2, velocity: Vec2, radius: f32, color: Vec3 }
    struct Bin { half_width: f32, gravity: f32, dt: f32 }
}

teem::parameters! {
    struct Settings {
        /// Half the width of the bin.
        half_width: f32 = 31.0, 20.0..=60.0;
        /// The pull downwards.
        gravity: f32 = 10.0, 0.0..=30.0;
    }
}

fn ball(position: Vec2, radius: f32) -> Ball {
    let color =
        Vec3::new(0.1, 0.6, 1.0).lerp(Vec3::new(1.0, 0.5, 0.2), (1.6 * (radius - 0.3)).min(1.0));
    Ball { position, velocity: Vec2::ZERO, radius, color }
}

fn start(gpu: &Gpu) -> teem::Result<WorldShow<Settings>> {
    let mut world = World::new(gpu, 0);
    let balls = world.pool::<Ball>(PoolDesc::default())?;
    let random = Random::new(0, 0, 0);
    for index in 0..BALLS {
        let (column, row) =
            ((index % 30) as f32 + 0.3 * random.float(index, 0), (index / 30) as f32);
        let radius = 0.3 + 0.65 * random.float(index, 1).powi(2);
        world.spawn(balls, ball(vec2(2.0 * column - 29.3, 2.0 * row + 1.0), radius))?;
    }
    world.spawn(balls, ball(vec2(5.0, 95.0), 5.0))?;

    let circles = world.colliders(
        balls,
        wgsl!("collider.wgsl"),
        ColliderDesc { dimensions: 2, ..Default::default() },
    )?;
    let contacts = world.contacts(circles, 8192)?;
    let bounce = world
        .kernel(balls, wgsl!("bounce.wgsl"))
        .params::<Bin>()
        .contacts("touch", contacts)
        .pool("balls", balls)
        .build()?;

    Ok(WorldShow::new(
        world,
        Camera::Flat { center: vec2(0.0, 18.0), extent: vec2(64.0, 38.0) },
        move |step, &Settings { half_width, gravity }| {
            step.build_colliders(circles, &())?;
            step.collide(contacts)?;
            step.run(bounce, &Bin { half_width, gravity, dt: 1.0 / 240.0 })
        },
        move |world, canvas| match canvas.view.shows_wires {
            true => canvas.pool_colliders(world, circles),
            false => canvas.draw(
                &Instances::of_pool(world, balls, "position")?.size("radius")?.color("color")?,
                &Look::default(),
            ),
        },
    ))
}

fn main() -> teem::Result<()> {
    Viewer { speed: 4.0, steps: 3000, limits: Some(Default::default()), ..Viewer::new("ball_pile") }
        .launch_blocking(start)
}
