use teem::entities::{Event, PoolDesc};
use teem::gpu::{Bindings, Buffer};
use teem::world::{EntityKernel, Events, World};

use crate::common::{gpu, same, wgsl};
use crate::pools::frame;

teem::gpu_struct! { struct Call { number: u32, turn: u32 } }

/// Each of `count` entities calls its number modulo `params` times a step, and counts in `calls`.
fn callers(count: u32, capacity: u32) -> (World, EntityKernel<u32>, Events<Call>, Buffer<u32>) {
    let mut world = World::new(gpu(), 0);
    let (pool, events) =
        (world.pool::<u32>(PoolDesc::default()).unwrap(), world.events(capacity).unwrap());
    let source = "var<storage, read_write> total: atomic<u32>;
        fn update(me: ptr<function, u32>) {
            for (var turn = 0u; turn < *me % params; turn++) { calls_emit(Call(*me, turn)); atomicAdd(&total, 1u); }
        }";
    let total = Buffer::new(gpu(), "totals", 1).unwrap();
    let kernel = world
        .kernel(pool, wgsl(source))
        .params()
        .events("calls", events)
        .bind(&Bindings::new().buffer("total", &total));
    let kernel = kernel.build().unwrap();
    world.spawn_batch(pool, &(0..count).collect::<Vec<_>>()).unwrap();
    (world, kernel, events, total)
}

fn plain(events: Vec<Event<Call>>) -> Vec<(u64, u32, Call)> {
    events.iter().map(|event| (event.step, event.source.id, event.value)).collect()
}

fn expected(
    steps: std::ops::RangeInclusive<u64>,
    count: u32,
    modulus: u32,
) -> Vec<(u64, u32, Call)> {
    let calls = move |step| {
        (0..count).flat_map(move |number| {
            (0..number % modulus).map(move |turn| (step, number, Call { number, turn }))
        })
    };
    steps.flat_map(calls).collect()
}

#[test]
fn a_batch_run_delivers_every_event_in_order_from_any_capacity() {
    for capacity in [0, 100, 50_000] {
        let (mut world, kernel, events, total) = callers(9000, capacity);
        world
            .run_blocking(40, |step| step.run(kernel, &if step.number() > 35 { 4 } else { 2 }))
            .unwrap();
        let expected = [expected(1..=35, 9000, 2), expected(36..=40, 9000, 4)].concat();
        same(capacity, &plain(world.drain(events).unwrap()), &expected);
        // The steps that were run again left no trace in the caller's own buffer.
        assert_eq!(total.read_blocking(gpu()).unwrap(), [expected.len() as u32]);
    }
}

#[test]
fn a_host_that_does_not_drain_for_1000_steps_loses_nothing() {
    let (mut world, kernel, events, _) = callers(10, 16);
    (0..1000).for_each(|_| frame(&mut world, |step| step.run(kernel, &3)).unwrap());
    same("events", &plain(world.drain(events).unwrap()), &expected(1..=1000, 10, 3));
    assert!(world.drain(events).unwrap().is_empty());
}

#[test]
fn events_past_the_headroom_of_a_game_loop_are_reported_and_the_rest_arrive() {
    let (mut world, kernel, events, _) = callers(100, 16);
    world.set_headroom(0);
    frame(&mut world, |step| step.run(kernel, &100)).unwrap();
    let message = world.drain(events).unwrap_err().to_string();
    assert!(message.contains("room for 4950") && message.contains("set_headroom"), "{message}");
    let lost: usize = message.split(' ').next().unwrap().parse().unwrap();

    frame(&mut world, |step| step.run(kernel, &100)).unwrap();
    world.run_blocking(0, |_| Ok(())).unwrap();
    let arrived = plain(world.drain(events).unwrap());
    same("after growing", &arrived[4950 - lost..], &expected(2..=2, 100, 100));
}

#[test]
fn a_copy_follows_recent_use_and_a_burst_arrives_later_in_order() {
    // The second has to grow its ring, which has wrapped round, while the burst waits in it.
    for (capacity, headroom) in [(100_000, 131_072), (0, 16_000)] {
        let (mut world, kernel, events, _) = callers(300, capacity);
        world.set_headroom(headroom);
        let gpu = world.gpu().clone();
        (0..130).for_each(|_| frame(&mut world, |step| step.run(kernel, &2)).unwrap());
        frame(&mut world, |step| step.run(kernel, &100)).unwrap();
        let mut arrived = plain(world.drain(events).unwrap());
        same("before the burst", &arrived, &expected(1..=130, 300, 2));

        world.set_headroom(131_072);
        gpu.run_blocking(|recorder| {
            world.advance(recorder.encoder(), 2, |step| step.run(kernel, &3))
        })
        .unwrap();
        arrived = plain(world.drain(events).unwrap());
        same(
            capacity,
            &arrived,
            &[expected(131..=131, 300, 100), expected(132..=133, 300, 3)].concat(),
        );
    }
}
