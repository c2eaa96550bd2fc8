//! The grid on the caller's own buffers: loops, lists and interactions.

use teem::glam::{DVec3, UVec2, Vec2, Vec3};
use teem::gpu::{Bindings, Buffer, Column, Gpu, GpuCount, Shader};
use teem::spatial::{Axis, Grid, GridDesc, Interaction, ListDesc, NeighborLists, Plan};

use crate::common::{
    assert_pairs, fails, gpu, nearest_image, new_gpu, random_point, same, tunings, wgsl,
};

/// On a lattice of 64ths, where distances are exact.
fn cloud(seed: u64, count: usize, extent: f32) -> Vec<Vec3> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| (random_point(&mut random, extent) * 64.0).round() / 64.0).collect()
}

/// For each point, how many neighbours it has and the sum of their indices.
fn brute_force(points: &[Vec3], period: DVec3) -> Vec<UVec2> {
    let sums = |(i, me): (usize, &Vec3)| {
        let is_near = |&j: &usize| {
            j != i && nearest_image((points[j] - me).as_dvec3(), period).length() < 1.0
        };
        (0..points.len()).filter(is_near).map(|j| UVec2::new(1, j as u32)).sum()
    };
    points.iter().enumerate().map(sums).collect()
}

const TALLY: &str = "
    var<storage, read_write> sums: array<vec2u>;
    var<storage, read_write> orders: array<u32>;
    struct Sum { tally: vec2u, order: u32 }
    fn begin(slot: u32, me: Point3) -> Sum { return Sum(); }
    fn pair(sum: ptr<function, Sum>, me: Point3, other: Point3, link: Link) {
        *sum = Sum(sum.tally + vec2(1u, other.index), sum.order * 31u + other.index);
    }
    fn finish(slot: u32, me: Point3, sum: Sum) { sums[me.index] = sum.tally; orders[me.index] = sum.order; }";

struct Tally {
    gpu: Gpu,
    grid: Grid<Vec3>,
    interaction: Interaction,
}

impl Tally {
    fn new(gpu: &Gpu, desc: &GridDesc) -> Self {
        let grid = Grid::new(gpu, desc).unwrap();
        Self {
            gpu: gpu.clone(),
            interaction: Interaction::new(gpu, &grid, Shader::new("tally").source(wgsl(TALLY)))
                .unwrap(),
            grid,
        }
    }

    /// The sums, and a hash of the order in which each point met its neighbours.
    fn run(&mut self, points: &[Vec3]) -> (Vec<UVec2>, Vec<u32>) {
        let points = Buffer::from_slice(&self.gpu, "points", points).unwrap();
        let (sums, orders) = (
            Buffer::new(&self.gpu, "sums", points.len()).unwrap(),
            Buffer::new(&self.gpu, "orders", points.len()).unwrap(),
        );
        let bindings = Bindings::new().buffer("sums", &sums).buffer("orders", &orders);
        self.gpu
            .run_blocking(|recorder| {
                self.grid
                    .build(recorder, &points)
                    .and(self.interaction.record(recorder, &self.grid, &bindings))
            })
            .unwrap();
        self.interaction.check().unwrap();
        (sums.read_blocking(&self.gpu).unwrap(), orders.read_blocking(&self.gpu).unwrap())
    }
}

#[test]
fn one_interaction_runs_under_every_plan_and_meets_neighbours_in_one_order() {
    let points = cloud(1, 1500, 5.0);
    let bounded = [Axis::Bounded { min: -3.0, max: 4.0 }; 3];
    let periodic = [Axis::repeating(7.0), Axis::Unbounded, Axis::repeating(2.5)];
    for (gpu, (axes, period)) in
        tunings().iter().zip([(periodic, DVec3::new(7.0, 0.0, 2.5)), (bounded, DVec3::ZERO)])
    {
        let (expected, mut tally) = (
            brute_force(&points, period),
            Tally::new(gpu, &GridDesc { axes, ..Default::default() }),
        );
        let (_, order) = tally.run(&points);
        for plan in Plan::ALL {
            tally.grid.set_desc(&GridDesc { axes, plan, ..Default::default() }).unwrap();
            // The first run finds no room for its lists, and the second has it.
            let (first, second) = (tally.run(&points), tally.run(&points));
            same(plan, &first.0, &expected);
            assert!(first == second && (plan == Plan::Direct || first.1 == order), "{plan}");
        }
    }
}

#[test]
fn cells_that_hash_alike_give_no_repeated_or_false_pair() {
    // Far more cells are occupied or searched than the table has buckets.
    let (sites, offsets) = (cloud(2, 500, 3000.0), cloud(3, 2000, 0.6));
    let points: Vec<_> =
        offsets.iter().zip(sites.iter().cycle()).map(|(offset, site)| site + offset).collect();
    for plan in [Plan::Auto, Plan::CombinedCellCell, Plan::MergedCellList] {
        same(
            plan,
            &Tally::new(gpu(), &GridDesc { plan, ..Default::default() }).run(&points).0,
            &brute_force(&points, DVec3::ZERO),
        );
    }
}

#[test]
fn a_far_point_costs_no_memory() {
    let bytes = |far: f32| {
        let (gpu, mut points) = (new_gpu(), cloud(4, 20_000, 15.0));
        points.push(Vec3::splat(far));
        let mut tally = Tally::new(&gpu, &GridDesc::default());
        tally.run(&points);
        gpu.usage().bytes
    };
    assert_eq!(bytes(1e6), bytes(0.0));
}

#[test]
fn a_skin_keeps_the_order_until_something_has_moved_far_enough() {
    for gpu in tunings() {
        let (mut points, mut tally) =
            (cloud(5, 1000, 4.0), Tally::new(&gpu, &GridDesc { skin: 0.5, ..Default::default() }));
        assert_eq!(tally.grid.plan(), Plan::EntityList);
        let (velocities, mut sorts) = (cloud(6, 1000, 0.03), Vec::new());
        let sorts_kernel = Shader::new("sorts").import(tally.grid.wgsl("near")).source(wgsl(
            "var<storage, read_write> sorts: u32;
             @compute @workgroup_size(WORKGROUP_SIZE) fn main() { sorts = near_grid.sorts; }",
        ));
        let (sorts_kernel, counter) = (
            sorts_kernel.kernel(&gpu, "main").unwrap(),
            Buffer::<u32>::new(&gpu, "counts", 1).unwrap(),
        );
        for step in 0..12 {
            same(step, &tally.run(&points).0, &brute_force(&points, DVec3::ZERO));
            gpu.run_blocking(|recorder| {
                recorder.dispatch(
                    &sorts_kernel,
                    1,
                    &tally.grid.bindings("near").buffer("sorts", &counter),
                )
            })
            .unwrap();
            sorts.push(counter.read_blocking(&gpu).unwrap()[0]);
            points.iter_mut().zip(&velocities).for_each(|(point, velocity)| *point += velocity);
        }
        // The fastest go √3/32 a step, so pass a quarter in five.
        assert_eq!(sorts, [1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3]);
    }
}

#[test]
fn a_loop_in_any_kernel_finds_neighbours_in_any_buffer() {
    teem::gpu_struct! { struct Sprite { color: [f32; 3], position: Vec2, depth: f32 } }
    let points: Vec<_> = cloud(7, 30_000, 10.0).iter().map(|point| point.with_z(0.0)).collect();
    let sprites: Vec<_> = points
        .iter()
        .map(|point| Sprite { color: [9.0; 3], position: point.truncate(), depth: 9.0 })
        .collect();
    let sprites = Buffer::from_slice(gpu(), "sprites", &sprites).unwrap();
    let (count, word) = (
        GpuCount::new(gpu(), 30_000).unwrap(),
        Buffer::from_slice(gpu(), "counts", &[2000u32]).unwrap(),
    );

    let mut grid = Grid::<Vec2>::new(gpu(), &GridDesc::default()).unwrap();
    let shader = Shader::new("loop").import(grid.wgsl("near")).source(wgsl(
        "var<storage, read_write> sums: array<vec2u>;
         @compute @workgroup_size(WORKGROUP_SIZE)
         fn main(@builtin(global_invocation_id) id: vec3u) {
             let me = invocation_index(id);
             if me >= near_count() { return; }
             var search = near_search(near_position(me));
             while near_next(&search) {
                 for (var slot = search.start; slot < search.end; slot++) {
                     let delta = near_delta(near_position(me), near_position(slot));
                     if slot != me && dot(delta, delta) < near_radius_squared() { sums[near_index(me)] += vec2(1u, near_index(slot)); }
                 }
             }
         }",
    ));
    let (kernel, sums) =
        (shader.kernel(gpu(), "main").unwrap(), Buffer::<UVec2>::new(gpu(), "sums", 2000).unwrap());
    gpu()
        .run_blocking(|recorder| {
            count.copy_from(recorder, &word, 0)?;
            grid.build(recorder, Column::new(&sprites, 32, 16, &count)?)?;
            recorder.dispatch(&kernel, grid.count(), &grid.bindings("near").buffer("sums", &sums))
        })
        .unwrap();
    same("sums", &sums.read_blocking(gpu()).unwrap(), &brute_force(&points[..2000], DVec3::ZERO));
}

fn listed_pairs(lists: &NeighborLists, rows: usize) -> Vec<[u32; 2]> {
    let (starts, neighbors) = (
        lists.starts().read_blocking(gpu()).unwrap(),
        lists.neighbors().read_blocking(gpu()).unwrap(),
    );
    let row = |i: usize| {
        neighbors[starts[i] as usize..starts[i + 1] as usize].iter().map(move |&j| [i as u32, j])
    };
    let mut pairs: Vec<_> = (0..rows).flat_map(row).collect();
    pairs.sort_unstable();
    pairs
}

#[test]
fn lists_are_whole_or_say_how_much_room_they_need() {
    let (points, queries) = (cloud(8, 800, 3.0), cloud(9, 300, 4.0));
    let built = |points: &[Vec3]| {
        let (mut grid, points) = (
            Grid::<Vec3>::new(gpu(), &GridDesc::default()).unwrap(),
            Buffer::from_slice(gpu(), "points", points).unwrap(),
        );
        gpu().run_blocking(|recorder| grid.build(recorder, &points)).unwrap();
        grid
    };
    let (grid, query_grid) = (built(&points), built(&queries));
    let distance = |from: &[Vec3], i: usize, j: usize| f64::from(from[i].distance(points[j]));

    let mut lists =
        NeighborLists::new(gpu(), &grid, &ListDesc { capacity: 100, half: false }).unwrap();
    gpu().run_blocking(|recorder| lists.record(recorder, &grid)).unwrap();
    let entries: u32 = brute_force(&points, DVec3::ZERO).iter().map(|sum| sum.x).sum();
    fails(lists.check(), &["room for 100", &entries.to_string()]);
    gpu().run_blocking(|recorder| lists.record(recorder, &grid)).unwrap();
    lists.check().unwrap();
    assert_pairs("full", &listed_pairs(&lists, 800), 800, Some(800), |i, j| {
        if i == j { 2.0 } else { distance(&points, i, j) }
    });

    let mut half = NeighborLists::new(gpu(), &grid, &ListDesc { capacity: 0, half: true }).unwrap();
    half.complete_blocking(gpu(), |lists, recorder| lists.record(recorder, &grid)).unwrap();
    let mut pairs: Vec<_> =
        listed_pairs(&half, 800).iter().map(|&[i, j]| [i.min(j), i.max(j)]).collect();
    pairs.sort_unstable();
    assert_pairs("half", &pairs, 800, None, |i, j| distance(&points, i, j));

    let mut between =
        NeighborLists::between(gpu(), &query_grid, &grid, &ListDesc::default()).unwrap();
    between
        .complete_blocking(gpu(), |lists, recorder| {
            lists.record_between(recorder, &query_grid, &grid)
        })
        .unwrap();
    assert_pairs("between", &listed_pairs(&between, 300), 300, Some(800), |i, j| {
        distance(&queries, i, j)
    });
}

#[test]
fn points_that_are_not_finite_harm_nobody_and_are_reported() {
    let mut points = cloud(10, 600, 3.0);
    (points[5].y, points[77].x, points[300]) = (f32::NAN, f32::INFINITY, Vec3::NAN);
    for plan in [Plan::Auto, Plan::Direct, Plan::CombinedCellCell, Plan::MergedCellList] {
        let mut tally = Tally::new(gpu(), &GridDesc { plan, ..Default::default() });
        same(plan, &tally.run(&points).0, &brute_force(&points, DVec3::ZERO));
        fails(tally.grid.check(), &["3 of", "NaN"]);
    }
}

#[test]
fn a_query_with_70_000_candidates_outlasts_the_loop_limit() {
    let (crowd, queries) =
        (cloud(11, 70_000, 0.25), [Vec3::ZERO, Vec3::splat(50.0), Vec3::splat(0.1)]);
    let sums = Buffer::<UVec2>::new(gpu(), "sums", 3).unwrap();
    let bindings = Bindings::new()
        .buffer("sums", &sums)
        .buffer("orders", &Buffer::<u32>::new(gpu(), "orders", 3).unwrap());
    let [crowd, queries] =
        [&crowd[..], &queries].map(|points| Buffer::from_slice(gpu(), "points", points).unwrap());
    let [mut grid, mut query_grid] =
        [(); 2].map(|()| Grid::<Vec3>::new(gpu(), &GridDesc::default()).unwrap());
    let mut interaction =
        Interaction::between(gpu(), &query_grid, &grid, Shader::new("tally").source(wgsl(TALLY)))
            .unwrap();
    for plan in Plan::ALL {
        grid.set_desc(&GridDesc { plan, ..Default::default() }).unwrap();
        gpu()
            .run_blocking(|recorder| {
                recorder.clear(&sums, 0..3)?;
                grid.build(recorder, &crowd).and(query_grid.build(recorder, &queries))?;
                interaction.record_between(recorder, &query_grid, &grid, &bindings)
            })
            .unwrap();
        interaction.check().unwrap();
        let all = UVec2::new(70_000, 35_000 * 69_999);
        assert_eq!(sums.read_blocking(gpu()).unwrap(), [all, UVec2::ZERO, all], "{plan}");
    }
}
