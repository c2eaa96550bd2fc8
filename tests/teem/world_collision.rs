use std::collections::BTreeSet;

use teem::entities::PoolDesc;
use teem::glam::{Vec3, vec3};
use teem::sims::hit::{Hit, HitParams, Range, Target};
use teem::sims::{Model, Simulation};
use teem::spatial::{ColliderDesc, GridDesc};
use teem::world::{ContactEvent, PoolColliders, World};

use crate::common::{fails, gpu, random_point, same, wgsl};

teem::gpu_struct! {
    #[derive(Default)]
    struct Ball { position: Vec3, velocity: Vec3, radius: f32, others: u32, push: Vec3 }
}

const COLLIDER: &str =
    "fn collider(me: Ball) -> Collider { return sphere(me.position, me.radius); }";
const ROLL: &str = "fn update(me: ptr<function, Ball>) {
    me.others = 0u;
    me.push = vec3(0.0);
    for (var i = 0u; i < touch_count(); i++) {
        me.others += 1u + touch_at(i).other.id;
        me.push -= touch_at(i).normal * touch_at(i).depth;
    }
    me.position += me.velocity;
}";

/// On a lattice of 64ths, so that touching is exact.
fn balls(seed: u64, count: usize) -> Vec<Ball> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut lattice = |extent| (random_point(&mut random, extent) * 64.0).round() / 64.0;
    (0..count)
        .map(|_| Ball {
            position: lattice(6.0),
            velocity: lattice(0.2),
            radius: lattice(0.8).x.abs(),
            ..Default::default()
        })
        .collect()
}

fn touches(a: &Ball, b: &Ball) -> bool {
    a.position.distance_squared(b.position) < (a.radius + b.radius).powi(2)
}

#[test]
fn kernels_and_the_host_learn_of_contacts_as_they_begin_and_end() {
    let (mut world, mut model) = (World::new(gpu(), 0), balls(1, 400));
    let pool = world.pool::<Ball>(PoolDesc::default()).unwrap();
    let handles = world.spawn_batch(pool, &model).unwrap();
    let near = world.grid(pool, "position", GridDesc::default()).unwrap();
    let colliders: PoolColliders =
        world.colliders(pool, wgsl(COLLIDER), ColliderDesc::default()).unwrap();
    let contacts = world.contacts(colliders, 1).unwrap();
    let events = world.contact_events(contacts, 1, true).unwrap();
    let roll = world.kernel(pool, wgsl(ROLL)).contacts("touch", contacts).build().unwrap();

    let (mut absent, mut before) = (BTreeSet::new(), BTreeSet::new());
    for step in 1..=12 {
        let (dead, hidden) = (step * 7, step * 7 + 100);
        world
            .despawn(pool, handles.get(dead as u32))
            .and(world.set_enabled(pool, handles.get(hidden as u32), false))
            .unwrap();
        absent.extend([dead, hidden]);
        // The grid shuffles the pool at each step.
        world
            .run_blocking(1, |step| {
                step.build(near)
                    .and(step.build_colliders(colliders, &()))
                    .and(step.collide(contacts))
                    .and(step.run(roll, &()))
            })
            .unwrap();

        let present = || (0..400).filter(|id| !absent.contains(id));
        let now: BTreeSet<_> = present()
            .flat_map(|a| present().map(move |b| (a, b)))
            .filter(|&(a, b)| a < b && touches(&model[a], &model[b]))
            .collect();
        let phase = |pair| {
            [0, ContactEvent::BEGAN, ContactEvent::ENDED, ContactEvent::ONGOING]
                [usize::from(now.contains(pair)) + 2 * usize::from(before.contains(pair))]
        };
        let mut found: Vec<_> = world
            .drain(events)
            .unwrap()
            .iter()
            .map(|event| {
                ((event.source.id as usize, event.value.other.id as usize), event.value.phase)
            })
            .collect();
        found.sort_unstable();
        same(
            step,
            &found,
            &now.union(&before).map(|pair| (*pair, phase(pair))).collect::<Vec<_>>(),
        );

        for ball in world.read_blocking(pool).unwrap().iter().filter(|ball| ball.enabled) {
            let me = ball.handle.id as usize;
            let others =
                || present().filter(|&other| other != me && touches(&model[me], &model[other]));
            let push = |other: usize| {
                let away = model[me].position - model[other].position;
                away.normalize() * (model[me].radius + model[other].radius - away.length())
            };
            assert_eq!(ball.value.others as usize, others().map(|other| other + 1).sum::<usize>());
            assert!(ball.value.push.abs_diff_eq(others().map(push).sum(), 1e-5));
        }
        model.iter_mut().for_each(|ball| ball.position += ball.velocity);
        before = now;
    }
    assert!(before.len() > 20);

    let late_grid = world.run_blocking(1, |step| {
        step.build_colliders(colliders, &())
            .and(step.collide(contacts))
            .and(step.build(near))
            .and(step.run(roll, &()))
    });
    fails(late_grid, &["`touch`", "after any grid"]);
}

#[test]
fn both_pools_of_two_sets_see_their_contacts_and_can_cast_rays() {
    let (mut world, models) = (World::new(gpu(), 0), [balls(2, 200), balls(3, 300)]);
    let pools = [0, 1].map(|_| world.pool::<Ball>(PoolDesc::default()).unwrap());
    let sets: [PoolColliders; 2] =
        pools.map(|pool| world.colliders(pool, wgsl(COLLIDER), ColliderDesc::default()).unwrap());
    let contacts = world.contacts_between(sets[0], sets[1], 64).unwrap();
    let rolls = pools
        .map(|pool| world.kernel(pool, wgsl(ROLL)).contacts("touch", contacts).build().unwrap());
    pools
        .iter()
        .zip(&models)
        .for_each(|(&pool, balls)| _ = world.spawn_batch(pool, balls).unwrap());

    let eyes = world.pool::<teem::entities::Handle>(PoolDesc::default()).unwrap();
    world.spawn(eyes, Default::default()).unwrap();
    let far = world
        .spawn(
            pools[1],
            Ball { position: vec3(50.0, 20.0, 0.0), radius: 1.0, ..Default::default() },
        )
        .unwrap();
    let look = "fn update(me: ptr<function, Handle>) { *me = balls_handle(balls_raycast(vec3(0.0, 20.0, 0.0), vec3(1.0, 0.0, 0.0), 99.0, ~0u).index); }";
    let look = world.kernel(eyes, wgsl(look)).colliders("balls", sets[1]).build().unwrap();
    world
        .run_blocking(1, |step| {
            sets.iter().try_for_each(|&set| step.build_colliders(set, &()))?;
            step.collide(contacts)
                .and(step.run(rolls[0], &()))
                .and(step.run(rolls[1], &()))
                .and(step.run(look, &()))
        })
        .unwrap();

    assert_eq!(world.read_blocking(eyes).unwrap()[0].value, far);
    for side in [0, 1] {
        let others = |me: &Ball| {
            (1..)
                .zip(&models[1 - side])
                .filter(|(_, other)| touches(me, other))
                .map(|(number, _)| number)
                .sum()
        };
        let found: Vec<u32> = world
            .read_blocking(pools[side])
            .unwrap()
            .iter()
            .map(|ball| ball.value.others)
            .collect();
        same(
            side,
            &found[..models[side].len()],
            &models[side].iter().map(others).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn hit_matches_its_cpu_reference() {
    (Model::named("hit").unwrap().verify)(gpu()).unwrap();
}

#[test]
fn the_player_destroys_what_it_overlaps_where_it_arrives() {
    let params = HitParams { offset: vec3(0.0, 1.0, 0.0), ..Default::default() };
    let targets = [
        vec3(4.0, 1.0, 0.0),
        vec3(0.5, 4.0, 0.0),
        vec3(0.5, -1.5, 0.0),
        vec3(34.9, 1.0, 0.0),
        vec3(35.0, 1.0, 0.0),
    ]
    .map(|position| Target { position, radius: 0.5 });
    let (mut ours, mut theirs) = (
        Hit::with_targets(gpu(), params.clone(), &targets).unwrap(),
        Range::with_targets(params.clone(), &targets),
    );
    ours.pilot.steer(&params, 0, Vec3::X);
    theirs.pilot.steer(&params, 0, Vec3::X);
    for simulation in [&mut ours as &mut dyn Simulation, &mut theirs] {
        simulation.run_blocking(100).unwrap();
        let hits: Vec<_> = simulation
            .drain()
            .unwrap()
            .iter()
            .map(|hit| (hit.step, hit.id, hit.position))
            .collect();
        assert_eq!(
            hits,
            [
                (1, 2, targets[2].position),
                (3, 0, targets[0].position),
                (64, 3, targets[3].position)
            ]
        );
        assert_eq!(simulation.state_blocking().unwrap().count(), 2);
    }
}
