//! Kernels that run many times in a step.

use teem::entities::Handle;
use teem::glam::Vec2;
use teem::gpu::Tuning;
use teem::spatial::{GridDesc, Plan};
use teem::world::World;

use crate::common::{new_gpu, same, wgsl};

teem::gpu_struct! {
    struct Cell { position: Vec2, next: Handle, value: u32 }
    struct Edge { a: Handle, b: Handle }
}

const CELLS: u32 = 1000;
/// Each mixes in the value of the next cell along a line, which it reaches in a way of its own.
const KERNELS: [&str; 3] = [
    "fn update(me: ptr<function, Cell>) { me.value = 3u * me.value + cells_get(me.next).value; }",
    "fn update(me: ptr<function, Cell>) {
        me.value *= 3u;
        for (var i = 0u; i < edges_count(); i++) {
            me.value += select(0u, edges_other(i).value, same_handle(edges_at(i).a, my_handle()));
        }
    }",
    "alias Sum = u32;
    fn begin(me: Cell) -> Sum { return 3u * me.value; }
    fn pair(sum: ptr<function, Sum>, me: Cell, other: Cell, link: Link) { *sum += select(0u, other.value, link.delta.x > 0.0); }
    fn finish(me: ptr<function, Cell>, sum: Sum) { me.value = sum; }",
];

#[test]
fn a_kernel_that_runs_again_costs_one_dispatch_and_sees_its_last_run() {
    let gpu = new_gpu().tuned(Tuning::HARDWARE);
    for (text, plan) in
        KERNELS.into_iter().zip([Plan::Auto; 3]).chain([(KERNELS[2], Plan::EntityList)])
    {
        let mut world = World::new(&gpu, 0);
        let cells = world.pool(Default::default()).unwrap();
        let edges = world.links::<Edge>(cells, cells).unwrap();
        let handles = teem::entities::Spawned::first(0, 0, CELLS);
        let cell = |i| Cell {
            position: Vec2::X * -0.75 * (CELLS - i) as f32,
            next: handles.get(i + 1),
            value: i,
        };
        world.spawn_batch(cells, &Vec::from_iter((0..CELLS).map(cell))).unwrap();
        let edge = |i| Edge { a: handles.get(i - 1), b: handles.get(i) };
        world.spawn_batch(edges, &Vec::from_iter((1..CELLS).map(edge))).unwrap();
        let near = world.grid(cells, "position", GridDesc { plan, ..Default::default() }).unwrap();
        let kernel = world.kernel(cells, wgsl(text)).pool("cells", cells).links("edges", edges);
        let kernel = if text == KERNELS[2] { kernel.interact("near", near) } else { kernel }
            .build()
            .unwrap();

        let mut values = Vec::from_iter(0..CELLS);
        for runs in [4, 5] {
            let step = |step: &mut teem::world::Step| {
                step.build(near).and(step.run(kernel, &()))?;
                let before = gpu.usage().work;
                (1..runs).try_for_each(|_| step.run(kernel, &()))?;
                let work = gpu.usage().work.since(before);
                assert_eq!((work.dispatches, work.passes), (runs - 1, 0), "{text} {plan}");
                Ok(())
            };
            world
                .step(&mut gpu.device().create_command_encoder(&Default::default()), step)
                .unwrap();
            world.run_blocking(1, step).unwrap();
            for _ in 0..runs {
                let next = |i: usize| values.get(i + 1).copied().unwrap_or(0);
                values = (0..values.len())
                    .map(|i| values[i].wrapping_mul(3).wrapping_add(next(i)))
                    .collect();
            }
            let found =
                Vec::from_iter(world.read_blocking(cells).unwrap().iter().map(|it| it.value.value));
            same((text, plan), &found, &values);
        }
    }
}

#[test]
fn a_run_that_fails_leaves_the_pool_whole() {
    let gpu = crate::common::gpu();
    let mut world = World::new(gpu, 0);
    let pool = world.pool(Default::default()).unwrap();
    world.spawn_batch(pool, &[1u32, 2, 3]).unwrap();
    let text = "var<uniform> unbound: u32; fn update(me: ptr<function, u32>) { *me = all_at(0u) + unbound; }";
    let kernel = world.kernel(pool, wgsl(text)).pool("all", pool).build().unwrap();
    gpu.run_blocking(|recorder| {
        assert!(world.step(recorder.encoder(), |step| step.run(kernel, &())).is_err());
        Ok(())
    })
    .unwrap();
    assert_eq!(
        Vec::from_iter(world.read_blocking(pool).unwrap().iter().map(|it| it.value)),
        [1, 2, 3]
    );
}
