//! Rockets that burst into sparks that crackle.
//!
//!     cargo run --release --example fireworks [-- --steps N]

use teem::glam::{UVec4, Vec3, Vec4, vec3, vec4};
use teem::gpu::{Gpu, Recorder, Source};
use teem::render::{Camera, Canvas, Look, Shape};
use teem::sims::particles::{Effect, Emitter, ParticleSystem, Release, Volume};
use teem::sims::{Live, Show};
use teem::viewer::Viewer;
use teem::wgpu;

teem::gpu_struct! {
    /// A particle's own: how far through its twinkling it is.
    struct Twinkle { phase: f32 }
}

const TWINKLE: &str = "
fn motion(me: ptr<function, Particle>) {
    attributes.phase += elapsed() * f32(settings(0u).x) * (0.5 + random(0u));
    me.size *= 0.5 + 0.5 * direction_of_turns(attributes.phase).x;
}";

fn rockets() -> Effect {
    let falling = Effect {
        gravity: vec3(0.0, -9.8, 0.0),
        tint_at_death: vec4(1.0, 0.6, 0.4, 0.3),
        ..Default::default()
    };
    let crackle = Effect {
        release: Release::Burst(4),
        life: Some(0.2..=0.6),
        volume: Volume::Box(Vec3::splat(0.2)),
        speed: 1.0..=4.0,
        drag: 3.0,
        size: [0.5, 0.1],
        palette: vec![vec4(1.0, 0.85, 0.6, 1.0)],
        settings: [UVec4::splat(9); 2],
        ..falling.clone()
    };
    let sparks = Effect {
        release: Release::Burst(220),
        life: Some(1.0..=1.5),
        volume: Volume::Sphere(0.2),
        speed: 19.0..=21.0,
        inheritance: 0.4,
        drag: 1.6,
        size: [0.6, 0.5],
        on_death: Some(Box::new(crackle)),
        ..falling.clone()
    };
    Effect {
        release: Release::PerSecond(3.0),
        life: Some(1.4..=2.2),
        volume: Volume::Cone { axis: Vec3::Y, angle: 0.75 },
        speed: 30.0..=36.0,
        size: [0.2, 0.5],
        palette: vec![
            vec4(1.0, 0.25, 0.3, 1.0),
            vec4(0.2, 0.6, 1.0, 1.0),
            vec4(0.4, 1.0, 0.5, 1.0),
            vec4(0.9, 0.4, 1.0, 1.0),
        ],
        on_death: Some(Box::new(sparks)),
        ..falling
    }
}

struct Sky(Gpu, ParticleSystem<Emitter, Twinkle>);

impl Live for Sky {
    fn steps(&self) -> u64 {
        self.1.steps()
    }
}

impl Show for Sky {
    fn camera(&self) -> Camera {
        Camera::Orbit { target: vec3(0.0, 34.0, 0.0), distance: 105.0, yaw: 0.0, pitch: -0.2 }
    }

    fn advance(&mut self, encoder: &mut wgpu::CommandEncoder, steps: u64) -> teem::Result<()> {
        let recorder = &mut Recorder::new(&self.0, encoder);
        (0..steps).try_for_each(|_| self.1.step(recorder))
    }

    fn draw(&mut self, canvas: &mut Canvas) -> teem::Result<()> {
        // Drawing each spark where it was a moment ago as well gives it a tail.
        (0..14).try_for_each(|earlier| {
            let fading = 1.0 - earlier as f32 / 14.0;
            self.1.draw(
                canvas,
                &Look {
                    shape: Shape::Glow,
                    color: Vec4::ONE.with_w(fading * fading),
                    stretch: Vec3::splat(0.3 * fading),
                    ..Default::default()
                },
            )?;
            canvas.view.lag += 0.02;
            Ok(())
        })
    }
}

fn main() -> teem::Result<()> {
    Viewer { steps: 400, ..Viewer::new("fireworks") }.launch_blocking(|gpu| {
        let mut sky = ParticleSystem::new(gpu, 3, Some(Source::new("twinkle.wgsl", TWINKLE)))?;
        let launcher = sky.add_emitter(Emitter { position: Vec3::ZERO });
        sky.emit(launcher, &rockets())?;
        Ok(Sky(gpu.clone(), sky))
    })
}
