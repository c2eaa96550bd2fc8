//! Rockets that burst into sparks that crackle. Writes a long exposure as `fireworks.ppm`.
//!
//!     cargo run --release --example fireworks -- [STEPS]

use teem::glam::{UVec4, Vec3, Vec4, vec3, vec4};
use teem::gpu::{Gpu, Source};
use teem::sims::particles::{Effect, Emitter, ParticleSystem, Release, Volume};

const WIDTH: usize = 960;
const HEIGHT: usize = 540;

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
        release: Release::PerSecond(1.5),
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

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let steps: u32 = std::env::args().nth(1).map_or(Ok(400), |steps| steps.parse())?;
    let gpu = Gpu::new_blocking()?;
    let mut sky = ParticleSystem::<Emitter, Twinkle>::new(
        &gpu,
        3,
        Some(Source::new("twinkle.wgsl", TWINKLE)),
    )?;
    let launcher = sky.add_emitter(Emitter { position: Vec3::ZERO });
    let show = sky.emit(launcher, &rockets())?;

    // The film is on the host only because teem has no renderer of its own.
    let mut film = vec![Vec3::new(0.002, 0.002, 0.012); WIDTH * HEIGHT];
    for _ in 0..steps {
        gpu.run_blocking(|recorder| sky.step(recorder))?;
        for particle in sky.read_blocking(show)? {
            let (x, y) = (
                WIDTH as f32 / 2.0 + 8.0 * particle.position.x,
                HEIGHT as f32 - 8.0 * particle.position.y,
            );
            let color = Vec4::from(particle.color.to_le_bytes().map(f32::from)) / 255.0;
            if (0.0..WIDTH as f32).contains(&x) && (0.0..HEIGHT as f32).contains(&y) {
                film[y as usize * WIDTH + x as usize] += color.truncate() * color.w * particle.size;
            }
        }
    }

    let mut picture = format!("P6 {WIDTH} {HEIGHT} 255\n").into_bytes();
    picture.extend(
        film.iter()
            .flat_map(Vec3::to_array)
            .map(|light| (255.0 * (1.0 - (-light).exp()).sqrt()) as u8),
    );
    std::fs::write("fireworks.ppm", picture)?;
    println!("wrote fireworks.ppm");
    Ok(())
}
