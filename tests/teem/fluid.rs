//! The model `fluid` against measurements. The long runs are on the CPU, which `teem verify` ties to the GPU.

use teem::glam::{Vec3, vec3};
use teem::gpu::Gpu;
use teem::sims::fluid::{Droplet, Fluid, FluidParams, MODEL, Stir};
use teem::sims::{Setting, Setup, Simulation, State, Table};
use teem::spatial::Plan;

use crate::common::{fails, gpu};

fn in_tank(tank: &str) -> Setup {
    Setup { settings: vec![Setting::new("tank", tank)], ..Default::default() }
}

fn positions(fluid: &mut dyn Simulation) -> Vec<Vec3> {
    let State::Table(table) = fluid.state_blocking().unwrap() else { panic!() };
    table.points().map(|point| point.as_vec3()).collect()
}

#[test]
fn still_water_two_metres_deep_keeps_its_volume_and_comes_to_rest() {
    let mut fluid =
        (MODEL.start)(None, Setup { count: Some(8 * 40 * 8), ..in_tank("0.4,2,0.4") }).unwrap();
    fluid.set("tank", "0.4,3,0.4").unwrap();
    for second in 1..=10 {
        fluid.run_blocking(60).unwrap();
        let heights = Vec::from_iter(positions(&mut *fluid).iter().map(|it| it.y));
        let depth = 2.0 * heights.iter().sum::<f32>() / heights.len() as f32;
        assert!((depth / 2.0 - 1.0).abs() < 0.01, "{depth} m after {second} s");
    }
    let measures = fluid.measures_blocking().unwrap();
    assert!(
        measures[1].0 == "speed" && measures[1].1 < 0.02 && measures[2].1 < 0.01,
        "{measures:?}"
    );
}

#[test]
fn the_front_of_a_collapsing_column_follows_martin_and_moyce() {
    // Martin and Moyce (1952), Phil. Trans. R. Soc. A 244, for a column twice as high as it is wide.
    let times =
        [0.41, 0.84, 1.19, 1.43, 1.63, 1.83, 1.98, 2.20, 2.32, 2.51, 2.65, 2.83, 2.98, 3.11];
    let fronts =
        [1.11, 1.22, 1.44, 1.67, 1.89, 2.11, 2.33, 2.56, 2.78, 3.00, 3.22, 3.44, 3.67, 3.89];
    for (device, width) in [(Some(gpu()), 12u64), (None, 29)] {
        let setup = Setup { count: Some(width * 2 * width * 4), ..in_tank("8,4,0.2") };
        let (mut fluid, a) = ((MODEL.start)(device, setup).unwrap(), 0.05 * width as f32);
        let mut history = vec![1.0];
        for (time, measured) in times.into_iter().zip(fronts) {
            let step = 60.0 * time / (2.0 * 9.81 / a).sqrt();
            while history.len() < step as usize + 2 {
                fluid.run_blocking(1).unwrap();
                history.push(
                    (positions(&mut *fluid).iter().fold(0.0, |most, it| it.x.max(most)) + 0.025)
                        / a,
                );
            }
            let [before, after] = [0, 1].map(|next| history[step as usize + next]);
            let front = before + (after - before) * step.fract();
            assert!(
                (front / measured - 1.0).abs() < 0.2,
                "{front} for {measured} at {time}, {width} wide"
            );
        }
    }
}

#[test]
fn no_particle_passes_through_the_tank_or_a_thin_wall_from_either_side() {
    // A slanted sheet of two triangles divides the tank, and water is thrown at it from both sides.
    let [a, b, c, d] =
        [(0.3, -0.1, -0.1), (0.3, -0.1, 0.5), (0.7, 1.1, 0.5), (0.7, 1.1, -0.1)].map(Vec3::from);
    let side = |point: Vec3| (point - a).dot((b - a).cross(d - a)) > 0.0;
    let row = |index: u32| {
        let site = vec3((index % 4) as f32, (index / 32 % 12) as f32, (index / 4 % 8) as f32)
            * 0.05
            + 0.025;
        let (x, speed) = if index < 384 { (site.x, 15.0) } else { (1.0 - site.x, -40.0) };
        [x, site.y, site.z, speed, -3.0, 0.0]
    };
    let load = Some(State::Table(Table::of(&["x", "y", "z", "vx", "vy", "vz"], (0..600).map(row))));
    for device in [Some(gpu()), None::<&Gpu>] {
        let setup =
            Setup { load: load.clone(), scenery: vec![[a, b, c], [a, c, d]], ..in_tank("1,1,0.4") };
        let mut fluid = (MODEL.start)(device, setup).unwrap();
        let sides = Vec::from_iter(positions(&mut *fluid).into_iter().map(side));
        for _ in 0..10 {
            fluid.run_blocking(6).unwrap();
            for (position, &was) in positions(&mut *fluid).into_iter().zip(&sides) {
                assert!(
                    side(position) == was
                        && position == position.clamp(Vec3::ZERO, vec3(1.0, 1.0, 0.4)),
                    "{position}"
                );
            }
        }
    }
}

#[test]
fn stirring_drags_only_the_water_near_the_pointer() {
    let params = FluidParams { tank: Some(Vec3::splat(4.0)), ..Default::default() };
    let droplets = [1.0, 3.0].map(|x| Droplet::new(vec3(x, 2.0, 2.0), Vec3::ZERO, &params));
    let mut fluid = Fluid::new(gpu(), params, Plan::Auto, &[]).unwrap();
    fluid.stir =
        Stir { origin: vec3(1.0, 2.0, 0.0), radius: 0.5, direction: Vec3::Z, velocity: Vec3::X };
    fluid.add(&droplets).and(fluid.run_blocking(2)).unwrap();
    let after = fluid.read_blocking().unwrap();
    assert!(after[0].velocity.x > 0.4 && after[1].velocity.x == 0.0, "{after:?}");
}

#[test]
fn water_that_does_not_fit_its_tank_is_refused() {
    fails(
        (MODEL.start)(None, Setup { count: Some(8001), ..in_tank("1,1,1") }),
        &["holds 8000", "not 8001"],
    );
    let load =
        Some(State::Table(Table::of(&["x", "y", "z", "vx", "vy", "vz"], [[2.0; 6]].into_iter())));
    fails(
        (MODEL.start)(None, Setup { load, ..in_tank("1,1,1") }),
        &["row 0", "outside the tank", "`tank`"],
    );
    let setup = Setup { scenery: vec![[Vec3::ZERO; 3]], ..Default::default() };
    fails((teem::sims::boids::MODEL.start)(None, setup), &["boids takes no scenery"]);
}

#[cfg(feature = "cli")]
#[test]
fn a_run_with_scenery_resumes_without_its_file() {
    let folder =
        crate::cli::Folder::with(&[("ramp.obj", "v .2 0 -1\nv .2 0 2\nv 1 .5 .2\nf 1 2 3\n")]);
    for backend in ["cpu", "gpu"] {
        let run = |flags: &str| {
            folder.json(&format!("run fluid --backend {backend} {flags}"))["hash"].clone()
        };
        run("--count 256 --scenery ramp.obj --steps 4 --checkpoint a");
        let whole = run("--count 256 --scenery ramp.obj --steps 12");
        assert!(run("--resume a --steps 8") == whole && run("--count 256 --steps 12") != whole);
    }
}
