//! What the examples `cloth` and `horde` promise.

use teem::entities::Handle;
use teem::glam::{Vec2, Vec3, vec2, vec3};
use teem::gpu::Tuning;
use teem::sims::Show;
use teem::spatial::{Body, GridDesc, Obstacle, Pose};
use teem::world::World;

use crate::common::{gpu, new_gpu};

#[path = "../../examples/cloth/main.rs"]
#[expect(dead_code, reason = "its `main`")]
mod cloth;
#[path = "../../examples/horde/main.rs"]
#[expect(dead_code, reason = "its `main`")]
mod horde;

#[test]
fn a_frame_is_a_few_dispatches() {
    let gpu = new_gpu().tuned(Tuning::HARDWARE);
    let shows: [(Box<dyn Show>, _); 2] =
        [(Box::new(cloth::start(&gpu).unwrap()), 50), (Box::new(horde::start(&gpu).unwrap()), 20)];
    for (mut show, most) in shows {
        let mut frame =
            || gpu.run_blocking(|recorder| show.advance(recorder.encoder(), 1)).unwrap();
        (0..2).for_each(|_| frame());
        let before = gpu.usage().work;
        frame();
        let dispatches = gpu.usage().work.since(before).dispatches;
        assert!((5..=most).contains(&dispatches), "{dispatches}");
    }
}

#[test]
fn a_strip_of_the_cloth_hangs_within_a_twentieth_of_its_length() {
    teem::gpu_struct! {
        struct Point { position: Vec3, is_free: f32, velocity: Vec3 }
        struct Thread { a: Handle, b: Handle, length: f32 }
    }
    let mut world = World::new(gpu(), 0);
    let (points, scenery) = (world.pool(Default::default()).unwrap(), world.scenery());
    let threads = world.links(points, points).unwrap();
    // One line of threads, which has no diagonals to help it.
    let point = |row: u8| Point {
        position: Vec3::NEG_Y * f32::from(row) / 32.0,
        is_free: f32::from(row > 0),
        velocity: Vec3::ZERO,
    };
    let handles = world.spawn_batch(points, &Vec::from_iter((0..128).map(point))).unwrap();
    let thread = |row| Thread { a: handles.get(row - 1), b: handles.get(row), length: 1.0 / 32.0 };
    world.spawn_batch(threads, &Vec::from_iter((1..128).map(thread))).unwrap();
    let pull = world.kernel(points, teem::wgsl!("../../examples/cloth/pull.wgsl")).params::<f32>();
    let pull = pull.links("threads", threads).scenery("scenery", scenery).build().unwrap();
    for _ in 0..12 {
        world
            .run_blocking(5, |step| (0..32).try_for_each(|_| step.run(pull, &(1.0 / 1920.0))))
            .unwrap();
        let length = -world.read_blocking(points).unwrap()[127].value.position.y;
        assert!((1.0..1.05).contains(&(length * 32.0 / 127.0)), "{length}");
    }
}

#[test]
fn a_horde_goes_round_an_obstacle_and_hardly_overlaps_at_its_goal() {
    teem::gpu_struct! {
        struct Member { position: Vec2, velocity: Vec2 }
        struct Chase { goal: Vec2, speed: f32 }
    }
    let mut world = World::new(gpu(), 0);
    let (horde, scenery) = (world.pool(Default::default()).unwrap(), world.scenery());
    let member = |index: u32| Member {
        position: 1.4 * vec2((index / 40) as f32, (index % 40) as f32 - 19.7),
        velocity: Vec2::ZERO,
    };
    world.spawn_batch(horde, &Vec::from_iter((0..1600).map(member))).unwrap();
    let column = Obstacle::Capsule { ends: [vec3(75.0, 0.0, 0.0); 2], radius: 14.0 };
    world.add_body(scenery, &Body::new(&[column]).unwrap(), Pose::default()).unwrap();
    let near =
        world.grid(horde, "position", GridDesc { radius: 1.8, ..Default::default() }).unwrap();
    let chase = world.kernel(horde, teem::wgsl!("../../examples/horde/chase.wgsl")).params();
    let chase = chase.interact("near", near).scenery("scenery", scenery).build().unwrap();
    let relax = world.kernel(horde, teem::wgsl!("../../examples/horde/relax.wgsl"));
    let relax = relax.interact("near", near).scenery("scenery", scenery).build().unwrap();
    let goal = vec2(130.0, 0.0);
    let step = |step: &mut teem::world::Step| {
        step.build(near).and(step.run(chase, &Chase { goal, speed: 24.0 }))?;
        (0..4).try_for_each(|_| step.run(relax, &()))
    };
    world.run_blocking(1000, step).unwrap();

    let places =
        Vec::from_iter(world.read_blocking(horde).unwrap().iter().map(|it| it.value.position));
    let deepest = |me: &Vec2| {
        let others = places.iter().filter(|other| !std::ptr::eq(*other, me));
        others.map(|other| 1.0 - me.distance(*other)).fold(0.0, f32::max)
    };
    let overlap = places.iter().map(deepest).sum::<f32>() / 1600.0;
    assert!(overlap < 0.5 / 4.0, "{overlap}");
    // The crowd covers the goal, and trails back towards the column's far side at 89.
    assert!(places.iter().all(|it| it.x > 89.0) && places.iter().any(|it| it.distance(goal) < 1.0));
}
