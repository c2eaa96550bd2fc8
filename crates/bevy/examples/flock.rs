//! A flock in a Bevy app: `cargo run --release -p bevy_teem --example flock`.

use bevy::prelude::*;
use bevy_teem::{Teem, TeemCamera, TeemPlugin};
use teem::render::{Instances, Look, Tint};

teem::gpu_struct! { #[derive(Default)] struct Boid { position: Vec3, velocity: Vec3 } }

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, TeemPlugin::default()))
        .add_systems(Startup, setup)
        .run()
}

fn setup(mut commands: Commands, mut teem: ResMut<Teem>) -> Result {
    commands.spawn((Camera3d::default(), TeemCamera, Transform::from_xyz(0.0, 0.0, 50.0)));
    let boids = teem.pool(default())?;
    let near =
        teem.grid(boids, "position", teem::spatial::GridDesc { radius: 1.2, ..default() })?;
    let fly = teem.kernel(boids, teem::wgsl!("flock.wgsl")).interact("near", near).build()?;
    teem.spawn_copies(boids, Boid::default(), 5000)?;
    teem.on_step(move |step, _| step.build(near).and_then(|()| step.run(fly, &())));
    teem.on_draw(move |world, canvas, _| {
        let boids = Instances::of_pool(world, boids, "position")?.velocity("velocity")?;
        canvas.draw(&boids, &Look { size: 0.15, tint: Tint::Heading, ..default() })
    });
    Ok(())
}
