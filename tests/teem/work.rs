//! The commands that steps record for a hardware GPU.

use teem::glam::Vec2;
use teem::gpu::{Gpu, Tuning};
use teem::sims::{Model, Setup};
use teem::spatial::GridDesc;
use teem::workloads::step_work;
use teem::world::World;

use crate::common::{new_gpu, wgsl};

/// A device whose commands no other test adds to.
fn hardware() -> Gpu {
    new_gpu().tuned(Tuning::HARDWARE)
}

#[test]
fn a_step_is_a_few_dispatches_in_one_pass() {
    let gpu = hardware();
    for (name, most) in [("boids", 7), ("hit", 4), ("barrage", 15)] {
        for count in [100, 300_000] {
            let setup = Setup { count: Some(count), ..Default::default() };
            let work = step_work(Model::named(name).unwrap(), &gpu, setup).unwrap();
            assert!((1..=most).contains(&work.steady.dispatches), "{count} {name}: {work:?}");
            assert!(
                work.steady.passes == 1 && work.first.dispatches <= 3 * most,
                "{count} {name}: {work:?}"
            );
        }
    }
}

#[test]
fn a_run_splits_a_crowded_first_step_and_no_other() {
    teem::gpu_struct! { struct Point { position: Vec2, near: u32 } }
    let count = "alias Sum = u32;
        fn begin(me: Point) -> Sum { return 0u; }
        fn pair(sum: ptr<function, Sum>, me: Point, other: Point, link: Link) { *sum += 1u; }
        fn finish(me: ptr<function, Point>, sum: Sum) { me.near = sum; }";
    // The steps are recorded and never submitted, because the crowded one has 4e10 pairs.
    let dispatches = |spacing: f32| {
        let gpu = hardware();
        let mut world = World::new(&gpu, 0);
        let pool = world.pool(Default::default()).unwrap();
        let point = |i| Point {
            position: Vec2::new((i % 500) as f32, (i / 500) as f32) * spacing,
            near: 0,
        };
        world.spawn_batch(pool, &(0..200_000).map(point).collect::<Vec<_>>()).unwrap();
        let near = world.grid(pool, "position", GridDesc::default()).unwrap();
        let count = world.kernel(pool, wgsl(count)).interact("near", near).build().unwrap();
        let mut search = 0;
        let stopped = world.run_blocking(1, |step| {
            step.build(near)?;
            let before = gpu.usage().work;
            step.run(count, &())?;
            search = gpu.usage().work.since(before).dispatches;
            Err(teem::Error::Input("counted".into()))
        });
        assert!(stopped.is_err() && world.steps() == 0);
        search
    };
    assert_eq!([dispatches(0.5), dispatches(0.0)], [1, 10]);
}

#[test]
fn a_long_run_of_passes_goes_in_several_submits() {
    let gpu = hardware();
    let mut world = World::new(&gpu, 0);
    let pool = world.pool(Default::default()).unwrap();
    let age = world
        .kernel(pool, wgsl("fn update(me: ptr<function, u32>) { *me += 1u; }"))
        .build()
        .unwrap();
    let first = world.spawn(pool, 0u32).unwrap();
    // Each read ends a pass.
    world
        .run_blocking(1, |step| {
            (0..2500).try_for_each(|_| step.run(age, &()).and(step.read(pool, first)).map(drop))
        })
        .unwrap();
    let work = gpu.usage().work;
    assert!(work.passes >= 2500 && work.submits * 256 >= work.passes, "{work:?}");
    assert_eq!(world.read_blocking(pool).unwrap()[0].value, 2500);
}

#[test]
fn a_step_of_the_fluid_is_at_most_45_dispatches_in_one_pass() {
    let setup = Setup { count: Some(20_000), ..Default::default() };
    let work = step_work(Model::named("fluid").unwrap(), &hardware(), setup).unwrap().steady;
    assert!((24..=45).contains(&work.dispatches) && work.passes == 1, "{work:?}");
}
