use std::f32::consts::TAU;

use teem::entities::{Entity, Handle};
use teem::glam::{Vec2, vec2};
use teem::sims::barrage::{Arena, Barrage, Bullet, Enemy, Input, Rules, Scene};
use teem::sims::{Model, ModelEvent, Setting, Setup};

use crate::common::{fails, gpu};

/// The same game on both back ends.
struct Both(Barrage, Arena);

impl Both {
    fn new(settings: &str) -> Self {
        let rules =
            Rules::with(&Setting::from_toml(settings, "test.toml", "barrage").unwrap()).unwrap();
        Self(Barrage::new(gpu(), 0, rules.clone(), 0).unwrap(), Arena::new(0, rules, 0))
    }

    /// With ids from 1, because a shot's mark of 0 is no enemy.
    fn place(&mut self, enemies: &[(Vec2, u32)], shots: &[Vec2], bullets: &[(Vec2, u32)]) {
        fn add<T: teem::gpu::GpuType>(
            world: &mut teem::world::World,
            pool: teem::world::Pool<T>,
            list: &mut Vec<Entity<T>>,
            values: Vec<T>,
        ) {
            for (index, value) in values.first().into_iter().chain(&values).enumerate() {
                let handle: Handle = world.spawn(pool, *value).unwrap();
                if index == 0 {
                    world.despawn(pool, handle).unwrap()
                } else {
                    list.push(Entity { handle, enabled: true, value: *value })
                }
            }
        }
        let still = |position, steps_left| Bullet { position, steps_left, ..Default::default() };
        let enemy = |&(position, pattern)| Enemy {
            position,
            heading: Vec2::ZERO,
            age: 0,
            next_volley: 0,
            pattern,
        };
        let (game, scene) = (&mut self.0, &mut self.1.scene);
        add(&mut game.world, game.enemies, &mut scene.enemies, enemies.iter().map(enemy).collect());
        add(
            &mut game.world,
            game.shots,
            &mut scene.shots,
            shots.iter().map(|&position| still(position, 100)).collect(),
        );
        add(
            &mut game.world,
            game.bullets,
            &mut scene.bullets,
            bullets.iter().map(|&(position, steps)| still(position, steps)).collect(),
        );
    }

    fn play(&mut self, steps: u64, input: Input) -> [(Scene, Vec<ModelEvent>); 2] {
        pollster::block_on(self.0.run(steps, |_| input)).unwrap();
        (0..steps).for_each(|_| self.1.step(input));
        [
            (self.0.read_blocking().unwrap(), self.0.drain().unwrap()),
            (self.1.scene.clone(), std::mem::take(&mut self.1.events)),
        ]
    }
}

const NO_ENEMIES: &str = "spawn_interval = 1e6\n";

#[test]
fn each_patterns_first_volleys_match_the_table() {
    let (aim, degree) = (vec2(-30.0, -40.0).to_angle(), TAU / 360.0);
    let way = |n: u32| move |i: f32, _: f32| aim + (i - (n / 2) as f32) * 30.0 * degree;
    type Angle<'a> = &'a dyn Fn(f32, f32) -> f32;
    let table: [(&str, usize, Angle, u32, f32, u32); 10] = [
        ("aiming", 1, &|_, _| aim, 3, 32.0, 3),
        ("circle", 22, &|i, _| TAU * i / 22.0, 6, 16.0, 3),
        ("spiral", 1, &|_, t| TAU * t, 3, 32.0, 3),
        ("three-way", 3, &way(3), 6, 32.0, 3),
        ("five-way", 5, &way(5), 6, 32.0, 3),
        ("seven-way", 7, &way(7), 6, 32.0, 3),
        ("spiral-circle", 8, &|i, t| 16.0 * t + TAU * i / 8.0, 12, 16.0, 3),
        ("random-way", 1, &|_, _| aim, 1, 16.0, 3),
        ("wave-circle", 4, &|i, t| (2.0 * t).sin() + TAU * i / 4.0, 1, 8.0, 6),
        ("wave-way", 4, &|i, t| aim + (8.0 * t).sin() + (i - 2.0) * 15.0 * degree, 6, 8.0, 6),
    ];
    for (pattern, (name, n, angle, cooldown, speed, life)) in (0..).zip(table) {
        let mut both = Both::new(NO_ENEMIES);
        assert_eq!(both.1.rules.patterns[pattern as usize].0, name);
        both.place(&[(vec2(30.0, 40.0), pattern)], &[], &[]);
        for (scene, _) in both.play(36, Input::default()) {
            assert_eq!(scene.bullets.len(), n * 36 / cooldown as usize, "{name}");
            let mut worst: f32 = 0.0;
            for (index, Entity { value: bullet, .. }) in scene.bullets.iter().enumerate() {
                let age = (index / n) as u32 * cooldown;
                worst = worst.max(
                    Vec2::from_angle(angle((index % n) as f32, age as f32 / 60.0))
                        .perp_dot(bullet.velocity)
                        .atan2(
                            Vec2::from_angle(angle((index % n) as f32, age as f32 / 60.0))
                                .dot(bullet.velocity),
                        )
                        .abs(),
                );
                assert!(
                    (bullet.velocity.length() - speed).abs() < 1e-4
                        && bullet.steps_left == 60 * life - (35 - age),
                    "{name}: {bullet:?}"
                );
                assert!(bullet.position.abs_diff_eq(
                    vec2(30.0, 40.0) + bullet.velocity * (35 - age) as f32 / 60.0,
                    1e-3
                ));
            }
            assert!(
                if name == "random-way" {
                    (20.0 * degree..30.0 * degree).contains(&worst)
                } else {
                    worst < 1e-5
                },
                "{name}: {worst}"
            );
        }
    }
}

#[test]
fn two_shots_on_one_enemy_score_once_and_a_shot_is_spent_on_the_lowest_id() {
    let mut both = Both::new(NO_ENEMIES);
    let enemies = [vec2(20.0, 0.0), vec2(-20.0, 0.0), vec2(-21.0, 0.0), vec2(0.0, 20.0)]
        .map(|position| (position, 0));
    both.place(
        &enemies,
        &[vec2(21.0, 0.0), vec2(19.0, 0.0), vec2(-21.0, 0.0), vec2(0.0, 23.5)],
        &[],
    );
    for (scene, mut events) in both.play(1, Input::default()) {
        events.sort_by_key(|event| event.id);
        let kills: Vec<_> = events
            .iter()
            .map(|event| (event.kind, event.id, event.other, event.position.x))
            .collect();
        assert_eq!(kills, [("kill", 1, 1, 20.0), ("kill", 2, 3, -20.0)]);
        assert_eq!((scene.player.value.score, scene.enemies.len(), scene.shots.len()), (200, 2, 1));
    }
}

#[test]
fn shots_cost_energy_and_are_refused_unless_some_would_be_left() {
    let mut both = Both::new(NO_ENEMIES);
    for (scene, events) in both
        .play(120, Input { fire: true, aim: vec2(0.0, 9.0), axes: vec2(1.0, -5.0), restart: false })
    {
        // Thirteen at the cooldown leave 6, and from then on each waits for more than 10.
        let steps: Vec<_> = events.iter().map(|event| event.step).collect();
        assert_eq!(steps, (1..=73).step_by(6).chain([82, 102]).collect::<Vec<_>>());
        assert_eq!(
            (scene.player.value.position, scene.player.value.energy),
            (vec2(46.0, -26.0), 9.5)
        );
    }
}

#[test]
fn hits_end_the_game_and_nothing_moves_until_a_restart() {
    let mut both = Both::new("");
    // Ten hit. One is outside the collider's offset, and one expires first.
    let bullets: Vec<_> = [(vec2(0.0, -2.0), 9); 10]
        .into_iter()
        .chain([(vec2(0.0, 1.2), 900), (Vec2::ZERO, 1)])
        .collect();
    both.place(&[(vec2(40.0, 0.0), 1)], &[], &bullets);
    let over = both.play(1, Input::default());
    for (scene, events) in &over {
        assert_eq!(
            events.iter().map(|event| event.kind).collect::<Vec<_>>(),
            [&["hurt"; 10][..], &["game_over"]].concat()
        );
        assert_eq!((scene.player.value.is_over, scene.bullets.len()), (1, 23));
    }
    let pushing = Input { fire: true, axes: Vec2::ONE, ..Default::default() };
    assert_eq!(both.play(60, pushing), over.map(|(scene, _)| (scene, Vec::new())));

    both.play(1, Input { restart: true, ..pushing });
    for (scene, _) in both.play(48, Input::default()) {
        let (player, enemy) = (scene.player.value, scene.enemies[0].value);
        assert_eq!(
            (player.age, player.energy, player.is_over, scene.enemies.len(), scene.bullets.len()),
            (48, 100.0, 0, 1, 0)
        );
        assert!(enemy.age == 0 && [-50.0, -30.0].contains(&enemy.position.dot(enemy.heading)));
    }
}

#[test]
fn a_pattern_is_added_or_changed_as_data_even_while_it_runs() {
    let others = Rules::with(&[])
        .unwrap()
        .patterns
        .into_iter()
        .map(|(name, _)| format!("pattern.{name}.weight = 0\n"));
    let mut both = Both::new(
        &(others.collect::<String>() + "[pattern.wall]\nspeed = 2\ncooldown = 0.5\ncount = 40\n"),
    );
    both.play(49, Input::default())
        .iter()
        .for_each(|(scene, _)| assert_eq!(scene.bullets.len(), 40));
    for rules in [&mut both.0.rules, &mut both.1.rules] {
        rules.set("pattern.wall.count", "3").and(rules.set("enemy_speed", "0")).unwrap();
    }
    for (scene, _) in both.play(30, Input::default()) {
        assert!(scene.bullets.len() == 43 && scene.bullets[0].value.velocity == vec2(2.0, 0.0));
        assert!(
            scene.bullets[42].value.position == scene.enemies[0].value.position
                && scene.enemies[0].value.position.abs().max_element() > 29.0
        );
    }
}

#[test]
fn a_bad_file_is_refused_with_its_key_and_line() {
    for (text, words) in [
        ("[pattern.circle]\n\nspeed = \"fast\"", &["line 3", "circle", "speed"][..]),
        ("[pattern.circle]\nsped = 1", &["line 2", "\"sped\"", "sway_rate"]),
        ("[pattern.cirlce]\nspeed = 1", &["line 2", "\"cirlce\"", "count"]),
        ("[pattern.big]\ncount = 1000000", &["line 2", "count", "4096"]),
        ("points = 1\nenergy = -1", &["line 2", "energy"]),
        ("[pattern.a\n", &["line 1"]),
    ] {
        fails(
            Setting::from_toml(text, "bad.toml", "barrage")
                .and_then(|settings| Rules::with(&settings)),
            &[words, &["bad.toml"]].concat(),
        );
    }
}

#[test]
fn a_stress_test_keeps_its_bullets_flying() {
    for backend in [Some(gpu()), None] {
        let mut game = (Model::named("barrage").unwrap().start)(
            backend,
            Setup { count: Some(20_000), ..Default::default() },
        )
        .unwrap();
        game.run_blocking(200).unwrap();
        let measures: std::collections::HashMap<_, _> =
            game.measures_blocking().unwrap().into_iter().collect();
        assert!(
            (20_000.0..22_000.0).contains(&measures["bullets"]) && measures["game_over"] == 0.0,
            "{measures:?}"
        );
        assert!(game.drain().unwrap().iter().filter(|event| event.kind == "hurt").count() > 500);
    }
}

#[test]
fn the_autopilots_median_game_lasts_and_scores() {
    let game = |seed| {
        let mut arena = Arena::new(seed, Rules::with(&[]).unwrap(), 0);
        (0..3600).for_each(|_| arena.step(None));
        arena.scene.player.value
    };
    let games = Vec::from_iter((0..20).map(game));
    assert!(
        games.iter().filter(|player| player.age >= 45 * 60 && player.score >= 3000).count() > 10,
        "{games:?}"
    );
}

#[test]
fn explosions_change_nothing_else_and_a_recording_holds_every_change_of_the_rules() {
    let model = Model::named("barrage").unwrap();
    for backend in [Some(gpu()), None] {
        let mut played =
            (model.start)(backend, Setup { seed: 4, records: true, ..Default::default() }).unwrap();
        played.show().map(|show| show.expect_pictures()).transpose().unwrap();
        for (key, value) in [
            ("energy", "150"),
            ("spawn_interval", "0.3"),
            ("pattern.a b.c'.count", "9"),
            ("bounds", "20,9"),
        ] {
            played.set(key, value).and(played.run_blocking(50)).unwrap();
        }
        let hash = played.state_blocking().unwrap().hash();
        let saved = model.checkpoint_blocking(&mut *played, &Setup::default()).unwrap();
        assert!(backend.is_none() || saved.number("effects0.births").unwrap() > 300);

        let recording = played.recording_blocking().unwrap().unwrap();
        #[cfg(feature = "formats")]
        let recording = {
            let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
            teem::formats::write_recording(file.path(), &recording).unwrap();
            teem::formats::read_recording(file.path(), Input::COLUMNS).unwrap().0
        };
        let setup = Setup::default().replaying(recording).unwrap();
        let mut replayed = (model.start)(backend, setup.clone()).unwrap();
        replayed.run_blocking(70).unwrap();
        let saved = model.checkpoint_blocking(&mut *replayed, &setup).unwrap();
        let mut resumed =
            model.resume_blocking(backend, model.setup_of(&saved).unwrap(), Some(&saved)).unwrap();
        for game in [&mut replayed, &mut resumed] {
            assert_eq!(game.run_blocking(130).and(game.state_blocking()).unwrap().hash(), hash);
        }
    }
}
