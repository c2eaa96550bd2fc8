//! Balls of many sizes fall into a bin and settle. Writes the pile as `ball_pile.svg`.
//!
//!     cargo run --release --example ball_pile -- [STEPS]

use teem::entities::{PoolDesc, Random};
use teem::glam::Vec2;
use teem::gpu::Gpu;
use teem::spatial::ColliderDesc;
use teem::wgsl;
use teem::world::{ContactEvent, World};

const BALLS: u32 = 1200;

teem::gpu_struct! {
    struct Ball { position: Vec2, velocity: Vec2, radius: f32 }
    struct Bin { half_width: f32, gravity: f32, dt: f32 }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let steps: u64 = std::env::args().nth(1).map_or(Ok(3000), |steps| steps.parse())?;
    let mut world = World::new(&Gpu::with_limits_blocking(Default::default())?, 0);
    let bin = Bin { half_width: 31.0, gravity: 10.0, dt: 1.0 / 240.0 };

    let balls = world.pool::<Ball>(PoolDesc::default())?;
    let random = Random::new(0, 0, 0);
    for index in 0..BALLS {
        let (column, row) =
            ((index % 30) as f32 + 0.3 * random.float(index, 0), (index / 30) as f32);
        let position = Vec2::new(2.0 * column - 29.3, 2.0 * row + 1.0);
        let radius = 0.3 + 0.65 * random.float(index, 1).powi(2);
        world.spawn(balls, Ball { position, velocity: Vec2::ZERO, radius })?;
    }
    let boulder = world
        .spawn(balls, Ball { position: Vec2::new(5.0, 95.0), velocity: Vec2::ZERO, radius: 5.0 })?;

    let circles = world.colliders(
        balls,
        wgsl!("collider.wgsl"),
        ColliderDesc { dimensions: 2, ..Default::default() },
    )?;
    let contacts = world.contacts(circles, 4096)?;
    let bumps = world.contact_events(contacts, 1024, false)?;
    let bounce = world
        .kernel(balls, wgsl!("bounce.wgsl"))
        .params::<Bin>()
        .contacts("touch", contacts)
        .pool("balls", balls)
        .build()?;

    world.run_blocking(steps, |step| {
        step.build_colliders(circles, &())?;
        step.collide(contacts)?;
        step.run(bounce, &bin)
    })?;

    let bumps = world.drain(bumps)?;
    let began = || bumps.iter().filter(|bump| bump.value.phase == ContactEvent::BEGAN);
    let with_boulder = began().filter(|bump| bump.value.other == boulder).count();
    println!(
        "{} contacts began in {steps} steps, {with_boulder} of them with the boulder",
        began().count()
    );

    let mut svg =
        String::from(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="-32 -39 64 40">"#);
    for ball in world.read_blocking(balls)? {
        let Ball { position: Vec2 { x, y }, radius, .. } = ball.value;
        let hue = 170.0 + 150.0 * radius.min(1.4);
        svg +=
            &format!(r#"<circle cx="{x}" cy="{}" r="{radius}" fill="hsl({hue:.0},65%,55%)"/>"#, -y);
    }
    std::fs::write("ball_pile.svg", svg + "</svg>")?;
    println!("wrote ball_pile.svg");
    Ok(())
}
