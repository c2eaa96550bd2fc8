//! A cloth of 128 by 128 points drapes over a ring. A ball is then shot through the ring, and tears it.
//!
//!     cargo run --release --example cloth [-- --steps N]

use std::f32::consts::TAU;

use teem::entities::Handle;
use teem::glam::{Quat, Vec3, Vec4, vec3};
use teem::gpu::Gpu;
use teem::render::{Camera, Instances, Look, Mesh};
use teem::sims::WorldShow;
use teem::spatial::{Body, Obstacle, Pose};
use teem::viewer::Viewer;
use teem::wgsl;
use teem::world::World;

const SIDE: u32 = 128;
const SPACING: f32 = 4.0 / SIDE as f32;
const SUBSTEPS: u32 = 32;

teem::gpu_struct! {
    #[derive(Default)]
    struct Point { position: Vec3, is_free: f32, velocity: Vec3, color: Vec3 }
    struct Thread { a: Handle, b: Handle, length: f32 }
}

teem::parameters! {
    pub(crate) struct Settings {
        /// How many times its length a thread can stretch to.
        strength: f32 = 1.25, 1.0..=3.0;
    }
}

fn ring() -> teem::Result<Vec<Obstacle>> {
    let corner = |index: u32| {
        let [round, tube] = [index / 24, index].map(|turn| TAU * turn as f32);
        let across = Quat::from_rotation_z(tube / 24.0) * Vec3::X * 0.25;
        Quat::from_rotation_y(round / 48.0) * (Vec3::X + across)
    };
    let quad = |index: u32| {
        let beside = index / 24 * 24 + (index + 1) % 24;
        [index, beside, index + 24, beside, beside + 24, index + 24].map(|index| index % (48 * 24))
    };
    let vertices = Vec::from_iter((0..48 * 24).map(corner));
    Obstacle::mesh(&vertices, &Vec::from_iter((0..48 * 24).flat_map(quad)))
}

pub(crate) fn start(gpu: &Gpu) -> teem::Result<WorldShow<Settings>> {
    let mut world = World::new(gpu, 0);
    let points = world.pool::<Point>(Default::default())?;
    let threads = world.links::<Thread>(points, points)?;
    let point = |index: u32| {
        let (column, row) = (index % SIDE, index / SIDE);
        let position = vec3(column as f32 * SPACING - 2.0, 0.5, row as f32 * SPACING - 2.0);
        Point { position, is_free: f32::from(row > 0), ..Default::default() }
    };
    let handles = world.spawn_batch(points, &Vec::from_iter((0..SIDE * SIDE).map(point)))?;
    for index in 0..SIDE * SIDE {
        for other in [1, SIDE - 1, SIDE, SIDE + 1].map(|offset| index + offset) {
            let length = point(index).position.distance(point(other).position);
            if other < SIDE * SIDE && length < 2.0 * SPACING {
                let (a, b) = (handles.get(index), handles.get(other));
                world.spawn(threads, Thread { a, b, length })?;
            }
        }
    }

    let scenery = world.scenery();
    let shapes = [ring()?, vec![Obstacle::Capsule { ends: [Vec3::ZERO; 2], radius: 0.4 }]];
    let ball_at =
        |seconds: f32| Pose::at(vec3(0.0, (30.0 * (seconds - 1.0)).clamp(-1.0, 1.3), 0.0));
    let mut meshes = Vec::new();
    for (shape, pose) in shapes.iter().zip([Pose::default(), ball_at(0.0)]) {
        world.add_body(scenery, &Body::new(shape)?, pose)?;
        meshes.push(Mesh::of_obstacles(gpu, shape)?);
    }

    let pull = world.kernel(points, wgsl!("pull.wgsl")).params::<f32>().links("threads", threads);
    let pull = pull.scenery("scenery", scenery).build()?;
    let tear = world.kernel(points, wgsl!("tear.wgsl")).params::<f32>().links("threads", threads);
    let tear = tear.build()?;

    Ok(WorldShow::new(
        world,
        Camera::Orbit { target: vec3(0.0, 0.1, -0.2), distance: 5.6, yaw: 0.7, pitch: 0.45 },
        move |step, settings: &Settings| {
            let dt = 1.0 / (60 * SUBSTEPS) as f32;
            for substep in 0..SUBSTEPS {
                let seconds = step.number() as f32 / 60.0 + substep as f32 * dt;
                step.move_body(scenery, 1, ball_at(seconds))?;
                step.run(pull, &dt)?;
            }
            step.run(tear, &settings.strength)
        },
        move |world, canvas| {
            for (body, mesh) in (0..).zip(&meshes) {
                let look = Look::posed(mesh, world.pose(scenery, body)?, Vec4::ONE);
                canvas.draw(&Instances::one(), &look)?;
            }
            let points = Instances::of_pool(world, points, "position")?.color("color")?;
            canvas.draw(&points, &Look { size: 0.8 * SPACING, ..Default::default() })
        },
    ))
}

fn main() -> teem::Result<()> {
    Viewer { steps: 68, limits: Some(Default::default()), ..Viewer::new("cloth") }
        .launch_blocking(start)
}
