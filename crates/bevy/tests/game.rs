//! The example game with no window. It is one test, because a process has one log.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use bevy::camera::{Hdr, RenderTarget};
use bevy::log::LogPlugin;
use bevy::log::tracing_subscriber::{Layer, filter::LevelFilter, fmt};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy_teem::{ParticleEmitter, Teem, TeemCamera};
use teem::wgpu::TextureFormat;

#[path = "../examples/game.rs"]
#[expect(dead_code, reason = "its `main`")]
mod game;

const SIZE: UVec2 = UVec2::new(320, 180);
const KERNEL: &str = include_str!("../assets/moth.wgsl");

static ERRORS: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct ErrorLog;

impl std::io::Write for ErrorLog {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        ERRORS.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn errors() -> String {
    String::from_utf8_lossy(&ERRORS.lock().unwrap()).into_owned()
}

#[derive(Resource)]
struct Picture(Vec<u8>);

struct Headless {
    app: App,
    target: Handle<Image>,
    camera: Entity,
}

impl Headless {
    fn new(assets: &std::path::Path) -> Self {
        let log = |_: &mut App| {
            Some(fmt::layer().with_writer(|| ErrorLog).with_filter(LevelFilter::ERROR).boxed())
        };
        let plugins = DefaultPlugins
            .set(WindowPlugin {
                primary_window: None,
                exit_condition: ExitCondition::DontExit,
                ..default()
            })
            .set(AssetPlugin { file_path: assets.display().to_string(), ..default() })
            .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
            .set(LogPlugin { custom_layer: log, ..default() })
            .disable::<bevy::winit::WinitPlugin>();
        let mut app = App::new();
        app.add_plugins((plugins, game::game));
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(50)));
        while app.plugins_state() == bevy::app::PluginsState::Adding {
            bevy::tasks::tick_global_task_pools_on_main_thread();
        }
        app.finish();
        app.cleanup();
        // The search for an adapter logs the drivers that are missing.
        ERRORS.lock().unwrap().clear();
        app.update();

        let ecs = app.world_mut();
        let image = Image::new_target_texture(SIZE.x, SIZE.y, TextureFormat::Rgba8UnormSrgb, None);
        let target = ecs.resource_mut::<Assets<Image>>().add(image);
        let camera = ecs.query_filtered::<Entity, With<TeemCamera>>().single(ecs).unwrap();
        ecs.entity_mut(camera).insert(RenderTarget::from(target.clone()));
        Self { app, target, camera }
    }

    #[track_caller]
    fn until(&mut self, what: &str, mut holds: impl FnMut(&mut World) -> bool) {
        let began = Instant::now();
        while !holds(self.app.world_mut()) {
            assert!(began.elapsed().as_secs() < 300, "no {what}; {}", errors());
            self.app.update();
        }
    }

    fn picture(&mut self) -> Vec<u8> {
        (0..4).for_each(|_| self.app.update());
        let keep = |shot: On<ScreenshotCaptured>, mut commands: Commands| {
            commands.insert_resource(Picture(shot.image.data.clone().unwrap()))
        };
        self.app.world_mut().spawn(Screenshot::image(self.target.clone())).observe(keep);
        self.until("picture", |ecs| ecs.contains_resource::<Picture>());
        self.app.world_mut().remove_resource::<Picture>().unwrap().0
    }

    /// How many pixels teem changes, in the left half of the picture and in the right.
    fn drawn(&mut self) -> [usize; 2] {
        self.app.world_mut().entity_mut(self.camera).remove::<TeemCamera>();
        let without = self.picture();
        self.app.world_mut().entity_mut(self.camera).insert(TeemCamera);
        let with = self.picture();
        let mut halves = [0; 2];
        for (index, (a, b)) in with.chunks(4).zip(without.chunks(4)).enumerate() {
            let x = index as u32 % SIZE.x;
            halves[(2 * x / SIZE.x) as usize] += usize::from(a != b && x.abs_diff(SIZE.x / 2) > 2);
        }
        halves
    }

    /// The moths that there are, and those that have been caught but not yet replaced.
    fn moths(&mut self) -> usize {
        let ecs = self.app.world_mut();
        let pool = ecs.resource::<game::Game>().moths;
        ecs.resource_mut::<Time<Virtual>>().pause();
        ecs.resource_mut::<Teem>().read_blocking(pool).unwrap();
        (0..4).for_each(|_| self.app.update());
        self.app.world_mut().resource_mut::<Teem>().read_blocking(pool).unwrap().len()
    }

    fn resume(&mut self) {
        self.app.world_mut().resource_mut::<Time<Virtual>>().unpause();
    }
}

#[test]
fn the_game_plays_draws_and_reloads() {
    let assets = tempfile::tempdir().unwrap();
    let write = |text: &str| std::fs::write(assets.path().join("moth.wgsl"), text).unwrap();
    write(KERNEL);
    let mut game = Headless::new(assets.path());
    let score = |ecs: &mut World| ecs.resource::<game::Game>().score;

    game.until("catches", |ecs| score(ecs) > 20 && ecs.resource::<Teem>().steps() > 40);
    assert_eq!(game.moths(), game::MOTHS as usize);
    let ecs = game.app.world_mut();
    let (clock, teem) = (ecs.resource::<Time<Fixed>>(), ecs.resource::<Teem>());
    assert_eq!(
        (teem.step_length(), teem.steps() as f32),
        (1.0 / 64.0, 64.0 * clock.elapsed_secs())
    );
    assert!(teem.particles.count() > 0);

    // A ray down the length of the paddle, as it now stands, meets its end.
    let paddle = *ecs.query_filtered::<&Transform, With<game::Paddle>>().single(ecs).unwrap();
    let (mut teem, start) = (ecs.resource_mut::<Teem>(), paddle * (Vec3::X * 6.0));
    let level = teem.scenery;
    let mut answer =
        teem.ask(|step| step.raycast_scenery(level, start, *paddle.left(), 9.0)).unwrap();
    game.until("answer", |_| {
        answer
            .try_take()
            .unwrap()
            .inspect(|hit| assert!((hit.unwrap().distance - 1.5).abs() < 1e-4))
            .is_some()
    });

    let open = game.drawn();
    assert!(open[0] > 1000 && open[1] > 1000, "{open:?}");
    // A wall just before the camera hides the left half, in HDR with MSAA and with neither.
    let ecs = game.app.world_mut();
    let wall = (
        Mesh3d(ecs.resource_mut::<Assets<Mesh>>().add(Rectangle::from_length(4.0))),
        MeshMaterial3d(ecs.resource_mut::<Assets<StandardMaterial>>().add(Color::WHITE)),
    );
    ecs.spawn((wall, Transform::from_xyz(-2.0, 0.0, -1.0), ChildOf(game.camera)));
    assert_eq!(game.drawn(), [0, open[1]]);
    game.app.world_mut().entity_mut(game.camera).remove::<Hdr>().insert(Msaa::Off);
    assert!(matches!(game.drawn(), [0, (1000..)]));
    game.app.world_mut().entity_mut(game.camera).despawn();
    let flat = Projection::from(OrthographicProjection {
        scale: 0.1,
        ..OrthographicProjection::default_2d()
    });
    game.camera =
        game.app.world_mut().spawn((Camera2d, flat, RenderTarget::from(game.target.clone()))).id();
    assert!(matches!(game.drawn(), [(500..), (500..)]));
    assert_eq!(errors(), "");

    game.resume();
    write(&KERNEL.replace("let away = me.position", "let away = me.place"));
    game.until("error", |_| errors().contains("moth.wgsl:15"));
    let before = score(game.app.world_mut());
    game.until("catches by the old kernel", |ecs| score(ecs) > before + 5);
    assert_eq!(game.moths(), game::MOTHS as usize);

    game.resume();
    write(&KERNEL.replace("< params.reach", "< 100.0"));
    game.until("catch of all", |ecs| score(ecs) > before + game::MOTHS);
    let ecs = game.app.world_mut();
    let lantern = ecs.query_filtered::<Entity, With<ParticleEmitter>>().single(ecs).unwrap();
    ecs.entity_mut(lantern).remove::<ParticleEmitter>();
    game.until("end of the embers", |ecs| ecs.resource::<Teem>().particles.count() == 0);
}
