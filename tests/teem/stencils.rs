use teem::entities::PoolDesc;
use teem::glam::{IVec2, Vec2, ivec2, uvec2};
use teem::gpu::Gpu;
use teem::lattice::{Board, BoardDesc, Edges, Region, Stencil};
use teem::sims::wave::Levels;
use teem::sims::{Model, Setup, State};
use teem::wgpu;
use teem::world::World;

use crate::common::{fails, gpu, same, wgsl};

teem::gpu_struct! {
    #[derive(Default)]
    struct Patch { grains: i32, flow: Vec2 }
}

fn each_cell(size: IVec2) -> impl Iterator<Item = IVec2> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| ivec2(x, y)))
}

#[test]
fn a_stencil_sees_its_surroundings_on_any_board() {
    let small = Gpu::with_limits_blocking(wgpu::Limits {
        max_storage_buffer_binding_size: 16 << 10,
        ..Default::default()
    })
    .unwrap();
    let source = "fn next(me: Patch) -> Patch {
        return Patch(me.grains + params * neighbor(-3, 1).grains - neighbor(2, -16).grains, vec2f(my_position() + step_number()));
    }";
    for (gpu, size, edges) in [
        (gpu(), ivec2(1, 1), Edges::Torus),
        (gpu(), ivec2(37, 19), Edges::Dead),
        (&small, ivec2(20, 131), Edges::Torus),
        (&small, ivec2(20, 131), Edges::Dead),
    ] {
        let mut model: Vec<_> = each_cell(size)
            .map(|at| Patch { grains: 1 + at.x * 7 + at.y * at.y, flow: Vec2::ZERO })
            .collect();
        let mut board = Board::new(gpu, &BoardDesc { size: size.as_uvec2(), edges }).unwrap();
        let stencil = Stencil::new(gpu, &board, wgsl(source)).unwrap();
        gpu.run_blocking(|recorder| board.write(recorder, uvec2(0, 0), size.x as u32, &model))
            .unwrap();
        for step in 1..=3 {
            let grains = |at: IVec2| match at.rem_euclid(size) {
                wrapped if wrapped == at || edges == Edges::Torus => {
                    model[(wrapped.y * size.x + wrapped.x) as usize].grains
                }
                _ => 0,
            };
            model = each_cell(size)
                .map(|at| Patch {
                    grains: grains(at) + step * grains(at + ivec2(-3, 1))
                        - grains(at + ivec2(2, -16)),
                    flow: (at + step).as_vec2(),
                })
                .collect();
            gpu.run_blocking(|recorder| stencil.record(recorder, &mut board, &step)).unwrap();
        }
        same((size, edges), &board.read_blocking(gpu).unwrap(), &model);
        fails(
            Stencil::<Patch>::new(gpu, &board, wgsl("\nfn next(me: f32) -> f32 { return me; }")),
            &["test.wgsl:2", "fn next(me: Cell)"],
        );
    }
}

#[test]
fn the_host_writes_and_reads_a_region() {
    let mut board =
        Board::<u32>::new(gpu(), &BoardDesc { size: uvec2(5, 4), edges: Edges::Dead }).unwrap();
    let region = Region { corner: uvec2(2, 1), size: uvec2(3, 2) };
    let read = gpu().run_blocking(|recorder| {
        board
            .write(recorder, uvec2(3, 0), 2, &[1, 2, 3, 4])
            .and(board.read_region(recorder, region))
    });
    assert_eq!(read.unwrap().try_take().unwrap().ok(), Some(vec![0, 3, 4, 0, 0, 0]));
    fails(
        gpu().run_blocking(|recorder| board.write(recorder, uvec2(4, 0), 2, &[1, 2])),
        &["2x1", "5x4"],
    );
}

#[test]
fn entities_sample_a_board_and_deposit_into_it_whatever_their_capacity() {
    let run = |capacity| {
        let mut world = World::new(gpu(), 0);
        let board =
            Board::<Patch>::new(gpu(), &BoardDesc { size: uvec2(4, 1), edges: Edges::Torus })
                .unwrap();
        let slide = Stencil::new(
            gpu(),
            &board,
            wgsl("fn next(me: Patch) -> Patch { return neighbor(-1, 0); }"),
        )
        .unwrap();
        let (board, ants) = (
            world.add_board(board),
            world.pool::<i32>(PoolDesc { capacity, ..Default::default() }).unwrap(),
        );
        world.spawn_copies(ants, 0, 1000).unwrap();
        let source = "fn update(me: ptr<function, i32>) {
            *me = sand_get(vec2(sand_size().x + 1, -7)).grains;
            sand_deposit(vec2(-4, 0), Patch(-1, vec2(0.25, 0.0)));
            spawn(*me);
        }";
        let dig = world.kernel(ants, wgsl(source)).board("sand", board).build().unwrap();
        world
            .run_blocking(3, |step| step.run(dig, &()).and(step.apply(&slide, board, &())))
            .unwrap();
        (
            world.board(board).unwrap().read_blocking(gpu()).unwrap(),
            world.read_blocking(ants).unwrap()[0].value,
        )
    };
    let patches = [0, 4000, 2000, 1000]
        .map(|ants| Patch { grains: -ants, flow: Vec2::new(ants as f32 / 4.0, 0.0) });
    assert_eq!([run(0), run(20_000)], [(patches.to_vec(), -2000), (patches.to_vec(), -2000)]);
}

#[test]
fn a_crowd_on_one_cell_deposits_all_that_it_has() {
    let mut world = World::new(gpu(), 0);
    let board = Board::<f32>::new(gpu(), &BoardDesc { size: uvec2(4, 1), edges: Edges::Torus });
    let (board, ants) =
        (world.add_board(board.unwrap()), world.pool::<u32>(Default::default()).unwrap());
    world.spawn_copies(ants, 0, 100_000).unwrap();
    let source = "fn update(me: ptr<function, u32>) {
        sand_deposit(vec2(0, 0), 1.5);
        sand_deposit(vec2(1, 0), -65536.0);
        sand_deposit(vec2(2, 0), select(1e9, -1e9, my_handle().id % 2u == 0u));
        sand_deposit(vec2(3, 0), select(0.0, -0x1p-16f, my_handle().id == 7u));
    }";
    let dig = world.kernel(ants, wgsl(source)).board("sand", board).build().unwrap();
    world.run_blocking(1, |step| step.run(dig, &())).unwrap();
    let cells = world.board(board).unwrap().read_blocking(gpu()).unwrap();
    assert_eq!(cells, [150_000.0, -6_553_600_000.0, 0.0, -1.0 / 65_536.0]);
}

#[test]
fn wave_matches_the_naive_rule_on_both_back_ends() {
    let mut random = fastrand::Rng::with_seed(1);
    for size in [ivec2(1, 1), ivec2(2, 7), ivec2(45, 30)] {
        // Stretches of the highest level and of none reach both ends of the rule.
        let mut level = |at: IVec2| {
            [Levels::HIGHEST, random.u32(..256), random.u32(..=Levels::HIGHEST)]
                [(at.x / 6 + at.y / 5) as usize % 3]
        };
        let start = Levels {
            size: size.as_uvec2(),
            cells: each_cell(size).map(|at| level(at) | level(at + 3) << 16).collect(),
        };
        let mut cells = start.cells.clone();
        for _ in 0..20 {
            let cell = |at: IVec2| cells[at.rem_euclid(size).dot(ivec2(1, size.x)) as usize];
            let next = |at: IVec2| {
                let (s, l) =
                    (f64::from(cell(at) & 0xffff) / 256.0, f64::from(cell(at) >> 16) / 256.0);
                let around: f64 = each_cell(ivec2(3, 3))
                    .map(|offset| f64::from(cell(at + offset - 1) & 0xffff) / 256.0)
                    .sum();
                let m = ((around - s) / 8.0).floor();
                let next = if m >= 255.0 {
                    0.0
                } else if m <= 0.0 {
                    255.0
                } else {
                    (s + m - l).clamp(0.0, 255.0)
                };
                (next * 256.0) as u32 | cell(at) << 16
            };
            cells = each_cell(size).map(next).collect();
        }
        for backend in [Some(gpu()), None] {
            let mut wave = (Model::named("wave").unwrap().start)(
                backend,
                Setup { load: Some(State::Levels(start.clone())), ..Default::default() },
            )
            .unwrap();
            assert_eq!(
                wave.run_blocking(20).and(wave.state_blocking()).unwrap(),
                State::Levels(Levels { cells: cells.clone(), ..start })
            );
        }
    }
}
