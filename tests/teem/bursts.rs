//! Effects that kernels start, and the length of a step.

use teem::glam::{Vec3, vec3};
use teem::sims::particles::{Bursts, Effect, Emitter, ParticleSystem, Release};
use teem::world::{Checkpoint, World};

use crate::common::{fails, gpu, wgsl};

fn falling(count: u32, seconds: f32) -> Effect {
    let (release, life) = (Release::Burst(count), Some(seconds..=seconds));
    Effect {
        release,
        life,
        gravity: Vec3::NEG_Y * 8.0,
        size: [1.0, 0.0],
        inheritance: 0.5,
        ..Default::default()
    }
}

#[test]
fn a_kernels_burst_flies_gives_off_others_and_ends_at_any_step_length() {
    for rate in [32, 128] {
        let mut world = World::new(gpu(), 0);
        world.set_step_length(1.0 / rate as f32).unwrap();
        let shells = world.pool::<f32>(Default::default()).unwrap();
        let effects = [
            falling(1, 9.0),
            Effect { on_death: Some(Box::new(falling(7, 0.5))), ..falling(50, 1.0) },
        ];
        let bursts = Bursts::new(&mut world, &effects, Default::default()).unwrap();
        let source = "fn update(me: ptr<function, f32>) {
            boom_burst(1u, vec3(*me, 0.0, 0.0), vec3(0.0, 0.0, 2.0));
            boom_burst(2u, vec3(0.0), vec3(0.0));
            despawn();
        }";
        let explode = world.kernel(shells, wgsl(source)).bursts("boom", bursts).build().unwrap();
        world.spawn_batch(shells, &[3.0, 5.0]).unwrap();
        let mut sparks_after = |steps| {
            world
                .run_blocking(steps, |step| step.run(explode, &()).and(bursts.update(step)))
                .unwrap();
            Vec::from_iter(world.read_blocking(bursts.sparks).unwrap().iter().map(|it| it.value))
        };
        let is_at = |sparks: &[teem::sims::particles::Spark], each: usize, y, z| {
            let place = |index: usize| vec3([3.0, 5.0][index / each], y, z);
            sparks.len() == 2 * each
                && sparks
                    .iter()
                    .enumerate()
                    .all(|(index, it)| it.position.abs_diff_eq(place(index), 1e-4))
        };
        let sparks = sparks_after(2 + rate / 2);
        assert!(is_at(&sparks, 50, -1.0, 0.5) && sparks[0].size == 0.5, "{:?}", sparks[0]);
        // From (−4, 1) with half of (−8, 1), for a quarter of a second.
        let mut sparks = sparks_after(rate / 2 + rate / 4);
        sparks.sort_by(|a, b| a.position.x.total_cmp(&b.position.x));
        assert!(is_at(&sparks, 350, -5.25, 1.125), "{:?}", sparks[0]);
        assert_eq!(sparks_after(rate / 4), []);
    }
}

#[test]
fn checkpoints_open_with_or_without_effects_and_bad_ones_are_refused() {
    let world_with = |effects: bool| {
        let mut world = World::new(gpu(), 0);
        effects.then(|| Bursts::new(&mut world, &[falling(1, 1.0)], Bursts::MODEST).unwrap());
        let pool = world.pool::<u32>(Default::default()).unwrap();
        (world, pool)
    };
    for effects in [false, true] {
        let ((mut first, pool), mut saved) = (world_with(effects), Checkpoint::default());
        first.spawn(pool, 9).and(first.save_blocking(&mut saved)).unwrap();
        let (mut second, pool) = world_with(!effects);
        second.restore_blocking(&saved).unwrap();
        assert_eq!(second.read_blocking(pool).unwrap()[0].value, 9);
    }
    let (mut world, _) = world_with(false);
    fails(Bursts::new(&mut world, &[falling(10_001, 1.0)], Bursts::MODEST), &["10000", "10001"]);
    fails(Bursts::new(&mut world, &[Effect::default()], Bursts::MODEST), &["needs a life"]);
    fails(world.set_step_length(0.0), &["above 0", "pause"]);
}

#[test]
fn particles_keep_their_seconds_in_slow_motion_and_through_a_pause() {
    let mut system = ParticleSystem::<Emitter>::new(gpu(), 0, None).unwrap();
    let emitter = system.add_emitter(Emitter { position: Vec3::ZERO });
    let advance = |system: &mut ParticleSystem, steps: &[(u32, f32)]| {
        let mut lengths = steps.iter().flat_map(|&(count, length)| (0..count).map(move |_| length));
        gpu()
            .run_blocking(|recorder| {
                lengths.try_for_each(|length| system.advance(recorder, length))
            })
            .unwrap()
    };
    // Both begin part of the way through a sixtieth.
    advance(&mut system, &[(1, 3.0 / 256.0)]);
    let drop = system.emit(emitter, &falling(1, 1.0)).unwrap();
    let stream = system
        .emit(emitter, &Effect { release: Release::PerSecond(60.0), ..falling(0, 1.0) })
        .unwrap();
    advance(&mut system, &[(65, 1.0 / 512.0), (5, 0.0)]);
    system.hide(drop).unwrap();
    advance(&mut system, &[(1, 0.25)]);
    system.show(drop).unwrap();
    advance(&mut system, &[(63, 1.0 / 512.0)]);
    let fallen = system.read_blocking(drop).unwrap()[0];
    assert!((fallen.position.y + 1.0).abs() < 1e-5 && fallen.size == 0.5, "{fallen:?}");
    assert_eq!(system.read_blocking(stream).unwrap().iter().filter(|it| it.size > 0.0).count(), 31);
    advance(&mut system, &[(1, 255.0 / 512.0)]);
    assert!(system.has(drop));
    advance(&mut system, &[(1, 1.0 / 512.0)]);
    assert!(!system.has(drop));
}
