//! Periodic cells of any shape, against brute force over their images.

use teem::glam::{DMat3, DVec3, IVec3, Vec3, dvec3};
use teem::gpu::Buffer;
use teem::spatial::{
    BatchSearch, Grid, GridDesc, ListDesc, NeighborLists, Pair, PairSearch, Pairs, Plan, System,
    UnitCell, reference,
};
use teem::world::{Checkpoint, World};

use crate::common::{assert_pairs, fails, gpu, random_point, same, tunings, wgsl};

/// Every image of `others` within `radius` of each point, sorted.
pub fn brute_force(points: &[DVec3], others: &[DVec3], cell: UnitCell, radius: f64) -> Vec<Pair> {
    let vectors = DMat3::from_cols(cell.vectors[0], cell.vectors[1], cell.vectors[2]);
    let inverse = vectors.inverse();
    let mut pairs = Vec::new();
    for (point, i) in points.iter().zip(0..) {
        for (other, j) in others.iter().zip(0..) {
            let shifts = |k: usize| {
                let (middle, reach) =
                    (inverse.row(k).dot(point - other), radius * inverse.row(k).length());
                if cell.periodic[k] {
                    (middle - reach).ceil() as i32..=(middle + reach).floor() as i32
                } else {
                    0..=0
                }
            };
            for shift in shifts(0).flat_map(|a| {
                shifts(1).flat_map(move |b| shifts(2).map(move |c| IVec3::new(a, b, c)))
            }) {
                let vector = other - point + vectors * shift.as_dvec3();
                pairs.extend((vector.length() < radius).then_some(Pair { i, j, shift, vector }));
            }
        }
    }
    pairs
}

fn is_forwards(pair: &Pair) -> bool {
    (pair.j, pair.shift.to_array()) > (pair.i, [0; 3])
}

pub fn random_cell(random: &mut fastrand::Rng, size: f64) -> UnitCell {
    let [a, b, c] = DVec3::AXES
        .map(|axis| (axis + random_point(random, 0.3).as_dvec3()) * size * (1.0 + random.f64()));
    // The same lattice as a, b and c, in a cell that is far from upright.
    let mut skew = || f64::from(random.i32(-3..=3));
    let vectors = [a, b + a * skew(), c + a * skew() + b * skew()];
    UnitCell { vectors, periodic: [(); 3].map(|()| random.u8(..4) > 0) }
}

pub fn cloud(random: &mut fastrand::Rng, count: usize, extent: f32) -> Vec<DVec3> {
    (0..count).map(|_| random_point(random, extent).as_dvec3()).collect()
}

#[track_caller]
pub fn assert_whole(context: impl std::fmt::Debug, found: &Pairs, expected: &[Pair]) {
    let found = found.sorted().unwrap();
    let keys =
        |pairs: &[Pair]| Vec::from_iter(pairs.iter().map(|pair| (pair.i, pair.j, pair.shift)));
    same(&context, &keys(&found), &keys(expected));
    assert!(
        found.iter().zip(expected).all(|(a, b)| a.vector.abs_diff_eq(b.vector, 1e-10)),
        "{context:?}"
    );
}

fn in_cell(points: &[DVec3], radius: f32, cell: UnitCell) -> PairSearch<'_> {
    let search = PairSearch::new(points, radius);
    PairSearch { grid: GridDesc { unit_cell: Some(cell), ..search.grid }, ..search }
}

#[test]
fn random_cells_have_the_pairs_shifts_and_vectors_of_brute_force() {
    let (mut random, mut total) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..36 {
        let (size, count) = [(0.4, 1), (0.7, 6), (1.5, 40), (4.0, 300)][round % 4];
        let cell = random_cell(&mut random, size);
        let extent = if cell.periodic == [true; 3] { 20.0 } else { size as f32 };
        let (points, others) = (cloud(&mut random, count, extent), cloud(&mut random, 30, extent));
        let search = PairSearch {
            against: (round % 3 == 0).then_some(&others),
            ..in_cell(&points, 1.25, cell)
        };
        let mut full = brute_force(&points, search.against.unwrap_or(&points), cell, 1.25);
        full.retain(|pair| search.against.is_some() || pair.vector != DVec3::ZERO);
        let half = Vec::from_iter(
            full.iter().copied().filter(|pair| search.against.is_some() || is_forwards(pair)),
        );

        for found in [
            search.run_blocking(&tunings()[round % 2]).unwrap(),
            reference::pairs(&search).unwrap(),
        ] {
            assert_whole((round, cell), &found, &half);
            let mut unordered = found.map(|pair| (pair.i, pair.j, pair.shift.to_array()));
            unordered.sort_unstable();
            same(
                round,
                &unordered,
                &Vec::from_iter(half.iter().map(|pair| (pair.i, pair.j, pair.shift.to_array()))),
            );
            assert_whole((round, cell), &found.both_ways().unwrap(), &full);
        }
        assert_eq!(reference::count_pairs(&search).unwrap().pairs, half.len() as u64);
        total += half.len();
    }
    assert!(total > 5000, "{total}");
}

#[test]
fn one_atom_meets_the_shells_of_its_lattice() {
    let fcc = UnitCell::new([dvec3(0.0, 0.5, 0.5), dvec3(0.5, 0.0, 0.5), dvec3(0.5, 0.5, 0.0)]);
    // The shells are at √½, 1, √1.5 and √2, and one exactly at the radius is no neighbour.
    for (radius, neighbors) in [(0.7, 0), (0.71, 12), (1.0, 12), (1.01, 18), (1.23, 42), (1.42, 54)]
    {
        let points = [dvec3(3.3, -41.0, 0.2)];
        let search = in_cell(&points, radius, fcc);
        let counts = [search.count_blocking(gpu()), reference::count_pairs(&search)];
        assert_eq!(counts.map(|count| 2 * count.unwrap().pairs), [neighbors; 2], "{radius}");
    }
}

#[test]
fn a_periodic_box_has_shifts_too() {
    let points = cloud(&mut fastrand::Rng::with_seed(2), 300, 9.0);
    let mut search = PairSearch::new(&points, 1.5);
    search.grid.axes = [4.0, 0.0, 3.0].map(teem::spatial::Axis::repeating);
    let cell =
        UnitCell { periodic: [true, false, true], ..UnitCell::orthogonal(dvec3(4.0, 1.0, 3.0)) };
    let expected =
        Vec::from_iter(brute_force(&points, &points, cell, 1.5).into_iter().filter(is_forwards));
    assert_whole("gpu", &search.run_blocking(gpu()).unwrap(), &expected);
    assert_whole("cpu", &reference::pairs(&search).unwrap(), &expected);
}

#[test]
fn a_batch_has_the_pairs_of_each_system_and_none_between_them() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut parts: Vec<_> = (0..40)
        .map(|index| (cloud(&mut random, index % 9, 1.5), random_cell(&mut random, 1.0)))
        .collect();
    parts[4].0[0].x = 1e14;
    parts[4].1.periodic = [false; 3];
    let (mut expected, mut first_row) = (Vec::new(), 0);
    for (points, cell) in &parts {
        let own = brute_force(points, points, *cell, 1.25).into_iter().filter(is_forwards);
        expected.extend(own.map(|pair| Pair {
            i: pair.i + first_row,
            j: pair.j + first_row,
            ..pair
        }));
        first_row += points.len() as u32;
    }
    let mut systems: Vec<_> =
        parts.iter().map(|(points, cell)| System { points, unit_cell: Some(*cell) }).collect();
    let search = BatchSearch { systems: &systems, radius: 1.25 };
    assert_whole("gpu", &search.run_blocking(gpu()).unwrap(), &expected);
    assert_whole("cpu", &reference::batch(&search).unwrap(), &expected);

    assert!(BatchSearch { systems: &[], radius: 1.0 }.run_blocking(gpu()).unwrap().is_empty());
    systems[7].unit_cell = Some(UnitCell::new([DVec3::X; 3]));
    fails(reference::batch(&BatchSearch { systems: &systems, radius: 1.0 }), &["system 7", "flat"]);
}

#[test]
fn bad_cells_are_refused_by_name() {
    let (x, y, z) = (DVec3::X, DVec3::Y, DVec3::Z);
    for (vectors, radius, words) in [
        ([x, y, x * 0.1 + y * 0.2], 1.0, "flat"),
        ([x, y, DVec3::ZERO], 1.0, "vector c is [0, 0, 0]"),
        ([x, y * f64::NAN, z], 1.0, "vector b"),
        ([x, y, z], 1000.0, "8.0e9 periodic images"),
        ([x, y, z * 1e-10], 1.0, "periodic images"),
    ] {
        let search = in_cell(&[DVec3::ZERO], radius, UnitCell::new(vectors));
        fails(search.run_blocking(gpu()), &[words]);
        fails(reference::pairs(&search), &[words]);
    }
    fails(
        reference::pairs(&in_cell(&[x, x * 1e12], 1.0, UnitCell::new([x, y, z]))),
        &["1.0e12 cells apart"],
    );
    let thin = GridDesc {
        unit_cell: Some(UnitCell::new([x * 9.0, y * 9.0, z * 1.5])),
        ..Default::default()
    };
    fails(Grid::<Vec3>::new(gpu(), &thin), &["thickness of 1.5"]);
}

/// The distance to the nearest image of each pair that has one within 1.2.
fn nearest_images(
    points: &[DVec3],
    cell: UnitCell,
) -> std::collections::HashMap<(u32, u32), DVec3> {
    brute_force(points, points, cell, 1.2)
        .iter()
        .map(|pair| ((pair.i, pair.j), pair.vector))
        .collect()
}

#[test]
fn a_grid_in_a_skewed_cell_lists_the_nearest_images_under_every_plan() {
    let mut random = fastrand::Rng::with_seed(4);
    for (round, plan) in Plan::ALL.into_iter().enumerate() {
        let (cell, points) = (random_cell(&mut random, 4.5), cloud(&mut random, 500, 6.0));
        let (desc, gpu) =
            (GridDesc { unit_cell: Some(cell), plan, ..Default::default() }, &tunings()[round % 2]);
        let half = ListDesc { half: true, ..Default::default() };
        let mut lists = if round % 3 == 2 {
            let mut grid = Grid::precise(gpu, &desc, 3).unwrap();
            let split: Vec<_> = points
                .iter()
                .zip(0..)
                .map(|(&point, row)| grid.split(point, row).unwrap())
                .collect();
            gpu.run_blocking(|recorder| {
                grid.build(recorder, &Buffer::from_slice(gpu, "points", &split)?)
            })
            .unwrap();
            complete_lists(gpu, &grid, &half)
        } else {
            let (mut grid, narrow) = (
                Grid::<Vec3>::new(gpu, &desc).unwrap(),
                Vec::from_iter(points.iter().map(|point| point.as_vec3())),
            );
            gpu.run_blocking(|recorder| {
                grid.build(recorder, &Buffer::from_slice(gpu, "points", &narrow)?)
            })
            .unwrap();
            complete_lists(gpu, &grid, &half)
        };
        lists.check().unwrap();

        let (starts, others) = (
            lists.starts().read_blocking(gpu).unwrap(),
            lists.neighbors().read_blocking(gpu).unwrap(),
        );
        let list = |i: u32| {
            others[starts[i as usize] as usize..starts[i as usize + 1] as usize]
                .iter()
                .map(move |&j| [i.min(j), i.max(j)])
        };
        let mut found: Vec<_> = (0..points.len() as u32).flat_map(list).collect();
        found.sort_unstable();
        let vectors = nearest_images(&points, cell);
        assert!(found.len() > 200);
        assert_pairs((plan, cell), &found, points.len(), None, |i, j| {
            vectors.get(&(i as u32, j as u32)).map_or(9.0, |vector| vector.length())
        });
    }
}

fn complete_lists<T: teem::gpu::GpuType>(
    gpu: &teem::gpu::Gpu,
    grid: &Grid<T>,
    desc: &ListDesc,
) -> NeighborLists {
    let mut lists = NeighborLists::new(gpu, grid, desc).unwrap();
    lists.complete_blocking(gpu, |lists, recorder| lists.record(recorder, grid)).unwrap();
    lists
}

teem::gpu_struct! {
    struct Atom { position: teem::glam::Vec2, pull: teem::glam::Vec2, row: u32 }
}

#[test]
fn a_world_on_a_hexagonal_plane_sums_over_the_nearest_images_and_keeps_its_cell() {
    let cell = UnitCell {
        vectors: [dvec3(7.0, 0.0, 0.0), dvec3(-3.5, 6.062, 0.0), DVec3::Z],
        periodic: [true, true, false],
    };
    let points = Vec::from_iter(
        cloud(&mut fastrand::Rng::with_seed(5), 400, 12.0).iter().map(|point| point.with_z(0.0)),
    );
    let world_in = |cell| {
        let mut world = World::new(gpu(), 0);
        let atoms = world.pool::<Atom>(Default::default()).unwrap();
        let near = world
            .grid(atoms, "position", GridDesc { unit_cell: Some(cell), ..Default::default() })
            .unwrap();
        (world, atoms, near)
    };
    let (mut world, atoms, near) = world_in(cell);
    let source = wgsl(
        "alias Sum = vec2f;
        fn begin(me: Atom) -> Sum { return vec2(0.0); }
        fn pair(sum: ptr<function, Sum>, me: Atom, other: Atom, link: Link) { *sum += link.delta * (1.0 - link.distance_squared); }
        fn finish(me: ptr<function, Atom>, sum: Sum) { (*me).pull = sum; }",
    );
    let pull = world.kernel(atoms, source).interact("near", near).build().unwrap();
    let atom = |(point, row): (&DVec3, u32)| Atom {
        position: point.truncate().as_vec2(),
        pull: Default::default(),
        row,
    };
    world.spawn_batch(atoms, &Vec::from_iter(points.iter().zip(0..).map(atom))).unwrap();
    world.run_blocking(1, |step| step.build(near).and_then(|()| step.run(pull, &()))).unwrap();

    let mut expected = vec![DVec3::ZERO; points.len()];
    for pair in brute_force(&points, &points, cell, 1.0) {
        expected[pair.i as usize] += pair.vector * (1.0 - pair.vector.length_squared());
    }
    for entity in world.read_blocking(atoms).unwrap() {
        let Atom { pull, row, .. } = entity.value;
        assert!(
            pull.as_dvec2().abs_diff_eq(expected[row as usize].truncate(), 1e-4),
            "{row}: {pull}"
        );
    }

    let mut checkpoint = Checkpoint::default();
    world.save_blocking(&mut checkpoint).unwrap();
    let (mut upright, ..) = world_in(UnitCell::orthogonal(dvec3(7.0, 6.062, 0.0)));
    fails(
        upright.restore_blocking(&checkpoint),
        &["7 x [-3.5, 6.062, 0] x open", "7 x 6.062 x open"],
    );
}
