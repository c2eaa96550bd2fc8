use std::collections::HashMap;

use teem::entities::{Entity, Handle, Overflow, PoolDesc, Random};
use teem::gpu::Gpu;
use teem::parallel::{Histogram, Reduce};
use teem::world::{Pool, Step, World};

use crate::common::{fails, gpu, new_gpu, same, wgsl};

teem::gpu_struct! {
    #[derive(Default)]
    struct Mote { age: u32, name: u32 }
}

fn motes(gpu: &Gpu, capacity: u32, overflow: Overflow) -> (World, Pool<Mote>) {
    let mut world = World::new(gpu, 9);
    let pool = world.pool(PoolDesc { capacity, overflow }).unwrap();
    (world, pool)
}

/// One step as a game would record it.
pub fn frame<R>(
    world: &mut World,
    work: impl FnOnce(&mut Step) -> teem::Result<R>,
) -> teem::Result<R> {
    world.gpu().clone().run_blocking(|recorder| Ok(world.step(recorder.encoder(), work))).unwrap()
}

const LIFE: &str = "fn update(me: ptr<function, Mote>) {
    me.age++;
    for (var child = 0u; child < 2u; child++) {
        if random(child) < params.x { spawn(Mote(0u, random_bits(7u + child))); }
    }
    if random(2u) < params.y { despawn(); }
}";

/// `LIFE` on the host. It cannot know the ids of children, so it keeps extensions by key.
fn live_one_step(
    model: &mut Vec<Entity<Mote>>,
    extensions: &mut HashMap<u32, u32>,
    step: u64,
    [birth, death]: [f32; 2],
) {
    for mut entity in std::mem::take(model) {
        let key = entity.handle.key;
        let random = Random::of_kernel(9, step, "test.wgsl", 0)
            .extended(extensions.get(&key).copied().unwrap_or(0));
        let children = (0..2).filter(|&child| entity.enabled && random.float(key, child) < birth);
        let child = |turn| (random.child_key(key, 0, turn), random.child_extension(key, 0, turn));
        extensions.extend((0..children.clone().count() as u32).map(child));
        model.extend((0..).zip(children).map(|(turn, child)| Entity {
            handle: Handle { id: u32::MAX, key: random.child_key(key, 0, turn) },
            enabled: true,
            value: Mote { age: 0, name: random.bits(key, 7 + child).x },
        }));
        entity.value.age += u32::from(entity.enabled);
        model.extend((!entity.enabled || random.float(key, 2) >= death).then_some(entity));
    }
}

fn change_at_random(
    random: &mut fastrand::Rng,
    world: &mut World,
    pool: Pool<Mote>,
    model: &mut Vec<Entity<Mote>>,
    handle: Handle,
) -> teem::Result<()> {
    let value = Mote { age: random.u32(..9), name: random.u32(..) };
    let entity = |handle| Entity { handle, enabled: true, value };
    let known = model.iter_mut().filter(|entity| entity.handle == handle);
    match random.u8(..8) {
        0 => model
            .extend(world.spawn_batch(pool, &vec![value; random.usize(..300)])?.iter().map(entity)),
        1 => model.extend(world.spawn_copies(pool, value, random.u32(..40))?.iter().map(entity)),
        2 | 3 => {
            world.despawn(pool, handle).map(|()| model.retain(|entity| entity.handle != handle))?
        }
        4 => world
            .set(pool, handle, value)
            .map(|()| known.for_each(|entity| entity.value = value))?,
        5 => world
            .set_field(pool, handle, "name", value.name)
            .map(|()| known.for_each(|entity| entity.value.name = value.name))?,
        _ => world
            .set_enabled(pool, handle, value.age < 4)
            .map(|()| known.for_each(|entity| entity.enabled = value.age < 4))?,
    }
    Ok(())
}

#[test]
fn random_sequences_match_a_simple_model() {
    for seed in 0..4 {
        let (mut random, (mut world, pool)) =
            (fastrand::Rng::with_seed(seed), motes(gpu(), 4, Overflow::Grow));
        let life = world.kernel(pool, wgsl(LIFE)).params::<teem::glam::Vec2>().build().unwrap();
        let (mut model, mut handles, mut extensions) =
            (Vec::new(), vec![Handle::NONE], HashMap::new());
        for round in 0..60 {
            for _ in 0..random.usize(..12) {
                // Many of these handles are stale, and some are of entities that are still queued.
                let handle = handles
                    [handles.len() - 1 - random.usize(..handles.len()) / random.usize(1..99)];
                change_at_random(&mut random, &mut world, pool, &mut model, handle).unwrap();
                handles.extend(model.last().map(|entity| entity.handle));
            }
            let chances = [0.3 * random.f32(), if round == 40 { 1.0 } else { 0.6 * random.f32() }];
            for _ in 0..random.usize(..3) {
                world.run_blocking(1, |step| step.run(life, &chances.into())).unwrap();
                live_one_step(&mut model, &mut extensions, world.steps(), chances);
            }

            let entities = world.read_blocking(pool).unwrap();
            assert!(entities.windows(2).all(|pair| pair[0].handle.id < pair[1].handle.id));
            assert_eq!(world.status(pool).unwrap().count as usize, model.len());
            let without_ids = |entities: &[Entity<Mote>]| {
                let mut all: Vec<_> = entities
                    .iter()
                    .map(|it| (it.handle.key, it.value.age, it.value.name, it.enabled))
                    .collect();
                all.sort_unstable();
                all
            };
            same((seed, round), &without_ids(&entities), &without_ids(&model));
            let is_there = |handle: Handle| {
                entities.binary_search_by_key(&handle, |entity| entity.handle).is_ok()
            };
            assert!(
                model.iter().all(|entity| entity.handle.id == u32::MAX || is_there(entity.handle))
            );
            handles.extend(entities.iter().step_by(20).map(|entity| entity.handle));
            model = entities;
        }
    }
}

fn grow(capacity: u32, overflow: Overflow, batches: &[u64]) -> (Vec<Entity<Mote>>, u32) {
    let (mut world, pool) = motes(gpu(), capacity, overflow);
    let life = world.kernel(pool, wgsl(LIFE)).params::<teem::glam::Vec2>().build().unwrap();
    world.spawn_copies(pool, Mote::default(), 10).unwrap();
    batches.iter().for_each(|&steps| {
        world.run_blocking(steps, |step| step.run(life, &[0.2, 0.15].into())).unwrap()
    });
    (world.read_blocking(pool).unwrap(), world.status(pool).unwrap().refused)
}

#[test]
fn a_batch_run_gives_the_same_result_from_any_capacity() {
    let (roomy, refused) = grow(200_000, Overflow::Grow, &[40]);
    assert!(roomy.len() > 20_000 && refused == 0, "{}", roomy.len());
    same("from 0", &grow(0, Overflow::Grow, &[40]).0, &roomy);
    same("from 100", &grow(100, Overflow::Grow, &[1, 1, 20, 18]).0, &roomy);
}

#[test]
fn a_fixed_pool_refuses_the_same_spawns_every_time_and_counts_them() {
    let (first, refused) = grow(500, Overflow::Refuse, &[40]);
    assert!((350..=500).contains(&first.len()) && refused > 500);
    assert!(
        grow(500, Overflow::Refuse, &[3; 13].into_iter().chain([1]).collect::<Vec<_>>())
            == (first, refused)
    );

    let (mut world, pool) = motes(gpu(), 4, Overflow::Refuse);
    let spawned = world.spawn_copies(pool, Mote::default(), 6).unwrap();
    assert_eq!(world.read_blocking(pool).unwrap().len(), 4);
    world.despawn(pool, spawned.get(1)).unwrap();
    let late = world.spawn(pool, Mote::default()).unwrap();
    let handles: Vec<_> =
        world.read_blocking(pool).unwrap().iter().map(|entity| entity.handle).collect();
    assert_eq!(handles, [spawned.get(0), spawned.get(2), spawned.get(3), late]);
    assert_eq!(world.status(pool).unwrap().refused, 2);
}

#[test]
fn births_past_the_headroom_of_a_game_loop_are_reported() {
    let (mut world, pool) = motes(gpu(), 16, Overflow::Grow);
    world.set_headroom(20);
    let burst = "fn update(me: ptr<function, Mote>) { for (var i = 0u; i < params; i++) { spawn(Mote()); } }";
    let burst = world.kernel(pool, wgsl(burst)).params::<u32>().build().unwrap();
    world.spawn(pool, Mote::default()).unwrap();
    frame(&mut world, |step| step.run(burst, &100)).unwrap();
    fails(world.check(), &["100 births", "room for 101", "set_headroom"]);
    frame(&mut world, |step| step.run(burst, &100)).unwrap();
    world.check().unwrap();
    assert_eq!(world.status(pool).unwrap().count, 101);
}

#[test]
fn one_early_death_changes_nobody_elses_random_numbers() {
    let run = |kill_one: bool| {
        let (mut world, pool) = motes(gpu(), 64, Overflow::Grow);
        let life = world.kernel(pool, wgsl(LIFE)).params::<teem::glam::Vec2>().build().unwrap();
        let spawned = world.spawn_copies(pool, Mote::default(), 200).unwrap();
        world.despawn(pool, if kill_one { spawned.get(3) } else { Handle::NONE }).unwrap();
        world.run_blocking(10, |step| step.run(life, &[0.1, 0.0].into())).unwrap();
        world
            .read_blocking(pool)
            .unwrap()
            .iter()
            .map(|entity| (entity.handle.key, entity.value))
            .collect::<Vec<_>>()
    };
    let (all, fewer) = (run(false), run(true));
    assert!(
        fewer.len() < all.len()
            && fewer.len() > 900
            && fewer.iter().all(|entity| all.contains(entity))
    );
}

#[test]
fn a_dropped_encoder_loses_nothing() {
    let (mut world, pool) = motes(gpu(), 2, Overflow::Grow);
    let age = world
        .kernel(pool, wgsl("fn update(me: ptr<function, Mote>) { me.age += step_number(); }"))
        .build()
        .unwrap();
    let first = world.spawn(pool, Mote { age: 100, name: 1 }).unwrap();
    frame(&mut world, |step| step.run(age, &())).unwrap();

    world.spawn_copies(pool, Mote::default(), 500).unwrap();
    world.set_field(pool, first, "name", 2u32).unwrap();
    let mut encoder = gpu().device().create_command_encoder(&Default::default());
    world.step(&mut encoder, |step| step.run(age, &())).unwrap();
    let never = world.step(&mut encoder, |step| step.read(pool, first)).unwrap();
    drop(encoder);
    fails(never.wait_blocking(), &["dropped"]);

    let read = frame(&mut world, |step| step.run(age, &()).and(step.read(pool, first))).unwrap();
    assert_eq!(read.wait_blocking().unwrap().unwrap().value, Mote { age: 103, name: 2 });
    assert_eq!((world.steps(), world.read_blocking(pool).unwrap().len()), (2, 501));
}

#[test]
fn the_host_drives_one_entity_and_reads_it_without_a_stall() {
    let (mut world, pool) = motes(gpu(), 1024, Overflow::Grow);
    let copy = world
        .kernel(pool, wgsl("fn update(me: ptr<function, Mote>) { me.age += me.name; }"))
        .build()
        .unwrap();
    let driven = world.spawn_copies(pool, Mote::default(), 1000).unwrap().get(700);
    let mut encoder = gpu().device().create_command_encoder(&Default::default());
    let mut reads = [1u32, 2, 4].map(|name| {
        world.set_field(pool, driven, "name", name).unwrap();
        world.step(&mut encoder, |step| step.run(copy, &()).and(step.read(pool, driven))).unwrap()
    });
    assert!(reads[0].try_take().unwrap().is_none());
    gpu().queue().submit([encoder.finish()]);
    assert_eq!(reads.map(|read| read.wait_blocking().unwrap().unwrap().value.age), [1, 3, 7]);

    world.despawn(pool, driven).unwrap();
    assert_eq!(
        frame(&mut world, |step| step.read(pool, driven)).unwrap().wait_blocking().unwrap(),
        None
    );
    fails(world.set_field(pool, driven, "name", 1.0f32), &["name: f32", "age: u32, name: u32"]);
}

#[test]
fn despawning_everybody_spares_what_comes_after() {
    let (mut world, pool) = motes(gpu(), 0, Overflow::Grow);
    world.spawn_copies(pool, Mote::default(), 10_000).unwrap();
    world.despawn_ids(pool, 0..u32::MAX).unwrap();
    let last = world.spawn(pool, Mote::default()).unwrap();
    assert_eq!(
        world.read_blocking(pool).unwrap(),
        [Entity { handle: last, enabled: true, value: Mote::default() }]
    );
}

#[test]
fn the_host_can_change_more_entities_than_one_binding_holds_changes_for() {
    let limits =
        teem::wgpu::Limits { max_storage_buffer_binding_size: 1 << 16, ..Default::default() };
    let (mut world, pool) =
        motes(&Gpu::with_limits_blocking(limits).unwrap(), 4000, Overflow::Grow);
    let spawned = world.spawn_copies(pool, Mote::default(), 4000).unwrap();
    for age in [7, 8] {
        spawned.iter().for_each(|it| world.set(pool, it, Mote { age, name: it.id }).unwrap());
    }
    spawned.iter().filter(|it| it.id % 3 > 0).for_each(|it| world.despawn(pool, it).unwrap());
    let left: Vec<_> = world.read_blocking(pool).unwrap().iter().map(|it| it.value).collect();
    same("", &left, &(0..4000).step_by(3).map(|name| Mote { age: 8, name }).collect::<Vec<_>>());
}

#[test]
fn two_worlds_on_one_device_each_match_their_solo_run() {
    let start = |count| {
        let (mut world, pool) = motes(gpu(), 50_000, Overflow::Grow);
        let life = world.kernel(pool, wgsl(LIFE)).params::<teem::glam::Vec2>().build().unwrap();
        world.spawn_copies(pool, Mote::default(), count).unwrap();
        (world, pool, life)
    };
    let mut worlds = [start(300), start(77)];
    let mut encoder = gpu().device().create_command_encoder(&Default::default());
    for turn in 0..20 {
        let (world, _, life) = &mut worlds[turn % 2];
        world.step(&mut encoder, |step| step.run(*life, &[0.2, 0.2].into())).unwrap();
    }
    gpu().queue().submit([encoder.finish()]);
    fails(worlds[0].0.spawn(worlds[1].1, Mote::default()), &["another world"]);
    for ((world, pool, _), count) in worlds.iter_mut().zip([300, 77]) {
        let (mut solo, solo_pool, life) = start(count);
        solo.run_blocking(10, |step| step.run(life, &[0.2, 0.2].into())).unwrap();
        same(count, &world.read_blocking(*pool).unwrap(), &solo.read_blocking(solo_pool).unwrap());
    }
}

#[test]
fn a_pool_can_be_reduced() {
    let (mut world, pool) = motes(gpu(), 100_000, Overflow::Grow);
    let cull = world
        .kernel(
            pool,
            wgsl("fn update(me: ptr<function, Mote>) { if me.age % 2u == 1u { despawn(); } }"),
        )
        .build()
        .unwrap();
    world
        .spawn_batch(pool, &(0..10_000).map(|age| Mote { age, name: 0 }).collect::<Vec<_>>())
        .unwrap();
    let (mut reduce, histogram) =
        (Reduce::<u32>::new(gpu()).unwrap(), Histogram::<u32>::new(gpu(), 2).unwrap());
    world
        .run_blocking(2, |step| {
            let ages = step.column(pool, "age")?;
            reduce.record(step.recorder(), &ages).and(histogram.record(
                step.recorder(),
                &ages,
                0.0..2000.0,
            ))?;
            step.run(cull, &())
        })
        .unwrap();
    let summary = reduce.summary().read_blocking(gpu()).unwrap()[0];
    assert_eq!(
        (summary.count, summary.min, summary.max, summary.total()),
        (5000, 0, 9998, 4999 * 5000)
    );
    assert_eq!(histogram.counts().read_blocking(gpu()).unwrap(), [500, 4500]);
}

#[test]
fn endless_spawning_and_dying_keeps_memory_flat() {
    let gpu = new_gpu();
    let (mut world, pool) = motes(&gpu, 1024, Overflow::Grow);
    let expire = world
        .kernel(
            pool,
            wgsl("fn update(me: ptr<function, Mote>) { me.age++; if me.age == 3u { despawn(); } }"),
        )
        .build()
        .unwrap();
    let mut frames = |count| {
        for _ in 0..count {
            world.spawn_batch(pool, &[Mote::default(); 100]).unwrap();
            frame(&mut world, |step| step.run(expire, &())).unwrap();
        }
        (gpu.usage().bytes, gpu.usage().allocations, world.status(pool).unwrap().count)
    };
    let early = frames(10);
    assert_eq!((frames(500), early.2), (early, 200));
}

#[test]
fn the_steps_before_one_that_fails_stand() {
    let (mut world, pool) = motes(gpu(), 8, Overflow::Grow);
    let age = crate::common::wgsl("fn update(me: ptr<function, Mote>) { me.age++; }");
    let age = world.kernel(pool, age).build().unwrap();
    world.spawn(pool, Mote { age: 0, name: 0 }).unwrap();
    let fifth_fails = |step: &mut Step| {
        step.run(age, &())?;
        if step.number() == 5 { Err(teem::Error::Input("no".into())) } else { Ok(()) }
    };
    fails(world.run_blocking(10, fifth_fails), &["no"]);
    assert_eq!((world.steps(), world.read_blocking(pool).unwrap()[0].value.age), (4, 4));
}

#[test]
#[ignore = "it takes a quarter of an hour on a software adapter"]
fn a_million_steps_with_births_and_deaths_leave_memory_flat() {
    let gpu = new_gpu();
    let (mut world, pool) = motes(&gpu, 0, Overflow::Grow);
    let heir =
        "fn update(me: ptr<function, Mote>) { if random(0u) < 0.3 { despawn(); spawn(Mote()); } }";
    let heir = world.kernel(pool, wgsl(heir)).build().unwrap();
    world.spawn_copies(pool, Mote::default(), 50).unwrap();
    let mut run = |steps| {
        world.run_blocking(steps, |step| step.run(heir, &())).unwrap();
        let resident_pages = std::fs::read_to_string("/proc/self/statm")
            .unwrap()
            .split(' ')
            .nth(1)
            .unwrap()
            .parse::<u64>()
            .unwrap();
        (
            (gpu.usage().bytes, gpu.usage().allocations, world.status(pool).unwrap().count),
            resident_pages,
        )
    };
    let (early, late) = (run(20_000), run(980_000));
    println!("after 20,000 steps {early:?}, and after a million {late:?}");
    // A leak of four bytes a step would be a thousand pages.
    assert!(late.0 == early.0 && late.0.2 == 50 && late.1 < early.1 + 1000);
}
