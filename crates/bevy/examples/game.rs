//! Catch moths with a lantern. The arrows move it, Shift slows time down, and Space pauses.
//!
//!     cargo run --release -p bevy_teem --example game

use bevy::camera::Hdr;
use bevy::prelude::*;
use bevy_teem::{KernelMessage, ParticleEmitter, SceneryBody, Teem, TeemCamera, TeemPlugin};
use teem::render::{Instances, Look, Shape, Tint, Trails};
use teem::sims::particles::{Bursts, Effect, Release, Volume};
use teem::spatial::GridDesc;
use teem::world::Pool;

pub(crate) const MOTHS: u32 = 1500;

teem::gpu_struct! {
    pub(crate) struct Moth { position: Vec3, velocity: Vec3 }

    struct Caught { position: Vec3 }

    /// The kernel's parameters.
    #[derive(Resource)]
    struct Lure { position: Vec3, reach: f32 }
}

#[derive(Resource)]
pub(crate) struct Game {
    pub moths: Pool<Moth>,
    pub score: u32,
}

#[derive(Component)]
struct Lantern;

#[derive(Component)]
pub(crate) struct Paddle;

fn main() -> AppExit {
    App::new().add_plugins((DefaultPlugins, game)).run()
}

pub(crate) fn game(app: &mut App) {
    app.add_plugins(TeemPlugin::default())
        .add_message::<KernelMessage<Caught>>()
        .insert_resource(ClearColor(Color::srgb(0.02, 0.03, 0.06)))
        .insert_resource(Lure { position: Vec3::ZERO, reach: 0.9 })
        .add_systems(Startup, (add_moths, add_scene))
        .add_systems(FixedUpdate, (move_lantern, turn_paddle))
        .add_systems(Update, (count_catches, bend_time));
}

/// One at the edge of the garden, on its way round it.
fn new_moth(number: u32) -> Moth {
    let outwards = Quat::from_rotation_y(2.4 * number as f32) * Vec3::X;
    let position = outwards * (5.0 + (number % 37) as f32 / 8.0)
        + Vec3::Y * (1.0 + (number % 11) as f32 / 8.0);
    Moth { position, velocity: outwards.cross(Vec3::Y) }
}

fn add_moths(mut commands: Commands, mut teem: ResMut<Teem>, assets: Res<AssetServer>) -> Result {
    let (moths, caught, level) = (teem.pool(default())?, teem.messages::<Caught>()?, teem.scenery);
    let near = teem.grid(moths, "position", GridDesc { radius: 0.8, ..default() })?;
    let flash = Effect { size: [0.06, 0.02], ..Effect::explosion(16, vec3(1.0, 0.7, 0.2)) };
    let sparks = Bursts::new(&mut teem, &[flash], Bursts::MODEST)?;
    let fly =
        teem.kernel(moths, teem::wgsl!("../assets/moth.wgsl")).params().interact("near", near);
    let fly =
        fly.scenery("level", level).events("caught", caught).bursts("sparks", sparks).build()?;
    teem.reload_from(fly, assets.load("moth.wgsl"));
    teem.spawn_batch(moths, &Vec::from_iter((0..MOTHS).map(new_moth)))?;
    commands.insert_resource(Game { moths, score: 0 });

    teem.on_step(move |step, ecs| {
        step.build(near)?;
        step.run(fly, ecs.resource::<Lure>())?;
        sparks.update(step)
    });
    let (dart, mut trails) = (teem::render::Mesh::dart(teem.gpu())?, Trails::new(teem.gpu(), 0.2)?);
    teem.on_draw(move |world, canvas, _| {
        let moths = Instances::of_pool(world, moths, "position")?.velocity("velocity")?;
        canvas.draw(
            &moths,
            &Look {
                shape: Shape::Mesh(&dart),
                size: 0.2,
                tint: Tint::Heading,
                top: Vec3::Y,
                ..default()
            },
        )?;
        trails.draw(
            world,
            canvas,
            &moths,
            &Look { size: 0.01, color: vec4(0.4, 0.7, 1.0, 0.25), ..default() },
        )?;
        sparks.draw(
            world,
            canvas,
            &Look { shape: Shape::Glow, color: Vec3::splat(1.5).extend(1.0), ..default() },
        )
    });
    Ok(())
}

fn add_scene(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) -> Result {
    let eye = Transform::from_xyz(0.0, 13.0, 21.0).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((Camera3d::default(), TeemCamera, Hdr, eye));
    let moon = Transform::default().looking_to(vec3(-0.4, -1.0, -0.6), Vec3::Y);
    commands.spawn((DirectionalLight { illuminance: 700.0, ..default() }, moon));
    let stone = MeshMaterial3d(materials.add(Color::srgb(0.3, 0.33, 0.4)));
    let mut solid = |mesh: Mesh| -> Result<_> {
        Ok((SceneryBody::of_mesh(&mesh)?, Mesh3d(meshes.add(mesh)), stone.clone()))
    };
    commands.spawn(solid(Cylinder::new(14.0, 0.2).into())?);
    commands.spawn((
        solid(Cuboid::new(9.0, 3.0, 0.4).into())?,
        Paddle,
        Transform::from_xyz(0.0, 1.5, 0.0),
    ));

    let embers = Effect {
        release: Release::PerSecond(120.0),
        life: Some(0.5..=1.2),
        volume: Volume::Sphere(0.4),
        gravity: Vec3::Y * 3.0,
        size: [0.06, 0.0],
        palette: vec![vec4(1.0, 0.6, 0.2, 1.0)],
        ..default()
    };
    commands.spawn((
        Lantern,
        Transform::from_xyz(0.0, 1.5, 7.0),
        Mesh3d(meshes.add(Sphere::new(0.5))),
        MeshMaterial3d(
            materials
                .add(StandardMaterial { emissive: LinearRgba::rgb(8.0, 4.0, 1.0), ..default() }),
        ),
        PointLight { color: Color::srgb(1.0, 0.8, 0.55), range: 40.0, ..default() },
        ParticleEmitter(embers),
    ));
    Ok(())
}

fn move_lantern(
    mut lantern: Single<&mut Transform, With<Lantern>>,
    mut lure: ResMut<Lure>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let way = vec3(
        axis(KeyCode::ArrowLeft, KeyCode::ArrowRight),
        0.0,
        axis(KeyCode::ArrowUp, KeyCode::ArrowDown),
    );
    lantern.translation += 9.0 * way * time.delta_secs();
    lure.position = lantern.translation;
}

fn turn_paddle(mut paddle: Single<&mut Transform, With<Paddle>>, time: Res<Time>) {
    paddle.rotate_y(0.5 * time.delta_secs());
}

/// Another moth comes for each that is caught.
fn count_catches(
    mut catches: MessageReader<KernelMessage<Caught>>,
    mut game: ResMut<Game>,
    mut teem: ResMut<Teem>,
    mut windows: Query<&mut Window>,
) -> Result {
    for _ in catches.read() {
        game.score += 1;
        teem.spawn(game.moths, new_moth(game.score))?;
        windows
            .iter_mut()
            .for_each(|mut window| window.title = format!("{} moths caught", game.score));
    }
    Ok(())
}

fn bend_time(keys: Res<ButtonInput<KeyCode>>, mut time: ResMut<Time<Virtual>>) {
    time.set_relative_speed(if keys.pressed(KeyCode::ShiftLeft) { 0.15 } else { 1.0 });
    if keys.just_pressed(KeyCode::Space) {
        time.toggle();
    }
}
