use teem::glam::{Vec3, vec3};
use teem::sims::boids::{Boid, Boids, BoidsParams, Flock, compare_step};
use teem::sims::{Live, Model, Parameters, Setup, Simulation};
use teem::spatial::Plan;

use crate::common::{fails, gpu, new_gpu, tunings};

/// One step on each back end.
fn step(params: &BoidsParams, boids: &[Boid]) -> [Vec<Boid>; 2] {
    let mut ours = Boids::new(gpu(), 0, params.clone(), Plan::Auto).unwrap();
    let mut theirs = Flock::new(boids, params.clone(), Plan::Auto).unwrap();
    ours.add(boids).unwrap();
    ours.run_blocking(1).unwrap();
    theirs.step();
    [ours.read_blocking().unwrap(), theirs.boids()]
}

fn still_air() -> BoidsParams {
    BoidsParams { r#box: Some(10.0), vortex: 0.0, wall: 0.0, ..Default::default() }
}

#[test]
fn a_boid_at_exactly_ninety_degrees_is_not_seen() {
    let boids = [
        Boid { position: Vec3::ZERO, velocity: vec3(3.0, 0.0, 0.0) },
        Boid { position: vec3(0.5, 0.0, 0.0), velocity: vec3(0.0, 3.0, 0.0) },
    ];
    for after in step(&still_air(), &boids) {
        assert!(
            ((after[0].velocity - boids[0].velocity) * 60.0)
                .abs_diff_eq(vec3(-12.0, 4.5, 0.0), 1e-4),
            "{after:?}"
        );
        assert!(after[1].velocity.abs_diff_eq(boids[1].velocity, 1e-6), "{after:?}");
    }
}

#[test]
fn coincident_resting_and_escaped_boids_follow_the_rules() {
    let mut boids = vec![Boid { position: Vec3::ONE, velocity: vec3(0.0, 0.0, 3.0) }; 5000];
    boids.push(Boid { position: vec3(-3.0, 0.0, 0.0), velocity: Vec3::ZERO });
    boids.push(Boid { position: vec3(0.0, 6.0, 0.0), velocity: vec3(0.0, 9.0, 0.0) });
    for after in step(&still_air(), &boids) {
        assert!(
            after[..5000].iter().all(|boid| boid.velocity.abs_diff_eq(vec3(0.0, 0.0, 3.0), 1e-6))
        );
        assert!(after[5000].velocity.abs_diff_eq(vec3(2.0, 0.0, 0.0), 1e-6));
        assert!(after[5001].velocity.abs_diff_eq(vec3(0.0, 9.0 - 200.0 / 60.0, 0.0), 1e-5));
    }
}

#[test]
fn every_plan_matches_the_cpu() {
    for gpu in tunings() {
        (Model::named("boids").unwrap().verify)(&gpu).unwrap();
    }
}

#[test]
fn every_parameter_is_live_and_matches_the_cpu() {
    let mut boids = Boids::new(gpu(), 3, BoidsParams::default(), Plan::Auto).unwrap();
    boids.set_count(1500).unwrap();
    boids.run_blocking(30).unwrap();
    let changes = "density=0.5 box=13 radius=2 angle=135 alignment=4 cohesion=1 separation=5 vortex=9 wall=5 min_speed=5 max_speed=4";
    for (key, value) in changes.split(' ').filter_map(|change| change.split_once('=')) {
        let (before, old_params) = (boids.read_blocking().unwrap(), boids.params.clone());
        boids.set(key, value).unwrap();
        boids.run_blocking(1).unwrap();
        let after = boids.read_blocking().unwrap();
        compare_step(&boids.params, &before, &after, &step(&boids.params, &before)[1])
            .unwrap_or_else(|error| panic!("{key}: {error}"));
        assert!(
            compare_step(&old_params, &before, &after, &step(&old_params, &before)[1]).is_err(),
            "{key} changed nothing"
        );
    }
    fails(boids.set("speed", "1"), &["\"speed\"", "max_speed"]);
    fails(boids.set("radius", "nan"), &["radius", "NaN"]);
    assert_eq!(boids.params.list()[2].value, "2");
}

#[test]
fn kept_lists_give_the_same_step() {
    let mut boids =
        Boids::new(gpu(), 4, BoidsParams { skin: 0.8, ..Default::default() }, Plan::Auto).unwrap();
    boids.set_count(2000).unwrap();
    for _ in 0..15 {
        let before = boids.read_blocking().unwrap();
        boids.run_blocking(1).unwrap();
        let mut flock = Flock::new(&before, boids.params.clone(), Plan::Auto).unwrap();
        flock.step();
        let after = boids.read_blocking().unwrap();
        compare_step(&boids.params, &before, &after, &flock.boids()).unwrap();
    }
}

#[test]
fn the_same_seed_gives_the_same_bits_however_steps_are_batched() {
    for backend in [Some(gpu()), None] {
        let hash = |seed, batches: &[u64]| {
            let mut flock = (Model::named("boids").unwrap().start)(
                backend,
                Setup { seed, count: Some(3000), ..Default::default() },
            )
            .unwrap();
            batches.iter().for_each(|&steps| flock.run_blocking(steps).unwrap());
            flock.state_blocking().unwrap().hash()
        };
        assert_eq!(hash(1, &[100]), hash(1, &[1, 0, 7, 50, 42]));
        assert_ne!(hash(1, &[100]), hash(2, &[100]));
    }
}

#[test]
fn both_back_ends_start_from_the_same_flock() {
    let [ours, theirs] = [Some(gpu()), None].map(|backend| {
        let setup = Setup { seed: 5, count: Some(3200), ..Default::default() };
        let teem::sims::State::Table(table) =
            (Model::named("boids").unwrap().start)(backend, setup)
                .unwrap()
                .state_blocking()
                .unwrap()
        else {
            panic!("a table")
        };
        teem::sims::boids::from_table(&table)
    });
    // WGSL allows a sine to be off by 2⁻¹¹.
    assert!(ours.iter().zip(&theirs).all(|(a, b)| a.position.abs_diff_eq(b.position, 1e-5)
        && a.velocity.abs_diff_eq(b.velocity, 3e-3)));
    let farthest =
        ours.iter().fold(0.0, |farthest, boid| boid.position.abs().max_element().max(farthest));
    assert!(
        (7.99..=8.0).contains(&farthest)
            && ours.iter().all(|boid| (boid.velocity.length() - 3.0).abs() < 1e-5)
    );
}

#[test]
fn a_flock_grows_and_shrinks_while_it_runs() {
    let mut boids = Boids::new(gpu(), 6, BoidsParams::default(), Plan::Auto).unwrap();
    for count in [500, 3000, 2000, 2500, 100, 0, 40] {
        let before = boids.read_blocking().unwrap();
        boids.set_count(count).unwrap();
        let after = boids.read_blocking().unwrap();
        let kept = before.len().min(after.len());
        assert!(after.len() == count as usize && after[..kept] == before[..kept]);
        assert!(after[kept..].iter().all(|boid| boid.position != Vec3::ZERO));
        boids.run_blocking(3).unwrap();
    }
}

#[test]
fn a_boid_takes_at_most_128_bytes_and_a_steady_step_allocates_nothing() {
    let gpu = new_gpu();
    let mut boids = Boids::new(&gpu, 0, BoidsParams::default(), Plan::Auto).unwrap();
    boids.set_count(100_000).unwrap();
    let mut frame = || gpu.run_blocking(|recorder| boids.step(recorder.encoder())).unwrap();
    (0..3).for_each(|_| frame());
    let before = gpu.usage();
    (0..5).for_each(|_| frame());
    assert!(before.bytes <= 128 * 100_000, "{before:?}");
    assert_eq!(gpu.usage().allocations, before.allocations);
}

#[test]
fn a_comparison_cannot_exempt_a_whole_flock() {
    // Each has a neighbour at exactly the radius.
    let params = BoidsParams::default();
    let boid = |i| Boid { position: Vec3::X * params.radius * i as f32, velocity: Vec3::Y };
    let before: Vec<_> = (0..9).map(boid).collect();
    let wrong: Vec<_> = before.iter().map(|&it| Boid { velocity: Vec3::Z, ..it }).collect();
    fails(compare_step(&params, &before, &wrong, &before), &["9 of 9", "at most 2"]);
}

#[test]
#[ignore = "it takes a minute on a software adapter, so scripts/test-drivers runs it"]
fn a_settled_flock_of_100_000_steps_as_the_cpu_reference_does() {
    let mut boids = Boids::new(gpu(), 1, BoidsParams::default(), Plan::Auto).unwrap();
    boids.set_count(100_000).and(boids.run_blocking(600)).unwrap();
    for _ in 0..3 {
        let before = boids.read_blocking().unwrap();
        let mut flock = Flock::new(&before, boids.params.clone(), Plan::Auto).unwrap();
        flock.step();
        let after = boids.run_blocking(1).and(boids.read_blocking()).unwrap();
        println!(
            "{} exempt",
            compare_step(&boids.params, &before, &after, &flock.boids()).unwrap()
        );
    }
}
