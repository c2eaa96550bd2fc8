//! Searches of points on the host, on the GPU and the CPU, against brute force.

use teem::glam::{DVec3, Vec3, dvec3};
use teem::gpu::Gpu;
use teem::spatial::{Axis, GridDesc, PairSearch, Plan, reference};
use teem::verify::Check;
use teem::wgpu;
use teem::workloads::inputs::Spread;

use crate::common::{assert_pairs, fails, gpu, nearest_image, random_point, same, tunings};

fn search(points: &[DVec3], radius: f32, period: DVec3) -> PairSearch<'_> {
    let grid =
        GridDesc { radius, axes: period.to_array().map(Axis::repeating), ..Default::default() };
    PairSearch { points, against: None, dimensions: 3, grid }
}

/// The pairs from each back end.
fn both(search: &PairSearch) -> [Vec<[u32; 2]>; 2] {
    [search.run_blocking(gpu()), reference::pairs(search)].map(|pairs| pairs.unwrap().into_sorted())
}

#[track_caller]
fn assert_exact(context: impl std::fmt::Debug, search: &PairSearch, found: &[[u32; 2]]) {
    let period = search
        .grid
        .axes
        .map(|axis| if let Axis::Periodic { length } = axis { length } else { 0.0 })
        .into();
    let others = search.against.unwrap_or(search.points);
    assert_pairs(context, found, search.points.len(), search.against.map(<[_]>::len), |i, j| {
        nearest_image(others[j] - search.points[i], period).length() / f64::from(search.grid.radius)
    });
}

#[track_caller]
fn assert_both_exact(search: &PairSearch) {
    for (backend, found) in ["gpu", "cpu"].into_iter().zip(both(search)) {
        assert_exact(backend, search, &found);
    }
}

#[test]
fn every_plan_matches_brute_force_on_every_kind_of_input() {
    let kinds = Spread::ALL.map(|spread| (spread, DVec3::ZERO)).into_iter();
    let periodic =
        [(Spread::Uniform, dvec3(6.1, 2.5, 5.0)), (Spread::Sparse, dvec3(40.0, 0.0, 3.3))];
    for (spread, period) in kinds.chain(periodic) {
        for dimensions in [2, 3] {
            let flat = |point: DVec3| if dimensions == 2 { point.with_z(0.0) } else { point };
            let points: Vec<_> = spread.points(900).into_iter().map(flat).collect();
            let base = PairSearch { dimensions, ..search(&points, 1.0, flat(period)) };
            for plan in Plan::ALL {
                let search = PairSearch { grid: GridDesc { plan, ..base.grid }, ..base };
                let context = (spread, period, dimensions, plan);
                assert_exact(context, &search, &search.run_blocking(gpu()).unwrap().into_sorted());
                match reference::PLANS.contains(&plan) {
                    true => assert_exact(
                        context,
                        &search,
                        &reference::pairs(&search).unwrap().into_sorted(),
                    ),
                    false => fails(
                        reference::pairs(&search),
                        &[plan.name(), "auto, direct, combined-entity"],
                    ),
                }
            }
        }
    }
}

#[test]
fn random_searches_match_brute_force() {
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..60 {
        let (radius, extent) = (0.05 + 2.0 * random.f32(), 8f32.powf(2.0 * random.f32()));
        let shift = random_point(&mut random, 1.0).as_dvec3() * [0.0, 1e3, 1e7][round % 3];
        let period = [(); 3].map(|()| {
            if random.bool() && round % 2 == 0 {
                f64::from(radius) * (2.01 + 9.0 * random.f64())
            } else {
                0.0
            }
        });
        let mut cloud = |count| {
            (0..count)
                .map(|_| random_point(&mut random, extent).as_dvec3() + shift)
                .collect::<Vec<_>>()
        };
        let (points, others) = (cloud(10 * round), cloud(300));
        let mut search = search(&points, radius, period.into());
        search.against = (round % 4 < 2).then_some(&others);
        search.grid.cell_width =
            Vec3::from([(); 3].map(|()| [0.25, 0.5, 1.0, 1.0, 1.7, 5.0][random.usize(..6)]));
        assert_exact(
            round,
            &search,
            &search.run_blocking(&tunings()[round / 30]).unwrap().into_sorted(),
        );
        assert_exact(round, &search, &reference::pairs(&search).unwrap().into_sorted());
    }
}

#[test]
fn every_plan_searches_against_another_set_at_any_merge() {
    let points = Spread::Clumped.points(1500);
    for (plan, merge) in
        Plan::ALL.map(|plan| (plan, 6)).into_iter().chain([(Plan::MergedCellList, 2)])
    {
        let mut search = PairSearch {
            against: Some(&points[600..]),
            ..search(&points[..600], 1.0, DVec3::ZERO)
        };
        (search.grid.plan, search.grid.merge) = (plan, merge);
        assert_exact(plan, &search, &search.run_blocking(&tunings()[0]).unwrap().into_sorted());
    }
}

#[test]
fn no_tail_is_lost() {
    for count in [0, 1, 2, 255, 256, 257] {
        let points: Vec<_> = (0..count).map(|x| dvec3(f64::from(x) * 0.75, 0.0, 0.0)).collect();
        let expected: Vec<_> = (1..count).map(|j| [j - 1, j]).collect();
        assert_eq!(both(&search(&points, 1.0, DVec3::ZERO)), [expected.clone(), expected]);
    }
}

#[test]
fn hand_worked_pairs_on_a_line() {
    for (xs, radius, period, expected) in [
        (&[-0.1, 0.1][..], 0.5, 0.0, &[[0, 1]][..]),
        (&[-0.9, 0.05], 1.0, 0.0, &[[0, 1]]),
        (&[0.0, 1.0], 1.0, 0.0, &[]),
        (&[0.1, 0.2, 0.3, 0.4], 0.1, 0.0, &[]),
        (&[0.2, 7.5], 3.0, 10.0, &[[0, 1]]),
        (&[0.5, 9.5], 1.0, 10.0, &[]),
        (&[0.5, 4.0, 7.5], 4.5, 10.0, &[[0, 1], [0, 2], [1, 2]]),
        (&[-1e-7, 10.0, 37.2, 7.0, -1e-30], 0.5, 10.0, &[[0, 1], [0, 4], [1, 4], [2, 3]]),
    ] {
        let points: Vec<_> = xs.iter().map(|&x| dvec3(x, 0.0, 0.0)).collect();
        assert_eq!(
            both(&search(&points, radius, DVec3::splat(period))),
            [expected, expected],
            "{xs:?}"
        );
    }
}

#[test]
fn coincident_points_are_all_pairs_and_come_in_pieces_if_they_must() {
    let points = vec![dvec3(1.0, 2.0, 3.0); 5000];
    let expected: Vec<_> = (0..5000).flat_map(|i| (i + 1..5000).map(move |j| [i, j])).collect();
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 16 << 20, ..Default::default() };
    let search = search(&points, 0.1, DVec3::ZERO);
    same(
        "gpu",
        &search.run_blocking(&Gpu::with_limits_blocking(limits).unwrap()).unwrap().into_sorted(),
        &expected,
    );
    same("cpu", &reference::pairs(&search).unwrap().into_sorted(), &expected);
}

#[test]
fn crowded_cells_fit_every_plan() {
    let points: Vec<_> = Spread::Uniform.points(1500).iter().map(|point| point * 0.15).collect();
    for plan in Plan::ALL {
        let mut search = search(&points, 0.5, dvec3(3.0, 0.0, 0.0));
        search.grid.plan = plan;
        assert_exact(plan, &search, &search.run_blocking(gpu()).unwrap().into_sorted());
    }
}

#[test]
fn more_pairs_than_can_be_numbered_are_refused_with_their_count() {
    let points = vec![DVec3::ZERO; 93_000];
    let search = search(&points, 1.0, DVec3::ZERO);
    fails(search.run_blocking(gpu()), &["4324453500 pairs"]);
    fails(reference::pairs(&search), &["4324453500 pairs"]);
}

#[test]
fn direct_on_70_000_points_outlasts_the_loop_limit() {
    let points = Spread::Sparse.points(70_000);
    let mut search = search(&points, 3.0, DVec3::ZERO);
    let expected = reference::pairs(&search).unwrap().into_sorted();
    search.grid.plan = Plan::Direct;
    assert!(expected.len() > 5000);
    same("direct", &search.run_blocking(gpu()).unwrap().into_sorted(), &expected);
}

#[test]
fn far_points_lines_and_planes_are_exact() {
    let cloud = Spread::Uniform.points(1200);
    for far in [1e6, -1e12, 1e300] {
        let points: Vec<_> =
            cloud.iter().copied().chain([DVec3::splat(far), DVec3::splat(far) + 0.25]).collect();
        assert_both_exact(&search(&points, 1.0, DVec3::ZERO));
    }
    let line: Vec<_> = cloud.iter().map(|point| DVec3::splat(point.x * 40.0)).collect();
    let plane: Vec<_> = cloud.iter().map(|point| dvec3(point.x, point.y, point.x) * 3.0).collect();
    assert_both_exact(&search(&line, 1.0, DVec3::ZERO));
    assert_both_exact(&search(&plane, 1.0, DVec3::ZERO));
}

#[test]
fn survey_coordinates_are_exact_across_a_kilometre() {
    let mut random = fastrand::Rng::with_seed(3);
    let sites: Vec<_> = (0..30)
        .map(|_| {
            dvec3(500_000.12, 4_100_000.34, 12.5) + random_point(&mut random, 500.0).as_dvec3()
        })
        .collect();
    let points: Vec<_> = (0..3000)
        .map(|index| sites[index % 30] + random_point(&mut random, 0.08).as_dvec3())
        .collect();
    assert_both_exact(&search(&points, 0.05, DVec3::ZERO));
    assert_both_exact(&search(&points, 0.05, dvec3(1000.1, 777.7, 0.0)));
}

#[test]
fn bad_searches_are_refused_by_name() {
    let (points, nan) = ([DVec3::ZERO], [DVec3::ZERO, dvec3(0.0, f64::NAN, 0.0)]);
    for (search, words) in [
        (search(&points, 5.5, DVec3::splat(10.0)), "more than half the periodic length 10"),
        (search(&points, 0.0, DVec3::ZERO), "radius"),
        (search(&points, 1.0, DVec3::NEG_ONE), "periodic length on x"),
        (search(&nan, 1.0, DVec3::ZERO), "point 1"),
    ] {
        fails(search.run_blocking(gpu()), &[words]);
        fails(reference::pairs(&search), &[words]);
    }
    fails("fastest".parse::<Plan>(), &["fastest", "merged-cell-list"]);
}

#[test]
fn a_huge_periodic_box_loses_no_digits() {
    let cloud = Spread::Uniform.points(600);
    for length in [1e6, 1e9, 1e12, 1e15] {
        let around_origin = cloud.iter().map(|point| point - 2.0);
        let across_seam = cloud.iter().map(|point| point - 2.0 + DVec3::X * length / 2.0);
        let points: Vec<_> = around_origin.chain(across_seam).collect();
        assert_both_exact(&search(&points, 0.77, DVec3::splat(length)));
    }
}

/// `scripts/mutate` regroups the sums, as a compiler with fast maths may, and these must notice.
#[test]
fn the_checks_of_far_positions_pass() {
    for name in ["survey coordinates", "periodic seam"] {
        let check = Check::all().into_iter().find(|check| check.name == name).unwrap();
        (check.run)(gpu()).unwrap();
    }
}
