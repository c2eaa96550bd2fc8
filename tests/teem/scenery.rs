//! Searches of scenery against brute force in `f64`.

use teem::glam::{DVec3, Quat, Vec3, vec3};
use teem::spatial::{Body, Obstacle, Pose, reference};
use teem::world::{Checkpoint, Step, World};

use crate::common::{fails, gpu, random_point, wgsl};

teem::gpu_struct! {
    #[derive(Default)]
    struct Query { start: Vec3, end: Vec3, radius: f32, nearest: f32, ray: f32, sweep: f32, point: Vec3, normal: Vec3, obstacle: u32 }
    struct Ball { position: Vec3, velocity: Vec3 }
}

const MISS: f32 = 1e30;
const SEARCH: &str = "fn update(me: ptr<function, Query>) {
    let near = level_nearest(me.start, 1e30);
    let ray = level_raycast(me.start, me.end - me.start, distance(me.start, me.end));
    let sweep = level_sweep(me.start, me.end, me.radius);
    me.nearest = near.distance;
    me.ray = select(1e30, ray.distance, ray.found);
    me.sweep = select(1e30, sweep.distance, sweep.found);
    me.point = sweep.point;
    me.normal = sweep.normal;
    me.obstacle = near.obstacle;
}";

fn distance_to(obstacle: &Obstacle, p: DVec3) -> f64 {
    let to_segment = |a: DVec3, b: DVec3| {
        p.distance(
            a.lerp(b, ((p - a).dot(b - a) / a.distance_squared(b).max(1e-300)).clamp(0.0, 1.0)),
        )
    };
    match *obstacle {
        Obstacle::Plane { point, normal } => {
            (p - point.as_dvec3()).dot(normal.as_dvec3().normalize())
        }
        Obstacle::Capsule { ends: [a, b], radius } => {
            to_segment(a.into(), b.into()) - f64::from(radius)
        }
        Obstacle::Box { pose, half_size } => {
            let local =
                pose.rotation.as_dquat().normalize().inverse() * (p - pose.position.as_dvec3());
            let beyond = local.abs() - half_size.as_dvec3();
            beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
        }
        Obstacle::Triangle(corners) => {
            let [a, b, c] = corners.map(Vec3::as_dvec3);
            let (normal, edges) =
                ((b - a).cross(c - a).normalize_or_zero(), [(a, b), (b, c), (c, a)]);
            match edges.iter().all(|(from, to)| (to - from).cross(p - from).dot(normal) > 0.0) {
                true => (p - a).dot(normal).abs(),
                false => {
                    edges.iter().map(|&(from, to)| to_segment(from, to)).fold(f64::MAX, f64::min)
                }
            }
        }
    }
}

/// The least distance from a segment, by trisection, since that to a convex shape is convex.
fn clearance(obstacles: &[Obstacle], start: DVec3, end: DVec3) -> f64 {
    let least = |obstacle| {
        let (at, mut low, mut high) = (|t| distance_to(obstacle, start.lerp(end, t)), 0.0, 1.0);
        for _ in 0..if at(0.0) < start.distance(end) + 1.0 { 50 } else { 0 } {
            let third = (high - low) / 3.0;
            (low, high) = if at(low + third) < at(high - third) {
                (low, high - third)
            } else {
                (low + third, high)
            };
        }
        at(low)
    };
    obstacles.iter().map(least).fold(f64::MAX, f64::min)
}

/// Checks both back ends, to `tolerance` in distances from the scenery. Returns the rays that hit.
fn check(obstacles: &[Obstacle], pose: Pose, queries: &[Query], tolerance: f64) -> usize {
    let (mut world, body) = (World::new(gpu(), 0), Body::new(obstacles).unwrap());
    let (pool, level) = (world.pool(Default::default()).unwrap(), world.scenery());
    let placed = |point: Vec3| pose.position + pose.rotation * point;
    let in_world =
        queries.iter().map(|it| Query { start: placed(it.start), end: placed(it.end), ..*it });
    world
        .add_body(level, &body, pose)
        .and(world.spawn_batch(pool, &Vec::from_iter(in_world)))
        .unwrap();
    let search = world.kernel(pool, wgsl(SEARCH)).scenery("level", level).build().unwrap();
    world.run_blocking(1, |step| step.run(search, &())).unwrap();
    let found = world.read_blocking(pool).unwrap();

    let cpu = reference::Scenery(body);
    for (query, found) in queries.iter().zip(found.iter().map(|it| it.value)) {
        let ((direction, length), start) =
            ((query.end - query.start).normalize_and_length(), query.start.as_dvec3());
        let nearest = |p| obstacles.iter().map(|it| distance_to(it, p)).fold(f64::MAX, f64::min);
        for distance in [found.nearest, cpu.nearest(query.start, MISS).unwrap().distance] {
            assert!(
                (f64::from(distance) - nearest(start)).abs() < tolerance,
                "{found:?}: {}",
                nearest(start)
            );
        }
        assert!(
            distance_to(&obstacles[found.obstacle as usize], start)
                < nearest(start) + 2.0 * tolerance
        );
        let on_cpu = |radius| {
            cpu.sweep(query.start, direction, length, radius).map_or(MISS, |hit| hit.distance)
        };
        let paths = [
            (0.0, found.ray),
            (0.0, on_cpu(0.0)),
            (query.radius, found.sweep),
            (query.radius, on_cpu(query.radius)),
        ];
        for (radius, distance) in
            paths.into_iter().filter(|(radius, _)| nearest(start) > f64::from(*radius))
        {
            let along =
                |distance: f64| start + (query.end.as_dvec3() - start).normalize() * distance;
            let (radius, end) = (f64::from(radius), f64::from(distance.min(length)));
            assert!(
                distance == MISS || (nearest(along(end)) - radius).abs() < tolerance,
                "a false hit: {found:?}"
            );
            // A ray that crosses a triangle comes within the trisection's error of it.
            let before = clearance(
                obstacles,
                start,
                along(if distance == MISS { end } else { (end - 1e3 * tolerance).max(0.0) }),
            );
            assert!(
                before > (radius - tolerance).max(1e-7),
                "a missed hit at {radius}, {distance}: {found:?}"
            );
        }
        if found.sweep != MISS && found.sweep > 0.0 {
            let center = placed(query.start + direction * found.sweep);
            let error = (found.point + query.radius * found.normal).distance(center);
            assert!(f64::from(error) < 10.0 * tolerance, "{found:?}");
        }
    }
    found.iter().filter(|it| it.value.ray != MISS).count()
}

fn random_queries(random: &mut fastrand::Rng, count: usize, extent: f32) -> Vec<Query> {
    let query = |_| {
        let [start, end] = [0; 2].map(|_| random_point(random, extent));
        Query { start, end, radius: 0.01 + 0.3 * random.f32(), ..Default::default() }
    };
    (0..count).map(query).collect()
}

#[test]
fn every_kind_of_obstacle_is_found_as_brute_force_finds_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut obstacles =
        vec![Obstacle::Plane { point: Vec3::Y * -4.0, normal: vec3(0.2, 2.0, 0.0) }];
    for kind in (0..8).cycle().take(120) {
        let a = random_point(&mut random, 4.0);
        let [b, c] = [0; 2].map(|_| a + random_point(&mut random, 1.2));
        let pose = Pose { position: a, rotation: Quat::from_scaled_axis(b - a) };
        obstacles.push(match kind {
            0 => Obstacle::Box { pose, half_size: (c - a).abs() / 2.0 },
            1 => Obstacle::Capsule { ends: [a, b], radius: 0.3 * random.f32() },
            2 => Obstacle::Triangle([a, b, a.midpoint(b) + (c - a) * 1e-6]),
            3 => Obstacle::Triangle([a, b, b + (c - a) * 1e-5]),
            4 => Obstacle::Triangle([a, a, if random.bool() { a } else { b }]),
            _ => Obstacle::Triangle([a, b, c]),
        });
    }
    let turned = Pose { position: vec3(1.0, -2.0, 0.5), rotation: Quat::from_rotation_x(1.0) };
    for pose in [Pose::default(), turned] {
        assert!(check(&obstacles, pose, &random_queries(&mut random, 600, 4.5), 2e-5) > 150);
    }
}

/// Two triangles whose shared edge passes by the origin.
fn tilted_square(half: f32) -> Vec<Obstacle> {
    let corner = |(x, z): (f32, f32)| vec3(x, 0.25 * x - 0.5 * z, z) * half;
    Obstacle::mesh(
        &[(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(corner),
        &[0, 1, 2, 0, 2, 3],
    )
    .unwrap()
}

#[test]
fn a_huge_triangle_is_as_exact_near_the_origin_as_a_small_one() {
    let queries = random_queries(&mut fastrand::Rng::with_seed(2), 1000, 3.0);
    for half in [200.0, 1048576.0, 268435456.0] {
        assert!(check(&tilted_square(half), Pose::default(), &queries, 5e-4) > 400);
    }
}

/// A bumpy sheet from −2 to 2.
fn terrain(side: u32) -> (Vec<Vec3>, Vec<u32>) {
    let vertex = |index: u32| {
        let [x, z] =
            [index % side, index / side].map(|it| 4.0 * it as f32 / (side - 1) as f32 - 2.0);
        vec3(x, 0.05 * (3.0 * x).sin() * (2.0 * z).cos(), z)
    };
    let corners = (0..side * (side - 1)).filter(|index| index % side < side - 1);
    let indices =
        corners.flat_map(|first| [0, 1, side, 1, side + 1, side].map(|offset| first + offset));
    ((0..side * side).map(vertex).collect(), indices.collect())
}

#[test]
fn no_ray_passes_through_a_shared_edge_or_corner() {
    let ((vertices, indices), mut random) = (terrain(12), fastrand::Rng::with_seed(3));
    let query = |_| {
        let first = 3 * random.usize(..indices.len() / 3);
        let [a, b] =
            [0, 1 + random.usize(..2)].map(|corner| vertices[indices[first + corner] as usize]);
        let target = a.lerp(b, if random.u8(..4) == 0 { 0.0 } else { random.f32() });
        let way = [Vec3::Y, random_point(&mut random, 1.0).with_y(0.3)][random.usize(..2)];
        let way = if random.bool() { way } else { -way };
        (target.abs().max_element() < 1.9).then_some(Query {
            start: target - way,
            end: target + way,
            radius: 0.05,
            ..Default::default()
        })
    };
    let queries: Vec<_> = (0..1200).filter_map(query).collect();
    let obstacles = Obstacle::mesh(&vertices, &indices).unwrap();
    assert_eq!(check(&obstacles, Pose::default(), &queries, 2e-5), queries.len());
}

#[test]
fn a_large_mesh_with_many_copies_of_one_triangle_is_searched() {
    let (vertices, indices) = terrain(100);
    let mut obstacles = Obstacle::mesh(&vertices, &indices).unwrap();
    obstacles.extend(vec![obstacles[5000]; 20_000]);
    let mut queries = random_queries(&mut fastrand::Rng::with_seed(4), 6, 0.3);
    queries[0] = Query { start: vec3(0.1, 0.2, 0.3), end: vec3(0.2, -0.2, 0.1), ..queries[0] };
    assert!(check(&obstacles, Pose::default(), &queries, 2e-5) > 0);
}

const FLY: &str = "fn update(me: ptr<function, Ball>) {
    let slide = level_slide(me.position, me.position + me.velocity, 0.1);
    me.position = slide.position;
}";

#[test]
fn a_thin_wall_that_moves_fast_sweeps_up_what_is_before_it_and_nothing_else() {
    let wall = Body::new(&[Obstacle::Triangle([
        vec3(0.0, -9.0, -9.0),
        vec3(0.0, -9.0, 9.0),
        vec3(0.0, 9.0, 0.0),
    ])])
    .unwrap();
    let build = || {
        let mut world = World::new(gpu(), 0);
        let (balls, level) = (world.pool(Default::default()).unwrap(), world.scenery());
        world.add_body(level, &wall, Pose::default()).unwrap();
        let fly = world.kernel(balls, wgsl(FLY)).scenery("level", level).build().unwrap();
        // Two substeps follow each move, and the step ends with a move that no kernel has seen.
        let step = move |step: &mut Step| {
            step.run(fly, &()).and(step.run(fly, &()))?;
            step.move_body(level, 0, Pose::at(Vec3::X * 10.0 * step.number() as f32))
        };
        (world, balls, level, step)
    };
    let (mut world, balls, level, step) = build();
    let ball = |(x, speed)| Ball { position: Vec3::X * x, velocity: Vec3::X * speed };
    world
        .spawn_batch(
            balls,
            &[(3.0, 0.0), (15.0, -50.0), (-1.0, 0.0), (-1.0, 2.0), (-1.0, 90.0), (25.0, 0.0)]
                .map(ball),
        )
        .unwrap();
    world.run_blocking(2, step).unwrap();
    world.step(&mut gpu().device().create_command_encoder(&Default::default()), step).unwrap();
    assert_eq!(world.pose(level, 0).unwrap().position.x, 20.0);

    let mut checkpoint = Checkpoint::default();
    world.save_blocking(&mut checkpoint).unwrap();
    let (mut world, balls, level, step) = build();
    world.restore_blocking(&checkpoint).and(world.run_blocking(1, step)).unwrap();
    for (ball, x) in
        world.read_blocking(balls).unwrap().iter().zip([20.1, 20.1, -1.0, 7.9, 19.9, 25.0])
    {
        assert!(ball.value.position.distance(Vec3::X * x) < 1e-3, "{ball:?}");
    }
    world.add_body(level, &wall, Pose::default()).unwrap();
    fails(world.restore_blocking(&checkpoint), &["scenery0", "1 bodies", "2 bodies"]);
    fails(world.move_body(level, 2, Pose::default()), &["no body 2"]);
}

#[test]
fn spheres_glide_over_seams_and_along_a_crease() {
    let (vertices, indices) = terrain(20);
    let flat = Obstacle::mesh(&Vec::from_iter(vertices.iter().map(|it| it.with_y(0.0))), &indices)
        .unwrap();
    let gutter = [1.0, -1.0].map(|side| Obstacle::Plane {
        point: Vec3::ZERO,
        normal: vec3(0.0, 0.5, side * 0.75f32.sqrt()),
    });
    for (obstacles, height) in [(&flat[..], 0.1), (&gutter, 0.2)] {
        let mut world = World::new(gpu(), 0);
        let (balls, level) = (world.pool(Default::default()).unwrap(), world.scenery());
        world.add_body(level, &Body::new(obstacles).unwrap(), Pose::default()).unwrap();
        world
            .spawn(
                balls,
                Ball { position: vec3(-1.5, height, 0.0), velocity: vec3(0.03, -0.02, 0.0) },
            )
            .unwrap();
        let fly = world.kernel(balls, wgsl(FLY)).scenery("level", level).build().unwrap();
        world.run_blocking(100, |step| step.run(fly, &())).unwrap();
        let end = world.read_blocking(balls).unwrap()[0].value.position;
        assert!(end.distance(vec3(1.5, height, 0.0)) < 0.01, "{end}");
    }
}

#[test]
fn obstacles_that_make_no_sense_are_refused_by_number() {
    let with = |obstacle| Body::new(&[Obstacle::Triangle([Vec3::ZERO; 3]), obstacle]);
    fails(with(Obstacle::Triangle([Vec3::NAN; 3])), &["obstacle 1", "finite"]);
    fails(
        with(Obstacle::Plane { point: Vec3::ZERO, normal: Vec3::ZERO }),
        &["obstacle 1", "no normal"],
    );
    fails(with(Obstacle::Capsule { ends: [Vec3::ZERO; 2], radius: -1.0 }), &["negative"]);
    fails(Obstacle::mesh(&[Vec3::ZERO], &[0, 0, 1]), &["2 vertices"]);
    assert_eq!(reference::Scenery(Body::new(&[]).unwrap()).nearest(Vec3::ZERO, 1.0), None);
}

#[cfg(feature = "formats")]
#[test]
fn obj_files_are_read_as_exporters_write_them_or_refused_with_the_line() {
    let folder = tempfile::tempdir().unwrap();
    let read = |text: &str| {
        let path = folder.path().join("a.OBJ");
        std::fs::write(&path, text).map(|()| teem::formats::read_obj(path)).unwrap()
    };
    let clean = read("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    assert_eq!(clean, [[Vec3::ZERO, Vec3::X, Vec3::Y]]);
    for text in [
        "\u{feff}# a\r\nmtllib a.mtl\r\no A\r\nv 0 0 0 1\r\nv\t1 0 0 .5 .5 .5\r\nv 0 1e0 0 # c\r\nvt 0 0\r\ns off\r\nf 1/1/1 2//1 \\\r\n 3/1\r\nl 1 2",
        "v 9 9 9\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\nv 9 9 9\n",
        "f 1 2 3\nv 0 0 0\nv 1 0 0\nv 0 1 0\n",
    ] {
        assert_eq!(read(text).unwrap(), clean, "{text}");
    }
    // A fan from the first corner of this L would cover its notch.
    let concave =
        read("v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nf 1 2 3 4 5 6").unwrap();
    assert_eq!(
        concave.iter().map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum::<f32>(),
        3.0
    );

    for (line, words) in [
        ("f 1 2 4", "no vertex 4"),
        ("f 0 1 2", "\"0\" names no vertex"),
        ("f 1 2 -4", "\"-4\""),
        ("f 1 2", "2 vertices"),
        ("v 1 2", "no z"),
        ("v 1 nan 2", "y is NaN"),
        ("v 1 two 2", "\"two\""),
    ] {
        fails(
            read(&format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{line}\nf 1 2 3")),
            &["a.OBJ: line 4", words],
        );
    }
    fails(read("solid cube\n"), &["no faces"]);
}
