//! Gray-Scott reaction-diffusion, as a stencil. Writes the pattern as `reaction_diffusion.pgm`.
//!
//!     cargo run --release --example reaction_diffusion -- [STEPS]

use teem::glam::UVec2;
use teem::gpu::Gpu;
use teem::lattice::{Board, BoardDesc, Edges, Stencil};

const SIDE: u32 = 256;

teem::gpu_struct! {
    struct Mixture { food: f32, growth: f32 }
    struct Rates { feed: f32, kill: f32 }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let steps: u32 = std::env::args().nth(1).map_or(Ok(5000), |steps| steps.parse())?;
    let gpu = Gpu::new_blocking()?;
    let mut dish =
        Board::<Mixture>::new(&gpu, &BoardDesc { size: UVec2::splat(SIDE), edges: Edges::Torus })?;
    let react = Stencil::new(&gpu, &dish, teem::wgsl!("reaction_diffusion.wgsl"))?;

    let coral = Rates { feed: 0.0545, kill: 0.062 };
    gpu.run_blocking(|recorder| {
        (0..steps).try_for_each(|_| react.record(recorder, &mut dish, &coral))
    })?;

    let mut picture = format!("P5 {SIDE} {SIDE} 255\n").into_bytes();
    picture.extend(dish.read_blocking(&gpu)?.iter().map(|cell| (cell.growth * 640.0) as u8));
    std::fs::write("reaction_diffusion.pgm", picture)?;
    println!("wrote reaction_diffusion.pgm");
    Ok(())
}
