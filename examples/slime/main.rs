//! Slime mould: agents that follow their own trails into a network. Writes it as `slime.pgm`.
//!
//!     cargo run --release --example slime -- [STEPS]

use teem::entities::PoolDesc;
use teem::glam::{UVec2, Vec2};
use teem::gpu::Gpu;
use teem::lattice::{Board, BoardDesc, Edges, Stencil};
use teem::wgsl;
use teem::world::World;

const SIDE: u32 = 512;

teem::gpu_struct! {
    struct Agent { position: Vec2, heading: f32 }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let steps: u64 = std::env::args().nth(1).map_or(Ok(300), |steps| steps.parse())?;
    let gpu = Gpu::new_blocking()?;
    let mut world = World::new(&gpu, 0);

    let trail =
        Board::<f32>::new(&gpu, &BoardDesc { size: UVec2::splat(SIDE), edges: Edges::Torus })?;
    let fade = Stencil::new(&gpu, &trail, wgsl!("fade.wgsl"))?;
    let trail = world.add_board(trail);

    let agents = world.pool::<Agent>(PoolDesc::default())?;
    world.spawn_copies(agents, Agent { position: Vec2::ZERO, heading: 0.0 }, 60_000)?;
    let crawl = world.kernel(agents, wgsl!("crawl.wgsl")).board("trail", trail).build()?;

    world.run_blocking(steps, |step| {
        step.run(crawl, &())?;
        step.apply(&fade, trail, &0.9f32)
    })?;

    let mut picture = format!("P5 {SIDE} {SIDE} 255\n").into_bytes();
    picture.extend(
        world.board(trail)?.read_blocking(&gpu)?.iter().map(|scent| (scent.sqrt() * 50.0) as u8),
    );
    std::fs::write("slime.pgm", picture)?;
    println!("wrote slime.pgm");
    Ok(())
}
