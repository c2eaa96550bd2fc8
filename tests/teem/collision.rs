use teem::glam::{DVec3, Quat, UVec2, UVec4, Vec3, Vec4, dvec3, vec3};
use teem::gpu::{Bindings, Buffer, Gpu, Shader};
use teem::spatial::{
    Collider, ColliderDesc, Colliders, Contact, Contacts, OverlapSearch, Sphere, reference,
};
use teem::wgpu;

use crate::common::{assert_pairs, fails, gpu, nearest_image, random_point, same, tunings, wgsl};

fn built(gpu: &Gpu, colliders: &[Collider], desc: &ColliderDesc) -> Colliders {
    let (mut set, buffer) = (
        Colliders::new(gpu, desc).unwrap(),
        Buffer::from_slice(gpu, "colliders", colliders).unwrap(),
    );
    gpu.run_blocking(|recorder| set.build(recorder, &buffer, buffer.len())).unwrap();
    set
}

fn contacts(
    gpu: &Gpu,
    first: &[Collider],
    second: Option<&[Collider]>,
    desc: &ColliderDesc,
) -> Vec<Contact> {
    let (first, second) = (built(gpu, first, desc), second.map(|second| built(gpu, second, desc)));
    let mut contacts = Contacts::new(gpu, &first, second.as_ref(), 200_000).unwrap();
    gpu.run_blocking(|recorder| contacts.record(recorder, &first, second.as_ref())).unwrap();
    contacts.check().unwrap();
    let mut found = contacts.contacts().read_blocking(gpu).unwrap();
    found.truncate(contacts.count().buffer().read_blocking(gpu).unwrap()[0] as usize);
    found.sort_by_key(|contact| (contact.a, contact.b));
    found
}

fn center(collider: &Collider) -> DVec3 {
    collider.position.as_dvec3() + collider.rotation.as_dquat() * collider.offset.as_dvec3()
}

fn random_colliders(
    random: &mut fastrand::Rng,
    count: usize,
    dimensions: usize,
    largest: f32,
) -> Vec<Collider> {
    let flat = |vector: Vec3| if dimensions == 2 { vector.with_z(0.0) } else { vector };
    let collider = |index| Collider {
        offset: flat(random_point(random, 0.5)),
        rotation: Quat::from_axis_angle(
            if dimensions == 2 { Vec3::Z } else { random_point(random, 1.0).normalize() },
            6.0 * random.f32(),
        ),
        motion: flat(random_point(random, if index % 5 == 0 { 0.8 } else { 0.0 })),
        layers: 1 << [0, 1, 17][random.usize(..3)],
        mask: if index % 3 == 0 { random.u32(..) } else { u32::MAX },
        ..Collider::sphere(
            flat(random_point(random, 12.0)),
            if index % 11 == 0 { 0.0 } else { largest * 0.002f32.powf(random.f32().sqrt()) },
        )
    };
    (0..count).map(collider).collect()
}

#[test]
fn random_colliders_match_brute_force() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..32 {
        let dimensions = 2 + round % 2;
        let period = if round % 4 >= 2 {
            dvec3(20.0, 0.0, if dimensions == 3 { 17.3 } else { 0.0 })
        } else {
            DVec3::ZERO
        };
        let desc = ColliderDesc {
            dimensions,
            period,
            brute_force: round % 7 == 3,
            least_cell: if round % 5 == 0 { 2.0 } else { 0.0 },
        };
        let largest = if period == DVec3::ZERO { 30.0 * random.f32() } else { 4.0 };
        let (first, second) = (
            random_colliders(&mut random, 30 * round, dimensions, largest),
            random_colliders(&mut random, 500, dimensions, largest),
        );
        let second = (round % 8 >= 4).then_some(&second[..]);
        let found = contacts(&tunings()[round / 16], &first, second, &desc);

        // The start and the motion of `j` as `i` sees it, and the sum of the radii.
        let relative = |i: usize, j: usize| {
            let (a, b) = (&first[i], &second.unwrap_or(&first)[j]);
            let motion = (b.motion - a.motion).as_dvec3();
            let reach = if a.layers & b.mask != 0 && b.layers & a.mask != 0 {
                a.radius + b.radius
            } else {
                0.0
            };
            (
                nearest_image(center(b) - center(a) + motion / 2.0, period) - motion / 2.0,
                motion,
                f64::from(reach),
            )
        };
        let least_distance = |start: DVec3, motion: DVec3| {
            (start
                + motion
                    * (-start.dot(motion) / motion.length_squared().max(1e-300)).clamp(0.0, 1.0))
            .length()
        };
        let pairs: Vec<_> = found.iter().map(|contact| [contact.a, contact.b]).collect();
        assert_pairs(round, &pairs, first.len(), second.map(<[_]>::len), |i, j| {
            let (start, motion, reach) = relative(i, j);
            least_distance(start, motion) / reach
        });
        for contact in found {
            let (start, motion, reach) = relative(contact.a as usize, contact.b as usize);
            let at_impact = start + motion * f64::from(contact.time);
            assert!(
                (reach - least_distance(start, motion) - f64::from(contact.depth)).abs() < 1e-4,
                "{contact:?}"
            );
            assert!(
                at_impact.abs_diff_eq(contact.normal.as_dvec3() * at_impact.length(), 1e-4),
                "{contact:?}"
            );
            assert!(if contact.time == 0.0 {
                start.length() < reach + 1e-4
            } else {
                (at_impact.length() - reach).abs() < 1e-4 && at_impact.dot(motion) < 1e-4
            });
        }
    }
}

#[test]
fn a_bullet_that_crosses_a_thin_target_is_found_with_its_time() {
    let bullet = Collider {
        motion: vec3(100.0, 0.0, 0.0),
        ..Collider::sphere(vec3(-40.0, 0.0, 0.0), 0.125)
    };
    let targets = [
        Collider::sphere(vec3(0.0, 0.3, 0.0), 0.125),
        Collider::sphere(vec3(10.25, 0.0, 0.0), 0.125),
    ];
    let found = contacts(gpu(), &[bullet], Some(&targets), &ColliderDesc::default());
    assert!(
        found.len() == 1
            && found[0].b == 1
            && (found[0].time - 0.5).abs() < 1e-6
            && found[0].normal.abs_diff_eq(Vec3::X, 1e-6),
        "{found:?}"
    );
}

#[test]
fn touching_owners_and_absent_colliders_make_no_contact() {
    let at = |x, owner| Collider {
        owner: UVec2::new(0, owner),
        ..Collider::sphere(vec3(x, 0.0, 0.0), 0.5)
    };
    let colliders = [
        at(0.0, 0),
        at(1.0, 0),
        at(5.0, 1),
        at(5.0, 1),
        at(9.0, 2),
        at(9.0, 3),
        Collider::sphere(Vec3::ZERO, -1.0),
        at(f32::NAN, 0),
    ];
    let found = contacts(gpu(), &colliders, None, &ColliderDesc::default());
    assert_eq!(
        found,
        [Contact {
            normal: Vec3::X,
            depth: 1.0,
            a: 4,
            b: 5,
            owner_a: UVec2::new(0, 2),
            owner_b: UVec2::new(0, 3),
            time: 0.0
        }]
    );
    let checked = built(gpu(), &colliders, &ColliderDesc::default()).check();
    assert!(matches!(checked, Err(teem::Error::BadPosition { count: 1, .. })), "{checked:?}");
}

#[test]
fn a_radius_that_is_not_finite_is_reported() {
    for radius in [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let colliders = [1.0, radius, -1.0, -0.0].map(|radius| Collider::sphere(Vec3::ONE, radius));
        let found = contacts(gpu(), &colliders, None, &ColliderDesc::default());
        assert!(found.iter().map(|contact| (contact.a, contact.b)).eq([(0, 3)]), "{found:?}");
        let checked = built(gpu(), &colliders, &ColliderDesc::default()).check();
        assert!(matches!(checked, Err(teem::Error::BadPosition { count: 1, .. })), "{checked:?}");
    }
}

/// The pairs that only the count of the broad phase admits must not show an earlier search's.
#[test]
fn bounds_that_all_but_touch_leave_no_stale_pair() {
    let row = |gap: fn(u16) -> f32| -> Vec<_> {
        let pair =
            |i| [0.0, gap(i)].map(|x| Collider::sphere(vec3(x, 4.0 * f32::from(i), 0.0), 0.5));
        (0..256).flat_map(pair).collect()
    };
    let close = row(|_| 0.5);
    // The room for rounding in a bound grows with its distance from the origin.
    let mixed =
        row(|i| if i % 2 == 0 { 0.5 } else { 1.0 + f32::from(32 * i + i % 32) * f32::EPSILON });
    for gpu in &tunings() {
        let [close, mixed] = [&close, &mixed].map(|set| built(gpu, set, &Default::default()));
        let mut contacts = Contacts::new(gpu, &close, None, 1000).unwrap();
        for (set, expected) in [(&close, 256), (&mixed, 128)] {
            gpu.run_blocking(|recorder| contacts.record(recorder, set, None)).unwrap();
            assert_eq!(contacts.count().buffer().read_blocking(gpu).unwrap()[0], expected);
        }
    }
}

fn overlaps(
    gpu: &Gpu,
    spheres: &[Sphere],
    against: Option<&[Sphere]>,
    period: DVec3,
) -> [teem::Result<Vec<[u32; 2]>>; 2] {
    let search =
        OverlapSearch { spheres, against, desc: ColliderDesc { period, ..Default::default() } };
    [search.run_blocking(gpu), reference::overlaps(&search)]
        .map(|pairs| pairs.map(|pairs| pairs.into_sorted()))
}

#[test]
fn overlaps_of_survey_coordinates_are_exact_on_both_back_ends() {
    let mut random = fastrand::Rng::with_seed(2);
    let sites: Vec<_> = (0..20)
        .map(|_| {
            dvec3(500_000.12, 4_100_000.34, 12.5) + random_point(&mut random, 500.0).as_dvec3()
        })
        .collect();
    let sphere = |index: usize| Sphere {
        center: sites[index % 20] + random_point(&mut random, 0.1).as_dvec3(),
        radius: [0.0, 0.025, 0.002, 0.06][random.usize(..4)],
    };
    let mut spheres: Vec<_> = (0..1500).map(sphere).collect();
    spheres.extend([Sphere { center: DVec3::splat(-1e9), radius: 0.01 }; 2]);
    for (split, period) in [
        (None, DVec3::ZERO),
        (Some(600), DVec3::ZERO),
        (None, dvec3(0.35, 1024.0, 0.0)),
        (Some(600), dvec3(0.35, 0.4, 0.0)),
    ] {
        let (first, second) = split
            .map_or((&spheres[..], None), |split| (&spheres[..split], Some(&spheres[split..])));
        for found in overlaps(gpu(), first, second, period) {
            assert_pairs(
                (split, period),
                &found.unwrap(),
                first.len(),
                second.map(<[_]>::len),
                |i, j| {
                    let (a, b) = (first[i], second.unwrap_or(first)[j]);
                    nearest_image(b.center - a.center, period).length() / (a.radius + b.radius)
                },
            );
        }
    }
}

#[test]
fn overlaps_of_the_cases_that_fast_maths_would_break_are_exact() {
    let checks = teem::verify::Check::all();
    (checks.iter().find(|check| check.name == "overlaps").unwrap().run)(gpu()).unwrap();
}

#[test]
fn touching_spheres_and_bad_ones() {
    let row: Vec<_> = (0..50)
        .map(|x| Sphere { center: dvec3(0.2 * f64::from(x), 7.7, 0.0), radius: 0.1 })
        .collect();
    assert!(
        overlaps(gpu(), &row, None, DVec3::ZERO)
            .into_iter()
            .chain(overlaps(gpu(), &[], None, DVec3::ZERO))
            .all(|found| found.unwrap().is_empty())
    );
    overlaps(gpu(), &row, None, DVec3::splat(0.3))
        .into_iter()
        .for_each(|found| fails(found, &["half the periodic length 0.3"]));
    overlaps(gpu(), &[Sphere { radius: -1.0, ..row[0] }], None, DVec3::ZERO)
        .into_iter()
        .for_each(|found| fails(found, &["sphere 0", "-1"]));
}

#[test]
fn one_huge_sphere_among_100_000_small_ones_and_points() {
    // The small ones are on a lattice that keeps them apart, and the points are all in one place.
    let small = (0..100_000).map(|index| Sphere {
        center: dvec3(480.0, 0.0, 0.0)
            + UVec4::new(index % 100, index / 100 % 50, index / 5000, 0).truncate().as_dvec3()
                * 0.3,
        radius: 0.1,
    });
    let mut spheres: Vec<_> =
        small.chain([Sphere { center: DVec3::ONE, radius: 0.0 }; 2000]).collect();
    spheres.push(Sphere { center: DVec3::ZERO, radius: 500.0 });
    for found in overlaps(gpu(), &spheres, None, DVec3::ZERO) {
        let found = found.unwrap();
        assert!(found.iter().all(|pair| pair[1] == 102_000));
        let found: Vec<_> = found.iter().map(|pair| [pair[0], 0]).collect();
        assert_pairs("huge", &found, 102_000, Some(1), |i, _| {
            spheres[i].center.length() / (500.0 + spheres[i].radius)
        });
    }
}

#[test]
fn coincident_spheres_come_in_pieces() {
    let small = Gpu::with_limits_blocking(wgpu::Limits {
        max_storage_buffer_binding_size: 4 << 20,
        ..Default::default()
    })
    .unwrap();
    let spheres = vec![Sphere { center: DVec3::ONE, radius: 1.0 }; 900];
    let expected: Vec<_> = (0..900).flat_map(|i| (i + 1..900).map(move |j| [i, j])).collect();
    overlaps(&small, &spheres, None, DVec3::ZERO)
        .into_iter()
        .for_each(|found| same("one set", &found.unwrap(), &expected));

    let mixed: Vec<_> =
        (0..500).map(|index| Sphere { radius: [0.5, 1.0, 2.0][index % 3], ..spheres[0] }).collect();
    let expected: Vec<_> = (0..900).flat_map(|i| (0..500).map(move |j| [i, j])).collect();
    overlaps(&small, &spheres, Some(&mixed), DVec3::ZERO)
        .into_iter()
        .for_each(|found| same("two sets", &found.unwrap(), &expected));
}

#[test]
fn a_collider_with_70_000_candidates_outlasts_the_loop_limit() {
    let crowd = vec![Collider::sphere(Vec3::ONE, 1.0); 70_000];
    for brute_force in [false, true] {
        let found = contacts(
            gpu(),
            &[Collider::sphere(Vec3::ONE, 0.5)],
            Some(&crowd),
            &ColliderDesc { brute_force, ..Default::default() },
        );
        assert!(found.iter().map(|contact| contact.b).eq(0..70_000));
    }
}

#[test]
fn rays_and_nearest_neighbours_match_brute_force() {
    teem::gpu_struct! { struct Probe { origin: Vec3, reach: f32, direction: Vec3, mask: u32, hit: Vec4, hit_index: u32, count: u32, nearest: [u32; 5], distances: [f32; 5] } }
    let mut random = fastrand::Rng::with_seed(3);
    for (round, (dimensions, period)) in
        [(3, DVec3::ZERO), (2, DVec3::ZERO), (3, DVec3::splat(24.0)), (3, DVec3::ZERO)]
            .into_iter()
            .enumerate()
    {
        let (gpu, flat) =
            (
                &tunings()[round % 2],
                |vector: Vec3| if dimensions == 2 { vector.with_z(0.0) } else { vector },
            );
        let colliders = random_colliders(&mut random, 6000, dimensions, 4.0);
        let set = built(
            gpu,
            &colliders,
            &ColliderDesc {
                dimensions,
                period,
                least_cell: if round == 3 { 0.0 } else { 0.7 },
                brute_force: false,
            },
        );
        let probe = |index: usize| Probe {
            origin: flat(random_point(&mut random, 16.0)),
            reach: [0.5, 3.0, 11.0, 1e30][index % if period == DVec3::ZERO { 4 } else { 3 }],
            direction: if index.is_multiple_of(9) {
                Vec3::X
            } else {
                flat(random_point(&mut random, 1.0)).normalize()
            },
            mask: [u32::MAX, 2, 1 << 17][index % 3],
            hit: Vec4::ZERO,
            hit_index: 0,
            count: 0,
            nearest: [0; 5],
            distances: [0.0; 5],
        };
        let probes =
            Buffer::from_slice(gpu, "probes", &(0..300).map(probe).collect::<Vec<_>>()).unwrap();
        let source = "var<storage, read_write> probes: array<Probe>;
            @compute @workgroup_size(WORKGROUP_SIZE) fn main(@builtin(global_invocation_id) id: vec3u) {
                var it = probes[id.x];
                let hit = rocks_raycast(it.origin.AXES, it.direction.AXES * 3.0, it.reach, it.mask);
                var near = rocks_nearest(it.origin.AXES, 5u, it.reach, it.mask);
                it.hit = vec4(hit.normal, hit.distance);
                it.hit_index = select(~0u, hit.index, hit.found);
                it.count = near.count;
                probes[id.x] = it;
                for (var i = 0u; i < near.count; i++) {
                    probes[id.x].nearest[i] = near.indices[i];
                    probes[id.x].distances[i] = near.distances[i];
                }
            }";
        let shader = Shader::new("probe")
            .declare::<Probe>()
            .import(set.wgsl("rocks"))
            .source(wgsl(&source.replace("AXES", &"xyz"[..dimensions])));
        let kernel = shader.workgroup_size(1).kernel(gpu, "main").unwrap();
        gpu.run_blocking(|recorder| {
            recorder.dispatch(
                &kernel,
                300,
                &Bindings::new().buffer("probes", &probes).and(&set.bindings("rocks")),
            )
        })
        .unwrap();

        let mut hits = 0;
        for probe in probes.read_blocking(gpu).unwrap() {
            let (origin, direction, reach) = (
                probe.origin.as_dvec3(),
                probe.direction.as_dvec3().normalize(),
                f64::from(probe.reach),
            );
            let visible =
                || (0..).zip(&colliders).filter(|(_, collider)| collider.layers & probe.mask != 0);
            let mut by_distance: Vec<(f64, u32)> = visible()
                .map(|(index, collider)| {
                    (nearest_image(center(collider) - origin, period).length(), index)
                })
                .collect();
            by_distance.sort_by(|a, b| a.0.total_cmp(&b.0));
            let nearest: Vec<_> = by_distance
                .iter()
                .take(5)
                .filter(|(distance, _)| *distance < reach)
                .map(|(_, index)| *index)
                .collect();
            assert_eq!(probe.nearest[..probe.count as usize], nearest, "{round}: {probe:?}");
            for (found, (expected, _)) in probe.distances[..nearest.len()].iter().zip(by_distance) {
                assert!((f64::from(*found) - expected).abs() < 1e-4, "{round}: {probe:?}");
            }

            let entry = |(index, collider): (u32, &Collider)| {
                let midway = direction * reach.min(12.0) / 2.0;
                let to_center = nearest_image(center(collider) - origin - midway, period) + midway;
                let distance = to_center.dot(direction)
                    - (f64::from(collider.radius).powi(2)
                        - to_center.reject_from(direction).length_squared())
                    .sqrt();
                (0.0..=reach).contains(&distance).then(|| {
                    (index, (direction * distance - to_center).normalize().extend(distance))
                })
            };
            let first = visible().filter_map(entry).min_by(|a, b| a.1.w.total_cmp(&b.1.w));
            assert_eq!(probe.hit_index, first.map_or(u32::MAX, |hit| hit.0), "{round}: {probe:?}");
            assert!(first.is_some() || probe.hit.w == probe.reach, "{round}: {probe:?}");
            hits += first
                .inspect(|(_, hit)| {
                    assert!(hit.abs_diff_eq(probe.hit.as_dvec4(), 2e-3), "{hit} {probe:?}")
                })
                .iter()
                .count();
        }
        assert!(hits > 20, "{hits}");
    }
}

#[test]
fn a_huge_periodic_box_loses_no_digits() {
    let spheres =
        [-0.01, -0.05, -0.0515, 0.0].map(|x| Sphere { center: DVec3::X * x, radius: 0.001 });
    for found in [1e5, 1e15]
        .into_iter()
        .flat_map(|length| overlaps(gpu(), &spheres, None, DVec3::splat(length)))
    {
        assert_eq!(found.unwrap(), [[1, 2]]);
    }
}
