//! A horde of 100,000 flows round obstacles to the pointer.
//!
//!     cargo run --release --example horde [-- --steps N]

use teem::entities::Random;
use teem::glam::{Quat, Vec2, Vec3, Vec4, vec2, vec3};
use teem::gpu::Gpu;
use teem::render::{Camera, Instances, Look, Mesh, Tint};
use teem::sims::WorldShow;
use teem::spatial::{Body, GridDesc, Obstacle, Pose};
use teem::viewer::Viewer;
use teem::wgsl;
use teem::world::World;

/// Members have a radius of 0.5.
const MEMBERS: u32 = 100_000;
const RELAXATIONS: u32 = 4;

teem::gpu_struct! {
    struct Member { position: Vec2, velocity: Vec2 }
    struct Chase { goal: Vec2, speed: f32 }
}

teem::parameters! {
    pub(crate) struct Settings {
        /// Where they all want to be. It follows the pointer.
        goal: Vec2 = vec2(380.0, 0.0), -1e4..=1e4;
        /// How far one goes in a second, if nobody is in its way.
        speed: f32 = 24.0, 0.0..=30.0;
    }
}

/// Columns and turned blocks, in staggered rows.
fn obstacle(index: u32) -> Obstacle {
    let (column, row, random) = (index / 5, index % 5, Random::new(0, 0, 0).float(index, 0));
    let center = vec3(column as f32 * 90.0, (row * 2 + column % 2) as f32 * 55.0 - 250.0, 0.0);
    let pose = Pose { position: center, rotation: Quat::from_rotation_z(0.5 + random / 2.0) };
    match index % 3 {
        0 => Obstacle::Box { pose, half_size: Vec3::splat(15.0 + 10.0 * random) },
        _ => Obstacle::Capsule { ends: [center; 2], radius: 14.0 + 16.0 * random },
    }
}

pub(crate) fn start(gpu: &Gpu) -> teem::Result<WorldShow<Settings>> {
    let mut world = World::new(gpu, 0);
    let horde = world.pool::<Member>(Default::default())?;
    let member = |index: u32| {
        let site = vec2((index / 400) as f32, (index % 400) as f32);
        Member { position: 1.4 * site - vec2(390.0, 280.0), velocity: Vec2::ZERO }
    };
    world.spawn_batch(horde, &Vec::from_iter((0..MEMBERS).map(member)))?;

    let (obstacles, scenery) = (Vec::from_iter((0..20).map(obstacle)), world.scenery());
    world.add_body(scenery, &Body::new(&obstacles)?, Pose::default())?;
    let mesh = Mesh::of_obstacles(gpu, &obstacles)?;

    // Wide enough for those who will touch by the end of the step.
    let near = world.grid(horde, "position", GridDesc { radius: 1.8, ..Default::default() })?;
    let chase = world.kernel(horde, wgsl!("chase.wgsl")).params().interact("near", near);
    let chase = chase.scenery("scenery", scenery).build()?;
    let relax = world.kernel(horde, wgsl!("relax.wgsl")).interact("near", near);
    let relax = relax.scenery("scenery", scenery).build()?;

    let show = WorldShow::new(
        world,
        Camera::Flat { center: vec2(80.0, 0.0), extent: vec2(960.0, 580.0) },
        move |step, &Settings { goal, speed }| {
            step.build(near)?;
            step.run(chase, &Chase { goal, speed })?;
            (0..RELAXATIONS).try_for_each(|_| step.run(relax, &()))
        },
        move |world, canvas| {
            let stone = Look::posed(&mesh, Pose::default(), Vec4::new(0.5, 0.55, 0.65, 1.0));
            canvas.draw(&Instances::one(), &stone)?;
            let horde = Instances::of_pool(world, horde, "position")?.velocity("velocity")?;
            canvas.draw(&horde, &Look { size: 0.5, tint: Tint::Heading, ..Default::default() })
        },
    );
    Ok(show.with_controls(|settings, controls| {
        settings.goal = controls.pointer.map_or(settings.goal, |ray| ray.origin.truncate());
    }))
}

fn main() -> teem::Result<()> {
    Viewer { steps: 900, limits: Some(Default::default()), ..Viewer::new("horde") }
        .launch_blocking(start)
}
