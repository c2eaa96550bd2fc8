//! The host's rays and spheres, against brute force.

use teem::glam::{Quat, Vec2, Vec3, vec2, vec3};
use teem::spatial::{Body, ColliderDesc, Obstacle, Pose};
use teem::world::World;

use crate::common::{eventually, fails, gpu, random_point, tunings, wgsl};

teem::gpu_struct! {
    struct Rock { position: Vec3, radius: f32, layers: u32 }
    struct Disc { position: Vec2 }
}

#[test]
fn rays_and_spheres_find_what_brute_force_does_without_a_wait() {
    let mut random = fastrand::Rng::with_seed(7);
    let rock = |index: u32| Rock {
        position: random_point(&mut random, 20.0),
        radius: random.f32(),
        layers: 1u32 << (index % 2),
    };
    let rocks = Vec::from_iter((0..3000).map(rock));
    for gpu in tunings() {
        let mut world = World::new(&gpu, 0);
        let pool = world.pool(Default::default()).unwrap();
        let handles = world.spawn_batch(pool, &rocks).unwrap();
        world.set_enabled(pool, handles.get(0), false).unwrap();
        let shape = "fn collider(me: Rock) -> Collider { var it = sphere(me.position, me.radius); it.layers = me.layers; return it; }";
        let colliders = world.colliders(pool, wgsl(shape), ColliderDesc::default()).unwrap();
        world.run_blocking(1, |step| step.build_colliders(colliders, &())).unwrap();

        // All are asked in one encoder, and the first is where the disabled rock is.
        let places = Vec::from_iter(rocks.iter().take(12).map(|rock| rock.position));
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let ask = |&place: &Vec3| {
            let answers = world.edit(&mut encoder, |step| {
                let ray = step.raycast(colliders, 3.0 * place, -place, 1e3, 1)?;
                let few = step.overlaps(colliders, place, 5.0, 1, 2)?;
                Ok((ray, few, step.overlaps(colliders, place, 5.0, 1, u32::MAX)?))
            });
            answers.unwrap()
        };
        let mut answers = Vec::from_iter(places.iter().map(ask));
        assert!(answers[0].0.try_take().unwrap().is_none());
        gpu.queue().submit([encoder.finish()]);

        for (place, (mut ray, few, all)) in places.into_iter().zip(answers) {
            let candidates =
                || handles.iter().zip(&rocks).skip(1).filter(|(_, rock)| rock.layers == 1);
            let entry = |rock: &Rock| {
                let to_center = (rock.position - 3.0 * place).as_dvec3();
                let along = to_center.dot(-place.as_dvec3().normalize());
                along
                    - (f64::from(rock.radius).powi(2) - to_center.length_squared() + along * along)
                        .sqrt()
            };
            let entries =
                candidates().map(|(handle, rock)| (handle, entry(rock))).filter(|it| it.1 >= 0.0);
            let first = entries.min_by(|a, b| a.1.total_cmp(&b.1));
            let hit = eventually("the ray", || {
                gpu.device().poll(teem::wgpu::PollType::Poll).ok().and(ray.try_take().unwrap())
            });
            assert_eq!(hit.map(|hit| hit.what), first.map(|it| it.0));
            for (hit, (handle, distance)) in hit.into_iter().zip(first) {
                let rock = rocks[handle.id as usize];
                assert!((f64::from(hit.distance) - distance).abs() < 1e-3);
                assert!(hit.point.abs_diff_eq(rock.position + rock.radius * hit.normal, 1e-3));
            }
            let near =
                candidates().filter(|(_, rock)| rock.position.distance(place) < 5.0 + rock.radius);
            let near = Vec::from_iter(near.map(|(handle, _)| handle));
            let (few, all) = (few.wait_blocking().unwrap(), all.wait_blocking().unwrap());
            assert_eq!(
                (&few.handles[..], few.total as usize, &all.handles),
                (&near[..2], near.len(), &near)
            );
        }
    }
}

#[test]
fn flat_colliders_and_scenery_answer_too_and_nonsense_is_refused() {
    let mut world = World::new(gpu(), 0);
    let (pool, level) = (world.pool(Default::default()).unwrap(), world.scenery());
    let disc = world.spawn(pool, Disc { position: vec2(5.0, 0.0) }).unwrap();
    let shape = wgsl("fn collider(me: Disc) -> Collider { return circle(me.position, 1.0); }");
    let discs =
        world.colliders(pool, shape, ColliderDesc { dimensions: 2, ..Default::default() }).unwrap();
    let wall =
        Body::new(&[Obstacle::Box { pose: Pose::default(), half_size: vec3(9.0, 1.0, 9.0) }])
            .unwrap();
    let turned =
        |x| Pose { position: Vec3::X * x, rotation: Quat::from_rotation_z(90f32.to_radians()) };
    [8.0, 12.0].into_iter().for_each(|x| _ = world.add_body(level, &wall, turned(x)).unwrap());
    let ask = |world: &mut World, builds: bool| {
        let mut encoder = gpu().device().create_command_encoder(&Default::default());
        let answers = world.step(&mut encoder, |step| {
            builds.then(|| step.build_colliders(discs, &())).transpose()?;
            fails(step.raycast(discs, Vec3::ZERO, Vec3::ZERO, 1.0, 1), &["direction"]);
            fails(step.overlaps(discs, Vec3::NAN, 1.0, 1, 1), &["finite"]);
            let on_scenery = step.raycast_scenery(level, Vec3::ZERO, Vec3::X, f32::INFINITY)?;
            let around = step.overlaps(discs, Vec3::Z * 50.0, 4.5, !0, 9)?;
            Ok((step.raycast(discs, Vec3::Z, Vec3::X, f32::INFINITY, !0)?, around, on_scenery))
        });
        // Waiting for an answer submits what has been deferred.
        gpu().defer(encoder);
        let (ray, around, on_scenery) = answers.unwrap();
        let on_scenery =
            on_scenery.wait_blocking().unwrap().map(|hit| (hit.what, (1e3 * hit.distance).round()));
        (
            ray.wait_blocking().unwrap().map(|hit| (hit.what, hit.point)),
            around.wait_blocking().unwrap().handles,
            on_scenery,
        )
    };
    assert_eq!(ask(&mut world, false), (None, vec![], Some(((0, 0), 7e3))));
    world.remove_body(level, 0).unwrap();
    assert_eq!(
        ask(&mut world, true),
        (Some((disc, Vec3::X * 4.0)), vec![disc], Some(((1, 0), 11e3)))
    );
}
