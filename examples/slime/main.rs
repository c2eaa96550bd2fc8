//! Slime mould: agents that follow their own trails into a network. Edit `crawl.wgsl` while it runs.
//!
//!     cargo run --release --example slime [-- --steps N]

use teem::entities::PoolDesc;
use teem::glam::{UVec2, Vec2};
use teem::gpu::Source;
use teem::lattice::{Board, BoardDesc, Edges, Stencil};
use teem::render::Camera;
use teem::sims::WorldShow;
use teem::viewer::Viewer;
use teem::wgsl;
use teem::world::World;

const SIZE: UVec2 = UVec2::new(800, 450);

teem::gpu_struct! {
    struct Agent { position: Vec2, heading: f32 }
}

teem::parameters! {
    struct Trail {
        /// How much of it is left after a step.
        lasts: f32 = 0.9, 0.5..=1.0;
    }
}

fn main() -> teem::Result<()> {
    Viewer { steps: 300, ..Viewer::new("slime") }.launch_blocking(|gpu| {
        let mut world = World::new(gpu, 0);
        let trail = Board::<f32>::new(gpu, &BoardDesc { size: SIZE, edges: Edges::Torus })?;
        let fade = Stencil::new(gpu, &trail, wgsl!("fade.wgsl"))?;
        let trail = world.add_board(trail);

        let agents = world.pool::<Agent>(PoolDesc::default())?;
        world.spawn_copies(agents, Agent { position: Vec2::ZERO, heading: 0.0 }, 80_000)?;
        let crawl =
            Source::read(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/slime/crawl.wgsl"))?;
        let crawl = world.kernel(agents, crawl).board("trail", trail).build()?;

        Ok(WorldShow::new(
            world,
            Camera::facing(SIZE.as_vec2()),
            move |step, params: &Trail| {
                step.run(crawl, &())?;
                step.apply(&fade, trail, &params.lasts)
            },
            move |world, canvas| canvas.board(world.board(trail)?, &wgsl!("color.wgsl")),
        ))
    })
}
