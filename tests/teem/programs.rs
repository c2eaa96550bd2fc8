//! Random programs, against a plain model of what a step means.
//!
//! All numbers are exact, and no result depends on an entity's index or id, so the model knows an
//! entity by its key and has nothing of grids, scratch or capacities.

use std::collections::HashMap;

use teem::entities::{Handle, PoolDesc, Random, Spawned};
use teem::glam::Vec2;
use teem::gpu::{Gpu, Shader, Source};
use teem::spatial::{GridDesc, Plan};
use teem::world::{EntityKernel, PoolGrid, Step, World};

use crate::common::{gpu, same};

teem::gpu_struct! {
    /// It fills its record, which must therefore widen for births.
    #[derive(Default)]
    struct Agent { position: Vec2, value: u32, tally: u32, mate: Handle }
}

/// Positions are in eighths, so no pair is near this distance.
const RADIUS: f32 = 1.03;
/// The pool of each grid. The second has a skin.
const GRIDS: [usize; 3] = [0, 0, 1];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Deed {
    Move,
    Read,
    Add,
    Claim,
    Forget,
    Kill,
    Toggle,
    Breed,
    BreedOthers,
    Emit,
    Die,
}

/// In the order that a kernel does them. `dice` is its first random number.
const DEEDS: [(Deed, &str); 11] = [
    (Deed::Move, "me.position += vec2f(vec2(dice >> 8u, dice >> 16u) % 9u) / 8.0 - 0.5;"),
    (
        Deed::Read,
        "me.value += others_get(me.mate).value + u32(others_is_alive(me.mate)) + others_count();",
    ),
    (Deed::Add, "others_add_tally(best, me.value);"),
    (Deed::Claim, "others_claim_mate_with_priority(best, f32(my_handle().key >> 8u));"),
    (Deed::Forget, "if dice % 3u == 0u { me.mate = Handle(); }"),
    (Deed::Kill, "if dice % 29u == 0u { others_despawn(best); }"),
    (Deed::Toggle, "if dice % 7u == 0u { others_set_enabled(me.mate, dice % 2u == 0u); }"),
    (
        Deed::Breed,
        "for (var i = 0u; i < litter(1u); i++) { spawn(Agent(me.position, random_bits(9u + i), 0u, best)); }",
    ),
    (
        Deed::BreedOthers,
        "for (var i = 0u; i < litter(2u); i++) { others_spawn(Agent(-me.position, i, 0u, my_handle())); }",
    ),
    (Deed::Emit, "for (var i = 0u; i < litter(3u) + dice % 2u; i++) { news_emit(me.value + i); }"),
    (Deed::Die, "if dice % 11u == 0u { despawn(); }"),
];

/// How a kernel meets a grid.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Sight {
    Blind,
    Interacts,
    ReadsSlots,
}

#[derive(Debug)]
struct Kernel {
    name: &'static str,
    pool: usize,
    /// Its `others` are this grid's pool.
    grid: usize,
    sight: Sight,
    deeds: Vec<Deed>,
    is_in_library: bool,
}

impl Kernel {
    fn at_random(random: &mut fastrand::Rng, sight: Sight) -> Self {
        Self {
            name: ["a.wgsl", "b.wgsl"][random.usize(..2)],
            pool: random.usize(..3) / 2,
            grid: random.usize(..GRIDS.len()),
            sight,
            deeds: DEEDS.iter().map(|(deed, _)| *deed).filter(|_| random.f32() < 0.6).collect(),
            is_in_library: random.bool(),
        }
    }

    /// Its own file, and what that imports.
    fn wgsl(&self) -> (Source, Shader) {
        let deeds = DEEDS.iter().filter(|(deed, _)| self.deeds.contains(deed));
        let deeds: String = deeds.map(|(_, line)| *line).collect();
        let act = format!(
            "fn litter(stream: u32) -> u32 {{ return select(0u, params, random_bits(stream) % 16u == 0u); }}
            fn act(me: ptr<function, Agent>, seen: u32, best: Handle) {{
                let dice = random_bits(0u);
                me.value = me.value * 31u + me.tally + seen + dice;
                {deeds}
            }}"
        );
        let hooks = match self.sight {
            Sight::Blind => "fn update(me: ptr<function, Agent>) { act(me, 0u, me.mate); }",
            Sight::ReadsSlots => {
                "fn update(me: ptr<function, Agent>) {
                    var seen = 0u;
                    for (var slot = 0u; slot < near_count(); slot++) {
                        seen += near_handle(slot).key * (near_entity(slot).tally + u32(i32(8.0 * near_position(slot).x)));
                    }
                    act(me, seen, me.mate);
                }"
            }
            Sight::Interacts => {
                "struct Sum { seen: u32, best: Handle }
                fn begin(me: Agent) -> Sum { return Sum(); }
                fn pair(sum: ptr<function, Sum>, me: Agent, other: Agent, link: Link) {
                    sum.seen += 3u * other.value + other.tally + u32(64.0 * link.distance_squared) + u32(i32(8.0 * link.delta.y));
                    if near_handle(link.other_slot).key > sum.best.key { sum.best = near_handle(link.other_slot); }
                }
                fn finish(me: ptr<function, Agent>, sum: Sum) { act(me, sum.seen, sum.best); }"
            }
        };
        let [own, shared] = if self.is_in_library { ["", &act] } else { [&act, ""] };
        let library = Shader::new("shared").source(Source::new("shared.wgsl", shared.to_owned()));
        (
            Source::new(format!("some/folder/{}", self.name), format!("{hooks}{own}")),
            library.into_library(),
        )
    }
}

#[derive(Clone, Copy, Debug)]
enum Call {
    Build(usize),
    /// With the size of a litter.
    Run(usize, u32),
}

#[derive(Clone, Copy, Default)]
struct Being {
    key: u32,
    extension: u32,
    position: Vec2,
    value: u32,
    tally: u32,
    mate: u32,
    is_disabled: bool,
    is_dying: bool,
}

/// An entity as it is compared: its key, its numbers, and whether it is disabled.
type Row = (u32, [i32; 2], u32, u32, u32, bool);
/// Its step, its sender's key and its value.
type News = (u64, u32, u32);

struct Model {
    seed: u64,
    steps: u64,
    pools: [Vec<Being>; 2],
    newborn: [Vec<Being>; 2],
    /// For each grid, where each entity was at the build, unless it was disabled.
    built: [Vec<Option<Vec2>>; 3],
    runs: HashMap<&'static str, u32>,
    /// The events of each run.
    news: Vec<Vec<News>>,
}

impl Model {
    fn step(&mut self, kernels: &[Kernel], calls: &[Call], is_edit: bool) {
        if !is_edit {
            self.steps += 1;
            self.runs.clear();
        }
        for call in calls {
            match *call {
                Call::Build(grid) => {
                    let place = |being: &Being| (!being.is_disabled).then_some(being.position);
                    self.built[grid] = self.pools[GRIDS[grid]].iter().map(place).collect();
                }
                Call::Run(kernel, litter) => self.run(&kernels[kernel], litter),
            }
        }
        for (pool, newborn) in self.pools.iter_mut().zip(&mut self.newborn) {
            pool.retain(|being| !being.is_dying);
            pool.append(newborn);
        }
    }

    /// What the `index`th entity sees, and the key of the other that it picks.
    fn look(&self, kernel: &Kernel, index: usize, others: &[Being]) -> (u32, u32) {
        let (me, eighths) = (self.pools[kernel.pool][index], |x: f32| (8.0 * x) as i32 as u32);
        let is_own = kernel.pool == GRIDS[kernel.grid];
        match kernel.sight {
            Sight::Blind => (0, me.mate),
            Sight::ReadsSlots => {
                let term =
                    |it: &Being| it.key.wrapping_mul(it.tally.wrapping_add(eighths(it.position.x)));
                (others.iter().map(term).fold(0, u32::wrapping_add), me.mate)
            }
            Sight::Interacts => {
                let built = &self.built[kernel.grid];
                let here = if is_own { built[index] } else { Some(me.position) };
                let meets = |other: &usize| {
                    let is_near =
                        here.zip(built[*other]).is_some_and(|(a, b)| a.distance(b) < RADIUS);
                    is_near && !(is_own && *other == index)
                };
                (0..others.len()).filter(meets).map(|other| others[other]).fold(
                    (0, 0),
                    |(seen, best), it| {
                        let delta = it.position - me.position;
                        let terms = [
                            it.value.wrapping_mul(3),
                            it.tally,
                            (64.0 * delta.length_squared()) as u32,
                            eighths(delta.y),
                        ];
                        (terms.into_iter().fold(seen, u32::wrapping_add), it.key.max(best))
                    },
                )
            }
        }
    }

    fn run(&mut self, kernel: &Kernel, litter: u32) {
        let run = self.runs.entry(kernel.name).or_default();
        let random = Random::of_kernel(self.seed, self.steps, kernel.name, *run);
        *run += 1;
        let (target, mut news) = (GRIDS[kernel.grid], Vec::new());
        let others = self.pools[target].clone();
        let index_of: HashMap<_, _> =
            others.iter().enumerate().map(|(index, it)| (it.key, index)).collect();
        // What is done to others, by whom, with what number.
        let mut posted = Vec::new();

        for index in 0..self.pools[kernel.pool].len() {
            let mut me = self.pools[kernel.pool][index];
            if me.is_disabled || me.is_dying {
                continue;
            }
            let (random, (seen, best)) =
                (random.extended(me.extension), self.look(kernel, index, &others));
            let key = me.key;
            let draw = |stream| random.bits(key, stream).x;
            let (dice, litter) =
                (draw(0), |stream| if draw(stream) % 16 == 0 { litter } else { 0 });
            me.value = [me.tally, seen, dice]
                .into_iter()
                .fold(me.value.wrapping_mul(31), u32::wrapping_add);
            let mut births = [0; 2];
            let mut bear = |pool: usize, position, value, mate| {
                let [key, extension] = [Random::child_key, Random::child_extension]
                    .map(|of| of(random, key, pool as u32, births[pool]));
                births[pool] += 1;
                self.newborn[pool].push(Being {
                    key,
                    extension,
                    position,
                    value,
                    mate,
                    ..Default::default()
                });
            };
            for &deed in &kernel.deeds {
                match deed {
                    Deed::Move => {
                        me.position += Vec2::from([dice >> 8, dice >> 16].map(|it| (it % 9) as f32))
                            / 8.0
                            - 0.5
                    }
                    Deed::Read => {
                        let mate = index_of
                            .get(&me.mate)
                            .map_or(0, |&it| others[it].value.wrapping_add(1));
                        me.value = me.value.wrapping_add(mate).wrapping_add(others.len() as u32);
                    }
                    Deed::Add => posted.push((deed, best, me.value)),
                    Deed::Claim => posted.push((deed, best, key)),
                    Deed::Forget if dice % 3 == 0 => me.mate = 0,
                    Deed::Kill if dice % 29 == 0 => posted.push((deed, best, 0)),
                    Deed::Toggle if dice % 7 == 0 => {
                        posted.push((deed, me.mate, u32::from(dice % 2 == 0)))
                    }
                    Deed::Breed => (0..litter(1))
                        .for_each(|i| bear(kernel.pool, me.position, draw(9 + i), best)),
                    Deed::BreedOthers => {
                        (0..litter(2)).for_each(|i| bear(target, -me.position, i, key))
                    }
                    Deed::Emit => news.extend(
                        (0..litter(3) + dice % 2)
                            .map(|i| (self.steps, key, me.value.wrapping_add(i))),
                    ),
                    Deed::Die if dice % 11 == 0 => me.is_dying = true,
                    _ => {}
                }
            }
            self.pools[kernel.pool][index] = me;
        }

        // The highest claim comes first, and disabling last.
        posted.sort_by_key(|&(.., number)| std::cmp::Reverse(number));
        for (deed, key, number) in posted {
            let Some(other) = index_of.get(&key).map(|&it| &mut self.pools[target][it]) else {
                continue;
            };
            match deed {
                Deed::Add => other.tally = other.tally.wrapping_add(number),
                Deed::Claim if other.mate == 0 => other.mate = number,
                Deed::Kill => other.is_dying = true,
                Deed::Toggle => other.is_disabled = number == 0,
                _ => {}
            }
        }
        self.news.push(news);
    }

    fn rows(&self, pool: usize) -> Vec<Row> {
        let row = |it: &Being| {
            (
                it.key,
                (8.0 * it.position).as_ivec2().into(),
                it.value,
                it.tally,
                it.mate,
                it.is_disabled,
            )
        };
        sorted(self.pools[pool].iter().map(row))
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items
}

/// The calls of one step, with each grid built before a kernel needs it.
fn calls_at_random(random: &mut fastrand::Rng, kernels: &[Kernel], litter: u32) -> Vec<Call> {
    let (mut calls, mut built) = (Vec::new(), Vec::new());
    for _ in 0..random.usize(1..6) {
        let index = random.usize(..kernels.len());
        let Kernel { pool, grid, sight, .. } = kernels[index];
        let mut builds = Vec::from_iter((random.u8(..4) == 0).then(|| random.usize(..GRIDS.len())));
        let last_of_its_pool =
            built.iter().chain(&builds).rfind(|&&other: &&usize| GRIDS[other] == GRIDS[grid]);
        let must_be_last =
            sight == Sight::Interacts && pool == GRIDS[grid] && last_of_its_pool != Some(&grid);
        builds.extend(
            (must_be_last || (sight != Sight::Blind && !built.contains(&grid))).then_some(grid),
        );
        calls.extend(builds.iter().map(|&grid| Call::Build(grid)));
        built.extend(builds);
        let runs = if random.u8(..4) == 0 { random.usize(2..7) } else { 1 };
        calls.extend(
            (0..runs).map(|run| Call::Run(index, if run == 0 { litter } else { litter.min(1) })),
        );
    }
    calls
}

fn record(
    step: &mut Step,
    calls: &[Call],
    grids: &[PoolGrid<Agent>],
    kernels: &[EntityKernel<u32>],
) -> teem::Result<()> {
    calls.iter().try_for_each(|call| match *call {
        Call::Build(grid) => step.build(grids[grid]),
        Call::Run(kernel, litter) => step.run(kernels[kernel], &litter),
    })
}

/// Returns how many entities and events it has compared.
fn check_program(gpu: &Gpu, seed: u64) -> teem::Result<[usize; 2]> {
    let random = &mut fastrand::Rng::with_seed(seed);
    let sights = [
        Sight::Interacts,
        Sight::Blind,
        [Sight::ReadsSlots, Sight::Interacts][seed as usize / 2 % 2],
    ];
    let kernels = sights.map(|sight| Kernel::at_random(random, sight));
    let (plan, through_run) = (Plan::ALL[seed as usize % Plan::ALL.len()], seed.is_multiple_of(2));

    let mut world = World::new(gpu, seed);
    let desc = PoolDesc { capacity: random.u32(..4), ..Default::default() };
    let (pools, news) = ([world.pool::<Agent>(desc)?, world.pool(desc)?], world.events::<u32>(1)?);
    let (mut grids, mut compiled) = (Vec::new(), Vec::new());
    for (pool, skin) in GRIDS.into_iter().zip([0.0, 0.9, 0.0]) {
        grids.push(world.grid(
            pools[pool],
            "position",
            GridDesc { radius: RADIUS, skin, plan, ..Default::default() },
        )?);
    }
    let mut model = Model {
        seed,
        steps: 0,
        pools: Default::default(),
        newborn: Default::default(),
        built: Default::default(),
        runs: HashMap::new(),
        news: Vec::new(),
    };
    let (mut spawned, mut compared) = ([0; 2], [0; 2]);

    for round in 0..8 {
        for pool in 0..2 {
            let place = |random: &mut fastrand::Rng| {
                Vec2::from([(); 2].map(|()| random.i32(-40..40) as f32 / 8.0))
            };
            let count = random.u32(..if model.pools[pool].len() < 40 { 90 } else { 3 });
            let agents: Vec<_> = (0..count)
                .map(|value| Agent { position: place(random), value, ..Default::default() })
                .collect();
            let handles = world.spawn_batch(pools[pool], &agents)?;
            let being = |(handle, it): (Handle, &Agent)| Being {
                key: handle.key,
                position: it.position,
                value: it.value,
                ..Default::default()
            };
            model.pools[pool].extend(handles.iter().zip(&agents).map(being));
            spawned[pool] += count;

            let doomed =
                Spawned::first(seed, pool as u32, spawned[pool]).get(random.u32(..=spawned[pool]));
            world.despawn(pools[pool], doomed)?;
            model.pools[pool].retain(|being| being.key != doomed.key);
            if model.pools[pool].len() > 400 {
                world.despawn_ids(pools[pool], Handle::FIRST_BORN_ID..u32::MAX)?;
                model.pools[pool].retain(|being| being.extension == 0);
            }
        }
        // Kernels come as the world goes on, so that pools with entities in them have to widen.
        if let Some(kernel) = kernels.get(round) {
            let (source, library) = kernel.wgsl();
            let builder = world
                .kernel(pools[kernel.pool], source)
                .params()
                .import(library)
                .events("news", news);
            let builder = builder.pool("others", pools[GRIDS[kernel.grid]]);
            compiled.push(match kernel.sight {
                Sight::Blind => builder.build()?,
                Sight::Interacts => builder.interact("near", grids[kernel.grid]).build()?,
                Sight::ReadsSlots => builder.grid("near", grids[kernel.grid]).build()?,
            });
        }

        let known = &kernels[..compiled.len()];
        let encoder = || gpu.device().create_command_encoder(&Default::default());
        if random.bool() {
            let calls = calls_at_random(random, known, 2);
            world.advance(&mut encoder(), 2, |step| record(step, &calls, &grids, &compiled))?;
        }
        let mut submitted = encoder();
        if random.u8(..3) == 0 {
            let calls = calls_at_random(random, known, 1);
            world.edit(&mut submitted, |step| record(step, &calls, &grids, &compiled))?;
            model.step(known, &calls, true);
        }
        let (first, steps) = (model.steps, random.u64(1..5));
        let script: Vec<_> = (1..=steps)
            .map(|step| {
                let is_burst = step == steps
                    && round % 3 == 2
                    && model.pools.iter().all(|pool| pool.len() < 500);
                let calls = calls_at_random(random, known, if is_burst { 120 } else { 1 });
                model.step(known, &calls, false);
                calls
            })
            .collect();
        let work = |step: &mut Step| {
            record(step, &script[(step.number() - first - 1) as usize], &grids, &compiled)
        };
        if !through_run {
            world.advance(&mut submitted, steps, work)?;
        }
        gpu.queue().submit([submitted.finish()]);
        world.run_blocking(if through_run { steps } else { 0 }, work)?;

        let context = (seed, round, plan, &kernels, &script);
        for (index, pool) in pools.into_iter().enumerate() {
            let found = sorted(world.read_blocking(pool)?.iter().map(|it| {
                let Agent { position, value, tally, mate } = it.value;
                (
                    it.handle.key,
                    (8.0 * position).as_ivec2().into(),
                    value,
                    tally,
                    mate.key,
                    !it.enabled,
                )
            }));
            same(context, &found, &model.rows(index));
            compared[0] += found.len();
        }
        // Runs come in order, and within one the events of each sender.
        let mut found =
            world.drain(news)?.into_iter().map(|event| (event.step, event.source.key, event.value));
        for mut expected in model.news.drain(..) {
            let mut found: Vec<_> = found.by_ref().take(expected.len()).collect();
            [&mut found, &mut expected]
                .into_iter()
                .for_each(|news| news.sort_by_key(|&(_, key, _)| key));
            same(context, &found, &expected);
            compared[1] += found.len();
        }
        assert_eq!(found.next(), None);
    }
    Ok(compared)
}

/// `TEEM_PROGRAMS` asks for more than the usual number.
#[test]
fn random_programs_do_what_the_rules_say() {
    let programs = std::env::var("TEEM_PROGRAMS").map_or(9, |count| count.parse().unwrap());
    let compared: Vec<_> = (0..programs)
        .map(|seed| {
            check_program(gpu(), seed).unwrap_or_else(|error| panic!("seed {seed}: {error}"))
        })
        .collect();
    let [entities, events] =
        [0, 1].map(|kind| compared.iter().map(|counts| counts[kind]).sum::<usize>());
    assert!(entities > 10_000 && events > 10_000, "{entities} entities and {events} events");
}
