//! Nearest neighbours, and the other searches that take a tree, against brute force.

use teem::glam::{DVec3, dvec3};
use teem::spatial::{
    NearestSearch, OverlapSearch, Pair, PairSearch, Pairs, Repeating, Sphere, reference,
};

use crate::common::{fails, gpu, nearest_image, same, tunings};
use crate::crystals::{brute_force, cloud, random_cell};

fn both(search: &NearestSearch) -> [Pairs; 2] {
    [search.run_blocking(gpu()), reference::nearest(search)].map(Result::unwrap)
}

fn by_sorting(search: &NearestSearch) -> Vec<[u32; 2]> {
    let period = if let Repeating::Box(period) = search.repeating { period } else { DVec3::ZERO };
    let list = |(point, i): (&DVec3, u32)| {
        let others = search.against.unwrap_or(search.points).iter().zip(0..);
        let mut others: Vec<_> = (others.filter(|&(_, j)| search.against.is_some() || i != j))
            .map(|(other, j)| (nearest_image(other - point, period).length_squared(), j))
            .filter(|other| search.radius.is_none_or(|radius| other.0 < f64::from(radius * radius)))
            .collect();
        others.sort_by(|a, b| a.partial_cmp(b).unwrap());
        others.into_iter().take(search.k).map(move |(_, j)| [i, j])
    };
    search.points.iter().zip(0..).flat_map(list).collect()
}

#[test]
fn the_nearest_are_those_of_brute_force_however_the_density_varies() {
    let mut random = fastrand::Rng::with_seed(1);
    for (round, (count, k)) in
        [(2, 1), (17, 16), (33, 1), (257, 256), (300, 140), (700, 20), (1500, 7), (900, 60)]
            .into_iter()
            .enumerate()
    {
        let mut points: Vec<_> = cloud(&mut random, count, 4.0)
            .iter()
            .map(|point| point * 0.1f64.powi(random.i32(0..4)))
            .collect();
        let others = cloud(&mut random, 400, 5.0);
        let plain = [NearestSearch::new(&points, k)];
        let more = plain.map(|search| {
            [
                NearestSearch { against: Some(&others), radius: Some(2.5), ..search },
                NearestSearch { repeating: Repeating::Box(dvec3(3.0, 0.0, 7.5)), ..search },
                NearestSearch {
                    against: Some(&others),
                    repeating: Repeating::Box(DVec3::splat(2.0)),
                    ..search
                },
            ]
        });
        for (kind, search) in plain.iter().chain(more.as_flattened()).enumerate() {
            let expected = by_sorting(search);
            same(
                (round, kind, "gpu"),
                &search.run_blocking(&tunings()[round % 2]).unwrap().into_sorted(),
                &expected,
            );
            same(
                (round, kind, "cpu"),
                &reference::nearest(search).unwrap().into_sorted(),
                &expected,
            );
        }

        points.iter_mut().for_each(|point| *point += dvec3(500_000.12, 4_100_000.34, 12.5));
        points[0].x = -1e6;
        let survey = NearestSearch::new(&points, k);
        let ([on_gpu, on_cpu], expected) =
            (both(&survey).map(Pairs::into_sorted), by_sorting(&survey));
        same((round, "survey on the cpu"), &on_cpu, &expected);
        same((round, "survey on the gpu"), &on_gpu[k..], &expected[k..]);
        // From the outlier, all are about as far, and the GPU tells one part in a million.
        let distance = |&[i, j]: &[u32; 2]| points[i as usize].distance(points[j as usize]);
        assert!(
            on_gpu.iter().zip(&expected).all(|(a, b)| distance(a) <= distance(b) * (1.0 + 1e-6))
        );
    }
}

#[test]
fn ties_go_by_row_on_a_lattice_and_among_coincident_points() {
    let mut lattice = Vec::from_iter(
        (0..512)
            .map(|index| dvec3((index % 8).into(), (index / 8 % 8).into(), (index / 64).into())),
    );
    fastrand::Rng::with_seed(2).shuffle(&mut lattice);
    let search = NearestSearch::new(&lattice, 9);
    both(&search)
        .into_iter()
        .for_each(|found| same("lattice", &found.into_sorted(), &by_sorting(&search)));

    let expected: Vec<_> = (0..20_000)
        .flat_map(|i| (0..4).filter(move |&j| j != i).take(3).map(move |j| [i, j]))
        .collect();
    for found in both(&NearestSearch::new(&vec![DVec3::ONE; 20_000], 3)) {
        same("coincident", &found.into_sorted(), &expected);
    }
}

#[test]
fn a_search_that_visits_every_node_outlasts_the_loop_limit() {
    let shell: Vec<_> = cloud(&mut fastrand::Rng::with_seed(3), 70_000, 1.0)
        .iter()
        .enumerate()
        .map(|(row, point)| point.normalize() * (1.0 + 1e-3 * f64::from(row != 69_999)))
        .collect();
    let search = NearestSearch { against: Some(&shell), ..NearestSearch::new(&[DVec3::ZERO], 1) };
    assert_eq!(both(&search).map(Pairs::into_sorted), [[[0, 69_999]]; 2]);
}

#[test]
fn in_a_cell_every_image_counts() {
    let mut random = fastrand::Rng::with_seed(4);
    for count in [1, 2, 5, 30, 30, 60] {
        let mut cell = random_cell(&mut random, 1.0);
        cell.periodic[0] = true;
        let points = cloud(&mut random, count, 2.0);
        let mut all = brute_force(&points, &points, cell, 14.0);
        all.retain(|pair| pair.vector != DVec3::ZERO);
        all.sort_by(|a, b| (a.i, a.distance()).partial_cmp(&(b.i, b.distance())).unwrap());
        let expected: Vec<&Pair> =
            all.chunk_by(|a, b| a.i == b.i).flat_map(|list| &list[..10]).collect();
        for found in both(&NearestSearch {
            repeating: Repeating::Cell(cell),
            ..NearestSearch::new(&points, 10)
        }) {
            let found = found.sorted().unwrap();
            let is_right = |(a, b): (&Pair, &&Pair)| {
                (a.i, a.j) == (b.i, b.j) && (a.distance() - b.distance()).abs() < 1e-10
            };
            assert!(
                found.len() == expected.len() && found.iter().zip(&expected).all(is_right),
                "{count} in {cell:?}"
            );
        }
    }
}

#[test]
fn bad_searches_are_refused_by_name() {
    let points = [DVec3::ZERO, DVec3::X, DVec3::Y];
    for (search, words) in [
        (NearestSearch::new(&points, 3), "K is 3, but each point has only 2 others"),
        (NearestSearch::new(&points, 0), "from 1 to 256"),
        (NearestSearch::new(&points, 257), "from 1 to 256"),
        (NearestSearch { against: Some(&[]), ..NearestSearch::new(&points, 1) }, "only 0 others"),
        (NearestSearch::new(&[DVec3::ZERO, DVec3::MAX], 1), "up to 1e15"),
    ] {
        fails(search.run_blocking(gpu()), &[words]);
        fails(reference::nearest(&search), &[words]);
    }
    assert!(both(&NearestSearch::new(&[], 5)).iter().all(Pairs::is_empty));
}

/// Ten billion tests would take minutes here, so a quadratic search shows as a test that never ends.
#[test]
fn two_clumps_just_out_of_reach_meet_only_through_their_strays() {
    let mut first = cloud(&mut fastrand::Rng::with_seed(5), 100_000, 0.01);
    let mut second: Vec<_> = first.iter().map(|point| point + DVec3::X * 1.2).collect();
    second[7] = DVec3::X * 0.6;
    let expected: Vec<_> = (0..100_000).map(|i| [i, 7]).collect();
    let spheres = |points: &[DVec3]| {
        Vec::from_iter(points.iter().map(|&center| Sphere { center, radius: 0.5 }))
    };
    let (a, b) = (spheres(&first), spheres(&second));
    let overlaps = OverlapSearch { spheres: &a, against: Some(&b), desc: Default::default() };
    same("spheres on the gpu", &overlaps.run_blocking(gpu()).unwrap().into_sorted(), &expected);
    same("spheres on the cpu", &reference::overlaps(&overlaps).unwrap().into_sorted(), &expected);

    first[0] = second[7];
    let expected: Vec<_> =
        (0..100_000).map(|j| [0, j]).chain(expected[1..].iter().copied()).collect();
    let search = PairSearch { against: Some(&second), ..PairSearch::new(&first, 1.0) };
    same("gpu", &search.run_blocking(gpu()).unwrap().into_sorted(), &expected);
    same("cpu", &reference::pairs(&search).unwrap().into_sorted(), &expected);
}

#[test]
fn more_pairs_than_can_be_listed_are_counted_or_refused_at_once() {
    // On a line, each point is near the next 40,000.
    let points =
        Vec::from_iter((0..150_000).map(|row| dvec3(f64::from(row * 7 % 150_000), 0.0, 0.0)));
    let search = PairSearch::new(&points, 40_000.5);
    let counts = [search.count_blocking(gpu()), reference::count_pairs(&search)];
    assert_eq!(
        counts.map(|count| count.unwrap().pairs),
        [150_000 * 40_000 - 40_000 * 40_001 / 2; 2]
    );

    let points = cloud(&mut fastrand::Rng::with_seed(6), 1_000_000, 0.5);
    fails(PairSearch::new(&points, 100.0).run_blocking(gpu()), &["about 5e11 pairs"]);
    fails(reference::pairs(&PairSearch::new(&points, 100.0)), &["about 5e11 pairs"]);
}

#[test]
fn clouds_far_from_the_origin_have_the_pairs_that_they_have_at_it() {
    let near = Vec::from_iter(
        cloud(&mut fastrand::Rng::with_seed(7), 15_000, 12.0)
            .iter()
            .map(|point| (point * 64.0).round() / 64.0),
    );
    let own = reference::pairs(&PairSearch::new(&near, 1.001)).unwrap().into_sorted();
    let far = Vec::from_iter(near.iter().map(|point| point + 1e13));
    let both = [&near[..], &far].concat();
    let twice = Vec::from_iter(
        own.iter().copied().chain(own.iter().map(|pair| pair.map(|row| row + 15_000))),
    );
    for (points, expected) in [(&far, &own), (&both, &twice)] {
        let search = PairSearch::new(points, 1.001);
        same("gpu", &search.run_blocking(gpu()).unwrap().into_sorted(), expected);
        same("cpu", &reference::pairs(&search).unwrap().into_sorted(), expected);
    }
}
