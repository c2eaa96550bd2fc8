use std::f64::consts::PI;

use teem::glam::{DVec3, Vec3, Vec4, dvec3, vec3, vec4};
use teem::gpu::{Gpu, Recorder};
use teem::sims::particles::{
    Effect, Emitter, Group, Orbit, Particle, ParticleSystem, Release, Volume,
};
use teem::sims::{Model, Setting, Setup, State};

use crate::common::{fails, gpu, new_gpu, wgsl};

const ORIGIN: Emitter = Emitter { position: Vec3::ZERO };

fn run<E: teem::gpu::GpuType, A: teem::gpu::Params>(
    gpu: &Gpu,
    system: &mut ParticleSystem<E, A>,
    steps: u32,
) {
    gpu.run_blocking(|recorder| (0..steps).try_for_each(|_| system.step(recorder))).unwrap();
}

fn started(effect: &Effect) -> (ParticleSystem, Group) {
    let mut system = ParticleSystem::new(gpu(), 0, None).unwrap();
    let emitter = system.add_emitter(ORIGIN);
    let group = system.emit(emitter, effect).unwrap();
    (system, group)
}

fn alive(system: &mut ParticleSystem, group: Group) -> Vec<Particle> {
    system
        .read_blocking(group)
        .unwrap()
        .into_iter()
        .filter(|particle| particle.size > 0.0)
        .collect()
}

#[test]
fn orbits_match_the_closed_form_now_and_after_a_year() {
    for (time, backend) in [
        (0.0, Some(gpu())),
        (31_557_600.25, Some(gpu())),
        (-4000.0, Some(gpu())),
        (31_557_600.25, None),
    ] {
        let setup = Setup {
            seed: 5,
            count: Some(1000),
            settings: vec![Setting::new("time", time)],
            ..Default::default()
        };
        let mut demo = (Model::named("particles").unwrap().start)(backend, setup).unwrap();
        demo.run_blocking(45).unwrap();
        let (State::Table(table), t) = (demo.state_blocking().unwrap(), time + 0.75) else {
            panic!("a table")
        };

        let numbers = [334, 333, 333]
            .into_iter()
            .zip(0..)
            .flat_map(|(count, emitter)| (0..count).map(move |number| (emitter, number)));
        assert_eq!(table.rows().len(), 1000);
        for (found, (emitter, number)) in table.points().zip(numbers) {
            let it = Orbit::default().orbiter(5, emitter, number);
            assert!(
                (it.b.length() - 1.0).abs() < 1e-9
                    && (0.05..0.1001).contains(&it.k)
                    && (0.05..0.0801).contains(&it.a)
                    && (0.5..1.5).contains(&it.f)
            );
            let (rho, phi, theta) = (
                it.b.x.hypot(it.b.z),
                it.b.z.atan2(it.b.x) + PI * it.k * t,
                t / 2.0 + 2.0 * PI * f64::from(emitter) / 3.0,
            );
            let centre =
                if emitter == 0 { DVec3::ZERO } else { 3.0 * dvec3(theta.cos(), 0.0, theta.sin()) };
            assert!(
                found.abs_diff_eq(
                    centre
                        + dvec3(rho * phi.cos(), it.b.y + it.a * (it.f * t).sin(), rho * phi.sin()),
                    1e-4
                ),
                "{time}: {found}"
            );
        }
    }
}

#[test]
fn the_demo_changes_while_it_runs_on_both_back_ends() {
    let [ours, theirs] = [Some(gpu()), None].map(|backend| {
        let mut demo = (Model::named("particles").unwrap().start)(
            backend,
            Setup { count: Some(30_000), ..Default::default() },
        )
        .unwrap();
        for (key, value) in [
            ("emitters", "101"),
            ("radius", "2"),
            ("spin", "-3,1"),
            ("emitters", "10000"),
            ("time", "9"),
        ] {
            demo.set(key, value).and(demo.run_blocking(2)).unwrap();
        }
        fails(demo.set("spin", "1,0"), &["spin", "low to high"]);
        let State::Table(table) = demo.state_blocking().unwrap() else { panic!("a table") };
        table
    });
    assert!(
        ours.rows().len() == 30_000
            && ours.points().zip(theirs.points()).all(|(a, b)| a.abs_diff_eq(b, 1e-4))
    );
}

#[test]
fn a_hundred_thousand_emits_and_returns_leave_counts_exact_and_memory_flat() {
    let gpu = new_gpu();
    let mut system = ParticleSystem::<Emitter>::new(&gpu, 0, Some(Orbit::motion())).unwrap();
    let (emitter, effect) = (system.add_emitter(ORIGIN), Orbit::default().effect().unwrap());
    let (mut held, mut bytes) = (std::collections::VecDeque::new(), Vec::new());
    for cycle in 0..100_000 {
        held.push_back(system.emit(emitter, &effect).unwrap());
        if held.len() > 7 {
            system.return_group(held.swap_remove_front(cycle % 5).unwrap()).unwrap();
        }
        assert_eq!(system.count() as usize, 500 * held.len());
        if cycle % 1000 == 999 {
            run(&gpu, &mut system, 1);
            bytes.push((system.read_blocking(held[0]).unwrap().len(), gpu.usage().bytes));
        }
    }
    assert!(bytes[1..].iter().all(|now| *now == bytes[1]), "{bytes:?}");
    system.clear().unwrap();
    assert_eq!((system.count(), system.shown().count()), (0, 0));
}

#[test]
fn stale_handles_are_errors_that_harm_nothing() {
    let (mut system, old) = started(&Effect::default());
    system.return_group(old).unwrap();
    let (gone, effect) = (system.add_emitter(ORIGIN), Effect::default());
    let of_gone = system.emit(gone, &effect).unwrap();
    system.remove_emitter(gone).unwrap();
    let emitter = system.add_emitter(Emitter { position: Vec3::ONE });
    let new = system.emit(emitter, &effect).unwrap();
    for group in [old, of_gone] {
        [system.return_group(group), system.hide(group), system.show(group), system.stop(group)]
            .into_iter()
            .for_each(|result| fails(result, &["returned"]));
    }
    [
        system.set_emitter(gone, ORIGIN),
        system.remove_emitter(gone),
        system.emit(gone, &effect).map(drop),
    ]
    .into_iter()
    .for_each(|result| fails(result, &["removed"]));
    fails(
        system.emit(emitter, &Effect { release: Release::Burst(u32::MAX), ..effect }),
        &["4294967295 particles", "at most"],
    );
    assert!(
        system.count() == 500
            && alive(&mut system, new)
                .iter()
                .filter(|particle| particle.position == Vec3::ONE)
                .count()
                == 500
    );
}

#[test]
fn particles_start_in_their_volume() {
    let launched = |volume| {
        let (mut system, group) = started(&Effect {
            release: Release::Burst(8000),
            volume,
            speed: 2.0..=3.0,
            ..Default::default()
        });
        let particles = alive(&mut system, group);
        assert!(
            particles.len() == 8000
                && particles.iter().all(|it| (1.999..3.001).contains(&it.velocity.length()))
        );
        particles
    };
    let share = |particles: &[Particle], test: &dyn Fn(&Particle) -> bool| {
        particles.iter().filter(|it| test(it)).count() as f32 / 8000.0
    };
    let (point, ball, brick) = (
        launched(Volume::Point),
        launched(Volume::Sphere(2.0)),
        launched(Volume::Box(vec3(1.0, 2.0, 0.0))),
    );
    assert!(
        share(&point, &|it| it.position == Vec3::ZERO) == 1.0
            && (share(&point, &|it| it.velocity.normalize().z > 0.5) - 0.25).abs() < 0.02
    );
    assert!(
        share(&ball, &|it| it.position.length() < 2.001 && it.position.dot(it.velocity) >= 0.0)
            == 1.0
    );
    assert!((share(&ball, &|it| it.position.length() < 1.0) - 0.125).abs() < 0.02);
    assert!(
        share(&brick, &|it| it.position.abs().cmple(vec3(1.0, 2.0, 0.0)).all()) == 1.0
            && (share(&brick, &|it| it.position.y > 1.0) - 0.25).abs() < 0.02
    );
    let cone = launched(Volume::Cone { axis: vec3(0.0, 0.0, -5.0), angle: 0.3 });
    assert!(
        share(&cone, &|it| it.velocity.angle_between(Vec3::NEG_Z) < 0.301) == 1.0
            && share(&cone, &|it| it.velocity.angle_between(Vec3::NEG_Z) > 0.28) > 0.1
    );
}

#[test]
fn flight_size_and_colour_follow_their_formulas_and_a_burst_returns_itself() {
    for drag in [0.0, 0.05, 3.0] {
        let (gravity, palette) = (vec3(0.0, -9.0, 0.0), vec![vec4(1.0, 0.0, 0.8, 1.0)]);
        let effect = Effect {
            life: Some(2.0..=2.0),
            speed: 5.0..=5.0,
            gravity,
            drag,
            size: [1.0, 3.0],
            palette,
            tint_at_death: Vec4::new(0.2, 1.0, 1.0, 0.0),
            ..Default::default()
        };
        let (mut system, group) = started(&effect);
        let before = alive(&mut system, group);
        run(gpu(), &mut system, 90);
        let (k, t, g) = (f64::from(drag).max(1e-6), 1.5, gravity.as_dvec3());
        for (start, now) in before.iter().zip(alive(&mut system, group)) {
            let expected = g / k * t - (start.velocity.as_dvec3() - g / k) * (-k * t).exp_m1() / k;
            assert!(
                now.position.as_dvec3().abs_diff_eq(expected, 1e-4),
                "{drag}: {now:?} {expected}"
            );
            assert_eq!((now.size, now.color.to_le_bytes()), (2.5, [102, 0, 204, 64]));
        }
        run(gpu(), &mut system, 30);
        assert!(!system.has(group) && system.count() == 0);
    }
}

fn fireworks() -> Effect {
    let falling = Effect {
        speed: 1.0..=4.0,
        gravity: Vec3::NEG_Y,
        drag: 0.5,
        inheritance: 0.5,
        seed: Some(1),
        ..Default::default()
    };
    let dust = Effect { release: Release::Burst(2), life: Some(0.1..=0.3), ..falling.clone() };
    let sparks = Effect {
        release: Release::Burst(30),
        life: Some(0.2..=0.5),
        on_death: Some(Box::new(dust)),
        ..falling.clone()
    };
    Effect {
        release: Release::PerSecond(20.0),
        life: Some(0.3..=0.6),
        on_death: Some(Box::new(sparks)),
        ..falling
    }
}

#[test]
fn a_hidden_group_costs_nothing_and_reappears_where_the_clock_has_brought_it() {
    let gpu = new_gpu();
    let [watched, hidden] = [false, true].map(|hides| {
        let mut system = ParticleSystem::<Emitter>::new(&gpu, 0, None).unwrap();
        let emitter = system.add_emitter(ORIGIN);
        let group = system.emit(emitter, &fireworks()).unwrap();
        for steps in [25, 13, 200, 1] {
            run(&gpu, &mut system, 10);
            let before = gpu.usage().work.dispatches;
            hides.then(|| system.hide(group).unwrap());
            run(&gpu, &mut system, steps);
            assert_eq!(gpu.usage().work.dispatches == before, hides);
            // The pool grows under it.
            system
                .emit(
                    emitter,
                    &Effect { release: Release::Burst(50 * steps), ..Default::default() },
                )
                .and_then(|other| system.hide(other))
                .unwrap();
            system.show(group).unwrap();
        }
        system.read_blocking(group).unwrap()
    });
    assert!(watched.iter().filter(|particle| particle.size > 0.0).count() > 300);
    assert!(
        watched
            .iter()
            .zip(&hidden)
            .all(|(a, b)| a.size == b.size && a.position.abs_diff_eq(b.position, 1e-4))
    );
}

#[test]
fn a_steady_rate_is_kept_until_it_is_stopped_and_children_start_where_parents_die() {
    let child = Effect {
        release: Release::Burst(3),
        life: Some(0.5..=0.5),
        size: [2.0; 2],
        ..Default::default()
    };
    let parent = Effect {
        release: Release::PerSecond(90.0),
        life: Some(1.0..=1.0),
        speed: 7.0..=7.0,
        size: [1.0; 2],
        on_death: Some(Box::new(child)),
        ..Default::default()
    };
    let (mut system, group) = started(&parent);
    for (steps, stops, parents, children) in
        [(29, false, 45, 0), (400, true, 90, 135), (70, false, 0, 90)]
    {
        run(gpu(), &mut system, steps);
        let (young, old): (Vec<_>, Vec<_>) =
            alive(&mut system, group).into_iter().partition(|particle| particle.size == 2.0);
        assert_eq!((old.len(), young.len()), (parents, children));
        assert!(young.iter().all(|child| (child.position.length() - 7.0).abs() < 1e-4));
        stops.then(|| system.stop(group).unwrap());
    }
    run(gpu(), &mut system, 20);
    assert!(!system.has(group));
}

#[test]
fn a_users_own_emitters_attributes_and_motion_survive_a_dropped_encoder() {
    teem::gpu_struct! { struct Fan { position: Vec3, wind: f32 } struct Travel { distance: f32 } }
    let motion = "fn motion(me: ptr<function, Particle>) { attributes.distance += emitter().wind * elapsed(); me.position.x = attributes.distance; }";
    let mut system = ParticleSystem::<Fan, Travel>::new(gpu(), 0, Some(wgsl(motion))).unwrap();
    let fan = system.add_emitter(Fan { position: Vec3::Y, wind: 60.0 });
    let first = system.emit(fan, &Effect::default()).unwrap();
    run(gpu(), &mut system, 3);

    system.set_emitter(fan, Fan { position: Vec3::Z, wind: 600.0 }).unwrap();
    let second =
        system.emit(fan, &Effect { release: Release::Burst(9000), ..Default::default() }).unwrap();
    let mut encoder = gpu().device().create_command_encoder(&Default::default());
    system.step(&mut Recorder::new(gpu(), &mut encoder)).unwrap();
    drop(encoder);
    run(gpu(), &mut system, 1);
    for (group, expected) in [(first, vec3(23.0, 1.0, 0.0)), (second, vec3(20.0, 0.0, 1.0))] {
        assert!(
            system
                .read_blocking(group)
                .unwrap()
                .iter()
                .all(|particle| particle.position.abs_diff_eq(expected, 1e-4))
        );
    }
    fails(
        ParticleSystem::<Fan>::new(gpu(), 0, Some(wgsl("\nfn motion(me: Particle) {}"))),
        &["test.wgsl:2", "ptr<function, Particle>"],
    );
}

#[test]
fn a_particle_takes_at_most_64_bytes() {
    let gpu = new_gpu();
    let mut demo = (Model::named("particles").unwrap().start)(
        Some(&gpu),
        Setup { count: Some(300_000), ..Default::default() },
    )
    .unwrap();
    demo.run_blocking(1).unwrap();
    assert!(gpu.usage().bytes <= 64 * 300_000, "{:?}", gpu.usage());
}
