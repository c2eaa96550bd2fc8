use teem::glam::{IVec2, UVec2, ivec2, uvec2};
use teem::gpu::Gpu;
use teem::lattice::{
    BoardDesc, Cells, Edges, LifeBoard, Neighborhood, Region, Rule, RuleOnBoard, reference,
};
use teem::sims::{Model, Setting, Setup};
use teem::wgpu;

use crate::common::{fails, gpu, new_gpu};

fn each_cell(size: UVec2) -> impl Iterator<Item = UVec2> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| uvec2(x, y)))
}

fn cells_of(size: UVec2, planes: u32, mut state: impl FnMut(UVec2) -> u8) -> Cells {
    let mut cells = Cells::new(size, planes).unwrap();
    each_cell(size).for_each(|at| cells.set(at, state(at)));
    cells
}

/// One generation, cell by cell.
fn naive(cells: &Cells, rule: &Rule, edges: Edges) -> Cells {
    let offsets =
        (0..9).map(|index| ivec2(index % 3 - 1, index / 3 - 1)).filter(|offset| {
            match rule.neighborhood {
                Neighborhood::Moore => *offset != IVec2::ZERO,
                Neighborhood::VonNeumann => offset.length_squared() == 1,
                Neighborhood::Hexagonal => offset.x != -offset.y,
            }
        });
    cells_of(cells.size(), rule.planes(), |at| {
        let place = |offset: IVec2| {
            if edges == Edges::Torus {
                (at.as_ivec2() + offset).rem_euclid(cells.size().as_ivec2())
            } else {
                at.as_ivec2() + offset
            }
        };
        let alive =
            offsets.clone().filter(|&offset| cells.get(place(offset).as_uvec2()) == 1).count();
        match cells.get(at) {
            0 => (rule.birth >> alive & 1) as u8,
            1 if rule.survival >> alive & 1 == 1 => 1,
            state => ((u16::from(state) + 1) % rule.states) as u8,
        }
    })
}

fn board_with(gpu: &Gpu, cells: &Cells, rule: Rule, edges: Edges) -> LifeBoard {
    let mut board = LifeBoard::new(gpu, &BoardDesc { size: cells.size(), edges }, rule).unwrap();
    gpu.run_blocking(|recorder| board.stamp(recorder, cells, IVec2::ZERO)).unwrap();
    board
}

fn assert_matches_naive(
    gpu: &Gpu,
    random: &mut fastrand::Rng,
    rule: Rule,
    size: UVec2,
    edges: Edges,
    generations: u64,
) {
    let mut cells = cells_of(size, rule.planes(), |_| {
        if random.u8(..4) == 0 { random.u16(..rule.states) as u8 } else { random.u8(..2) }
    });
    let (mut board, mut on_cpu) = (board_with(gpu, &cells, rule, edges), cells.clone());
    let population = gpu
        .run_blocking(|recorder| board.step(recorder, generations).and(board.population(recorder)))
        .unwrap();
    reference::step(&mut on_cpu, &rule, edges, generations).unwrap();
    (0..generations).for_each(|_| cells = naive(&cells, &rule, edges));
    let context = format!("{rule} on {size}, {edges:?}, after {generations}");
    assert!(on_cpu == cells, "CPU: {context}");
    assert!(board.read_blocking(gpu).unwrap() == cells, "GPU: {context}");
    assert_eq!(
        population.wait_blocking().unwrap()[0].total(),
        each_cell(size).filter(|&at| cells.get(at) > 0).count() as u64
    );
}

#[test]
fn random_rules_sizes_and_step_counts_match_the_naive_rule() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..36 {
        let neighborhood =
            [Neighborhood::Moore, Neighborhood::Hexagonal, Neighborhood::VonNeumann][round % 3];
        let [birth, survival] = [(); 2].map(|()| random.u16(..2 << neighborhood.size()));
        let rule =
            Rule { birth, survival, states: [2, 2, 3, 2, 4, 7, 2, 256][round % 8], neighborhood };
        let (size, edges) = (
            uvec2(random.u32(1..230), random.u32(1..70)),
            if random.bool() { Edges::Torus } else { Edges::Dead },
        );
        assert_matches_naive(gpu(), &mut random, rule, size, edges, [1, 3, 5, 23][round / 9]);
    }
}

#[test]
fn a_torus_wraps_at_its_true_width() {
    let mut random = fastrand::Rng::with_seed(2);
    // B1357/S1357 copies every pattern for ever, so even the narrowest board stays busy.
    for (width, height) in
        [(1, 1), (2, 9), (5, 2), (31, 20), (32, 33), (33, 17), (97, 3), (1000, 40)]
    {
        assert_matches_naive(
            gpu(),
            &mut random,
            "B1357/S02468".parse().unwrap(),
            uvec2(width, height),
            Edges::Torus,
            17,
        );
    }
}

#[test]
fn a_board_larger_than_a_binding_is_split() {
    let small = Gpu::with_limits_blocking(wgpu::Limits {
        max_storage_buffer_binding_size: 2048,
        ..Default::default()
    })
    .unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    for (rule, edges) in
        [("B3/S23", Edges::Torus), ("B03/S23", Edges::Dead), ("345/2/4", Edges::Torus)]
    {
        assert_matches_naive(
            &small,
            &mut random,
            rule.parse().unwrap(),
            uvec2(200, 190),
            edges,
            33,
        );
    }
    fails(
        LifeBoard::new(
            &small,
            &BoardDesc { size: uvec2(4000, 100), edges: Edges::Dead },
            Rule::LIFE,
        ),
        &["rows of 4000 cells", "2048"],
    );
    edits_match_the_host(&small, Edges::Torus);
}

#[test]
fn the_r_pentomino_has_116_cells_at_generation_1103() {
    let mut cells = Cells::from_rows(&[".OO", "OO.", ".O."])
        .unwrap()
        .placed(IVec2::splat(350), UVec2::splat(700), 1)
        .unwrap();
    let mut board = board_with(gpu(), &cells, Rule::LIFE, Edges::Dead);
    gpu().run_blocking(|recorder| board.step(recorder, 1103)).unwrap();
    reference::step(&mut cells, &Rule::LIFE, Edges::Dead, 1103).unwrap();
    assert!(cells.population() == 116 && board.read_blocking(gpu()).unwrap() == cells);
}

fn edits_match_the_host(gpu: &Gpu, edges: Edges) {
    let (mut random, size, rule) =
        (fastrand::Rng::with_seed(4), uvec2(150, 120), "23/3/4".parse().unwrap());
    let mut model = cells_of(size, 2, |_| random.u8(..4));
    let mut board = board_with(gpu, &model, rule, edges);
    for _ in 0..20 {
        let stamp =
            cells_of(uvec2(random.u32(..=150), random.u32(..=120)), random.u32(1..3), |_| {
                random.u8(..4)
            });
        let corner = ivec2(random.i32(-200..200), random.i32(-200..200));
        let place = |at: UVec2| {
            if edges == Edges::Torus {
                (corner + at.as_ivec2()).rem_euclid(size.as_ivec2())
            } else {
                corner + at.as_ivec2()
            }
        };
        each_cell(stamp.size()).for_each(|at| model.set(place(at).as_uvec2(), stamp.get(at)));
        let dots: Vec<_> = (0..300)
            .map(|_| (uvec2(random.u32(20..40), random.u32(..120)), random.u8(..4)))
            .collect();
        dots.iter().for_each(|&(at, state)| model.set(at, state));

        let region = Region {
            corner: uvec2(random.u32(..70), random.u32(..60)),
            size: uvec2(random.u32(..=80), random.u32(..=60)),
        };
        let read = gpu.run_blocking(|recorder| {
            board
                .stamp(recorder, &stamp, corner)
                .and(board.set_cells(recorder, &dots))
                .and(board.read_region(recorder, region))
        });
        assert!(
            read.unwrap().wait_blocking().unwrap()
                == cells_of(region.size, 2, |at| model.get(region.corner + at))
        );
    }
    assert!(board.read_blocking(gpu).unwrap() == model);
    fails(
        gpu.run_blocking(|recorder| board.set_cells(recorder, &[(uvec2(150, 0), 1)])),
        &["150x120"],
    );
    fails(
        gpu.run_blocking(|recorder| board.set_cells(recorder, &[(UVec2::ZERO, 4)])),
        &["state 4"],
    );

    gpu.run_blocking(|recorder| board.set_rule(recorder, Rule::LIFE)).unwrap();
    assert!(
        board.read_blocking(gpu).unwrap() == cells_of(size, 1, |at| (model.get(at) == 1).into())
    );
}

#[test]
fn the_host_stamps_sets_and_reads() {
    [Edges::Torus, Edges::Dead].into_iter().for_each(|edges| edits_match_the_host(gpu(), edges));
}

#[test]
fn a_dropped_encoder_leaves_the_board_as_it_was() {
    let blinker = Cells::from_rows(&[".....", ".....", ".OOO.", ".....", "....."]).unwrap();
    let mut board = board_with(gpu(), &blinker, Rule::LIFE, Edges::Dead);
    let mut encoder = gpu().device().create_command_encoder(&Default::default());
    board.step(&mut teem::gpu::Recorder::new(gpu(), &mut encoder), 3).unwrap();
    drop(encoder);
    assert!(board.generation().unwrap() == 0 && board.read_blocking(gpu()).unwrap() == blinker);
}

#[test]
fn rules_edges_and_states_change_while_it_runs_on_both_back_ends() {
    let [ours, theirs] = [Some(gpu()), None].map(|backend| {
        let setup = Setup {
            size: Some(uvec2(99, 70)),
            seed: 7,
            settings: vec![Setting::new("density", 0.3)],
            ..Default::default()
        };
        let mut life = (Model::named("life").unwrap().start)(backend, setup).unwrap();
        assert!((1950..2200).contains(&life.state_blocking().unwrap().count()));
        fails(life.set("rule", "B3/S23:T5,5"), &["99x70"]);
        [("rule", "B36/S23"), ("edges", "dead"), ("rule", "345/2/6"), ("rule", "Life")].map(
            |(key, value)| {
                life.set(key, value).and(life.run_blocking(1)).and(life.run_blocking(1)).unwrap();
                life.state_blocking().unwrap()
            },
        )
    });
    assert!(ours == theirs && ours[3].count() > 100);
}

#[test]
fn two_state_life_takes_two_bits_a_cell() {
    let gpu = new_gpu();
    let mut board = LifeBoard::new(
        &gpu,
        &BoardDesc { size: uvec2(1920, 1080), edges: Edges::Torus },
        Rule::LIFE,
    )
    .unwrap();
    gpu.run_blocking(|recorder| board.scatter(recorder, 0, 0.5).and(board.step(recorder, 1)))
        .unwrap();
    assert_eq!(8 * gpu.usage().bytes, 2 * 1920 * 1080);
}

#[test]
fn rules_are_read_in_every_spelling_or_refused_by_name() {
    for text in
        ["B3/S23", "b3/s23", "23/3", "S23/B3", "Life", "B3S23", "B3_S32", "23/3/2", "B3/S23/C2"]
    {
        assert_eq!(text.parse::<Rule>().unwrap(), Rule::LIFE, "{text}");
    }
    for (text, plain) in [
        ("b2/s34h", "B2/S34H"),
        ("B234", "B234/S"),
        ("/2/3", "/2/3"),
        ("B2/S/3", "/2/3"),
        ("g4b2s345", "345/2/4"),
        ("1/1V/5", "1/1/5V"),
        ("B0/S:p100,80", "B0/S:P100,80"),
        ("Life:T30", "B3/S23:T30,30"),
    ] {
        assert_eq!(text.parse::<RuleOnBoard>().unwrap().to_string(), plain);
    }
    for text in [
        "B3/S2-a3",
        "WireWorld",
        "LifeHistory",
        "R5,C0,M1,S34..58,B34..45,NM",
        "S23",
        "",
        "3",
        "B9/S",
        "B5/S1V",
        "B3/S23/B4",
        "23/3/257",
        "B3/S23é",
    ] {
        fails(text.parse::<RuleOnBoard>(), &[text.trim_start_matches("23/3/")]);
    }
    for suffix in ["K30*,20", "T30+5,20", "S30", "C30,20", "T0,20", "P30,0", ""] {
        fails(format!("B3/S23:{suffix}").parse::<RuleOnBoard>(), &["topology", suffix]);
    }
}
