//! The game on the CPU.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use glam::{DVec2, Vec2};

use super::autopilot::Cockpit;
use super::rules::in_steps;
use super::{Bullet, Enemy, Game, Input, Pattern, Played, Player, Rules, Scene, plain_id};
use crate::Result;
use crate::entities::{Entity, Handle, Random, Spawned};
use crate::sims::{ModelEvent, Recording, Simulation, State};
use crate::world::{Checkpoint, SavedPool};

const DT: f32 = 1.0 / 60.0;
/// The places of the GPU's pools, which key their newborn.
const ENEMIES: u32 = 1;
const SHOTS: u32 = 2;
const BULLETS: u32 = 3;

/// The game on the CPU.
pub struct Arena {
    /// The rules, which can change between any two steps.
    pub rules: Rules,
    /// The whole state.
    pub scene: Scene,
    /// The steps so far.
    pub steps: u64,
    /// What has happened and has not been taken.
    pub events: Vec<ModelEvent>,
    /// How near any test in the last step came to going the other way.
    pub closest_call: f32,
    pub(super) cockpit: Cockpit,
    log: Option<Vec<Input>>,
    seed: u64,
    strays: u32,
    /// How many enemies, shots and bullets have been born.
    births: [u32; 3],
    /// Of the keys of those who were born, with some who have died since.
    extensions: Extensions,
}

/// A step's newborn, with their keys and the extensions of those.
#[derive(Default)]
struct Newborn {
    enemies: Vec<([u32; 2], Enemy)>,
    shots: Vec<([u32; 2], Bullet)>,
    bullets: Vec<([u32; 2], Bullet)>,
}

fn child_key(random: Random, parent: u32, pool: u32, birth: u32) -> [u32; 2] {
    [random.child_key(parent, pool, birth), random.child_extension(parent, pool, birth)]
}

/// The extensions of keys, by key and then by id.
#[derive(Default)]
struct Extensions(BTreeMap<[u32; 2], u32>);

impl Extensions {
    fn insert(&mut self, handle: Handle, extension: u32) {
        self.0.insert([handle.key, handle.id], extension);
    }

    /// A scene that was taken from the GPU has the same keys under other ids.
    fn of(&self, Handle { id, key }: Handle) -> u32 {
        let any = || self.0.range([key, 0]..=[key, u32::MAX]).next().map(|(_, found)| found);
        let is_born = id >= Handle::FIRST_BORN_ID;
        self.0.get(&[key, id]).or_else(any).copied().filter(|_| is_born).unwrap_or(0)
    }
}

fn direction_to(start: Vec2, end: Vec2) -> Vec2 {
    (end - start).normalize_or(Vec2::X)
}

fn overlap(a: Vec2, b: Vec2, radii: f32, closest_call: &mut f32) -> bool {
    *closest_call = closest_call.min((a.distance(b) - radii).abs());
    a.distance_squared(b) < radii * radii
}

impl Arena {
    /// As [`Barrage::new`](super::Barrage::new).
    pub fn new(seed: u64, rules: Rules, strays: u32) -> Self {
        let player = Player { energy: rules.params.energy, ..Default::default() };
        let player =
            Entity { handle: Spawned::first(seed, 0, 1).get(0), enabled: true, value: player };
        let stray = |handle| Entity {
            handle,
            enabled: true,
            value: Bullet { mark: 1, ..Default::default() },
        };
        let scene = Scene {
            player,
            enemies: Vec::new(),
            shots: Vec::new(),
            bullets: Spawned::first(seed, 3, strays).iter().map(stray).collect(),
        };
        Self {
            rules,
            scene,
            steps: 0,
            events: Vec::new(),
            closest_call: f32::MAX,
            cockpit: Cockpit::default(),
            log: None,
            seed,
            strays,
            births: [0; 3],
            extensions: Extensions::default(),
        }
    }

    /// One step. With `None`, the autopilot plays it.
    pub fn step(&mut self, input: impl Into<Option<Input>>) {
        (self.steps, self.closest_call) = (self.steps + 1, f32::MAX);
        let input = input.into().map(Input::tamed).unwrap_or_else(|| {
            let random = Random::of_kernel(self.seed, self.steps, "player.wgsl", 0);
            self.cockpit.autopilot(&self.scene, &self.rules.params, random, &mut self.closest_call)
        });
        self.log.iter_mut().for_each(|log| log.push(input));
        self.cockpit.dangers.fill(0);
        let Scene { player, enemies, shots, bullets } = &mut self.scene;
        if input.restart {
            player.value = Player { energy: self.rules.params.energy, ..Default::default() };
            self.cockpit = Cockpit::default();
            enemies.clear();
            shots.clear();
            bullets.retain(|bullet| bullet.value.mark != 0);
        }
        if input.restart || player.value.is_over != 0 {
            return;
        }

        let mut newborn = Newborn::default();
        self.move_player(input, &mut newborn);
        self.move_enemies(&mut newborn);
        self.move_shots();
        let hits = self.move_bullets(&mut newborn);

        let player = &mut self.scene.player.value;
        player.energy -=
            if self.strays > 0 { 0.0 } else { hits as f32 * self.rules.params.hit_cost };
        if player.energy <= 0.0 {
            player.is_over = 1;
            self.events.push(event(self.steps, "game_over", [0, 0], player.position));
        }
        let [enemies, shots, bullets] = &mut self.births;
        join(&mut self.scene.enemies, newborn.enemies, enemies, &mut self.extensions);
        join(&mut self.scene.shots, newborn.shots, shots, &mut self.extensions);
        join(&mut self.scene.bullets, newborn.bullets, bullets, &mut self.extensions);
        if self.extensions.0.len() > 2 * self.scene.bullets.len() + 4096 {
            let living = self.handles().into_iter().flatten();
            let kept = living.map(|handle| ([handle.key, handle.id], self.extensions.of(handle)));
            self.extensions = Extensions(kept.collect());
        }
    }

    /// Of the enemies, the shots and the bullets.
    fn handles(&self) -> [Vec<Handle>; 3] {
        fn of<T>(entities: &[Entity<T>]) -> Vec<Handle> {
            entities.iter().map(|entity| entity.handle).collect()
        }
        [of(&self.scene.enemies), of(&self.scene.shots), of(&self.scene.bullets)]
    }

    fn move_player(&mut self, input: Input, newborn: &mut Newborn) {
        let (params, random) =
            (&self.rules.params, Random::of_kernel(self.seed, self.steps, "player.wgsl", 0));
        let Entity { handle: Handle { key, .. }, value: me, .. } = &mut self.scene.player;
        me.age += 1;
        me.energy = (me.energy + params.regain / 60.0).min(params.energy);
        let arrival = (me.position + input.axes * params.player_speed * DT)
            .clamp(-params.bounds, params.bounds);
        (me.position, me.last_move) = (arrival, arrival - me.position);
        let heading = direction_to(me.position, input.aim).to_angle();
        self.cockpit =
            Cockpit { position: me.position, last_move: me.last_move, heading, ..self.cockpit };

        if input.fire && me.age >= me.next_shot && me.energy > params.shot_cost {
            (me.energy, me.next_shot) =
                (me.energy - params.shot_cost, me.age + in_steps(params.shot_cooldown));
            let velocity = params.shot_speed * direction_to(me.position, input.aim);
            newborn.shots.push((
                child_key(random, *key, SHOTS, 0),
                Bullet {
                    position: me.position,
                    velocity,
                    steps_left: in_steps(params.shot_life),
                    mark: 0,
                },
            ));
            self.events.push(event(self.steps, "shot", [0, 0], me.position));
        }

        let weights = || self.rules.patterns.iter().map(|(_, pattern)| pattern.weight);
        if me.age - me.last_enemy >= in_steps(params.spawn_interval)
            && weights().any(|weight| weight > 0)
        {
            me.last_enemy = me.age;
            let (place, draw) = (
                random.bits(*key, 0).x as usize % 12,
                random.bits(*key, 1).x % weights().sum::<u32>(),
            );
            let (outwards, along) =
                ([Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y][place / 3], (place % 3) as f32 - 1.0);
            let position = outwards * Vec2::new(50.0, 30.0)
                + along * if place < 6 { Vec2::new(0.0, 8.0) } else { Vec2::new(15.0, 0.0) };
            let pattern = weights()
                .scan(0, |sum, weight| Some(std::mem::replace(sum, *sum + weight) + weight))
                .take_while(|&sum| sum <= draw)
                .count() as u32;
            newborn.enemies.push((
                child_key(random, *key, ENEMIES, 0),
                Enemy { position, heading: Vec2::ZERO - outwards, age: 0, next_volley: 0, pattern },
            ));
        }
    }

    fn move_enemies(&mut self, newborn: &mut Newborn) {
        let (params, random) =
            (&self.rules.params, Random::of_kernel(self.seed, self.steps, "enemy.wgsl", 0));
        self.scene.enemies.retain_mut(|Entity { handle, value: me, .. }| {
            me.position += me.heading * params.enemy_speed * DT;
            if me.age >= me.next_volley {
                let random = random.extended(self.extensions.of(*handle));
                let pattern = self
                    .rules
                    .patterns
                    .get(me.pattern as usize)
                    .map_or_else(Pattern::default, |(_, pattern)| pattern.clone());
                let aim = direction_to(me.position, self.scene.player.value.position)
                    .as_dvec2()
                    .to_angle();
                for i in 0..pattern.count {
                    let angle = angle_of(
                        &pattern,
                        i,
                        f64::from(me.age) / 60.0,
                        aim,
                        random.float(handle.key, i),
                    );
                    let velocity = pattern.speed * DVec2::from_angle(angle).as_vec2();
                    let bullet = Bullet {
                        position: me.position,
                        velocity,
                        steps_left: in_steps(pattern.life),
                        mark: 0,
                    };
                    newborn.bullets.push((child_key(random, handle.key, BULLETS, i), bullet));
                }
                me.next_volley = me.age + in_steps(pattern.cooldown);
            }
            me.age += 1;
            me.age < in_steps(params.enemy_life)
        });
    }

    fn move_shots(&mut self) {
        let (params, Scene { player, enemies, shots, .. }) = (&self.rules.params, &mut self.scene);
        // Shots and enemies are both in id order, so the first that is found is the lowest.
        let mut killers = vec![None; enemies.len()];
        shots.retain_mut(|Entity { handle, value: me, .. }| {
            (me.position, me.steps_left) = (me.position + me.velocity * DT, me.steps_left - 1);
            let mut reaches = |enemy: &Entity<Enemy>| {
                overlap(
                    me.position,
                    enemy.value.position,
                    params.bullet_radius + params.enemy_radius,
                    &mut self.closest_call,
                )
            };
            me.steps_left > 0
                && enemies
                    .iter()
                    .position(&mut reaches)
                    .map(|enemy| killers[enemy].get_or_insert(*handle))
                    .is_none()
        });
        let mut killers = killers.into_iter();
        enemies.retain(|enemy| {
            let Some(killer) = killers.next().flatten() else { return true };
            player.value.score = player.value.score.wrapping_add(params.points);
            self.events.push(event(
                self.steps,
                "kill",
                [enemy.handle, killer].map(plain_id),
                enemy.value.position,
            ));
            false
        });
    }

    /// Returns how many hit the player.
    fn move_bullets(&mut self, newborn: &mut Newborn) -> usize {
        let (params, random, events) = (
            &self.rules.params,
            Random::of_kernel(self.seed, self.steps, "bullet.wgsl", 0),
            self.events.len(),
        );
        let player = self.scene.player.value.position + params.player_offset;
        self.scene.bullets.retain_mut(|Entity { handle, value: me, .. }| {
            let random = || random.extended(self.extensions.of(*handle));
            if me.steps_left == 0 {
                let [place, flight] = [0, 1].map(|stream| random().bits(handle.key, stream).x);
                me.position = (Vec2::new((place & 0xffff) as f32, (place >> 16) as f32) / 65535.0
                    * 2.0
                    - 1.0)
                    * params.bounds;
                me.velocity =
                    16.0 * DVec2::from_angle(TAU * f64::from(flight >> 16) / 65536.0).as_vec2();
                me.steps_left = 1 + (flight & 0xffff) % 360;
                return true;
            }
            (me.position, me.steps_left) = (me.position + me.velocity * DT, me.steps_left - 1);
            let hits = me.steps_left > 0
                && overlap(
                    me.position,
                    player,
                    params.bullet_radius + params.player_radius,
                    &mut self.closest_call,
                );
            self.events.extend(
                hits.then(|| event(self.steps, "hurt", [0, plain_id(*handle)], me.position)),
            );
            let stays = !hits && me.steps_left > 0;
            if stays && me.mark == 0 {
                self.cockpit.warn(me, player, params);
            }
            if !stays && me.mark != 0 {
                newborn.bullets.push((
                    child_key(random(), handle.key, BULLETS, 0),
                    Bullet { position: me.position, mark: 1, ..Default::default() },
                ));
            }
            stays
        });
        self.events.len() - events
    }
}

fn angle_of(pattern: &Pattern, i: u32, t: f64, aim: f64, draw: f32) -> f64 {
    let Pattern { count, ring, spread, spin, sway, sway_rate, jitter, .. } = *pattern;
    let degrees = f64::from(ring) * f64::from(i) / f64::from(count)
        + f64::from(spread) * (f64::from(i) - f64::from(count / 2))
        + f64::from(jitter * (2.0 * draw - 1.0));
    let start = if pattern.aim { aim } else { 0.0 };
    start
        + degrees.to_radians()
        + f64::from(spin) * t
        + f64::from(sway) * (f64::from(sway_rate) * t).sin()
}

fn event(step: u64, kind: &'static str, [id, other]: [u32; 2], position: Vec2) -> ModelEvent {
    ModelEvent { step, kind, id, other, position: position.extend(0.0) }
}

fn join<T>(
    living: &mut Vec<Entity<T>>,
    newborn: Vec<([u32; 2], T)>,
    births: &mut u32,
    extensions: &mut Extensions,
) {
    for ([key, extension], value) in newborn {
        let handle = Handle { id: Handle::FIRST_BORN_ID + *births, key };
        extensions.insert(handle, extension);
        living.push(Entity { handle, enabled: true, value });
        *births = (*births + 1) % Handle::FIRST_BORN_ID;
    }
}

impl Game for Arena {
    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn rules_mut(&mut self) -> &mut Rules {
        &mut self.rules
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn play_blocking(&mut self, steps: u64, input: &dyn Fn(u64) -> Option<Input>) -> Result<()> {
        self.rules.check().map(|()| (0..steps).for_each(|_| self.step(input(self.steps + 1))))
    }

    fn scene_blocking(&mut self) -> Result<Scene> {
        Ok(self.scene.clone())
    }

    fn events(&mut self) -> Result<Vec<ModelEvent>> {
        Ok(std::mem::take(&mut self.events))
    }

    fn summary_blocking(&mut self) -> Result<(Player, u32)> {
        Ok((self.scene.player.value, self.scene.bullets.len() as u32))
    }

    fn log(&mut self) -> Result<&mut Option<Vec<Input>>> {
        Ok(&mut self.log)
    }
}

impl Simulation for Played<Arena> {
    fn run_blocking(&mut self, steps: u64) -> Result<()> {
        (0..steps).try_for_each(|_| {
            self.catch_up()?;
            self.game.play_blocking(1, &|step| self.pilot.input(step))
        })
    }

    fn state_blocking(&mut self) -> Result<State> {
        self.table_blocking()
    }

    fn drain(&mut self) -> Result<Vec<ModelEvent>> {
        self.sorted_events()
    }

    fn measures_blocking(&mut self) -> Result<Vec<(&'static str, f64)>> {
        self.scores_blocking()
    }

    fn save_blocking(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        self.save_pilot(checkpoint)?;
        self.game.save(checkpoint)
    }

    fn restore_blocking(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.restore_pilot(checkpoint).and_then(|()| self.game.restore(checkpoint))
    }

    fn recording_blocking(&mut self) -> Result<Option<Recording>> {
        self.recorded()
    }
}

impl Arena {
    fn save(&self, checkpoint: &mut Checkpoint) -> Result<()> {
        let (Scene { player, enemies, shots, bullets }, births) = (self.scene.clone(), self.births);
        checkpoint.put_number("count", self.strays.into());
        self.cockpit.save(checkpoint);
        checkpoint.put_pool(0, &SavedPool { entities: vec![player], spawned: 1, births: 0 });
        checkpoint.put_pool(1, &SavedPool { entities: enemies, spawned: 0, births: births[0] });
        checkpoint.put_pool(2, &SavedPool { entities: shots, spawned: 0, births: births[1] });
        checkpoint.put_pool(
            3,
            &SavedPool { entities: bullets, spawned: self.strays.into(), births: births[2] },
        );
        for (pool, handles) in (1..).zip(self.handles()) {
            let extensions = handles.into_iter().map(|handle| self.extensions.of(handle));
            checkpoint.put_key_extensions(pool, &extensions.collect::<Vec<_>>());
        }
        Ok(())
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        fn by_id<T>(
            mut pool: SavedPool<T>,
            saved: Vec<u32>,
            all: &mut Extensions,
        ) -> Vec<Entity<T>> {
            pool.entities
                .iter()
                .zip(saved)
                .for_each(|(entity, extension)| all.insert(entity.handle, extension));
            pool.entities.sort_unstable_by_key(|entity| entity.handle);
            pool.entities
        }
        let (enemies, shots, bullets) =
            (checkpoint.pool(1)?, checkpoint.pool(2)?, checkpoint.pool(3)?);
        (self.steps, self.births) = (
            checkpoint.number("step")?,
            [enemies.births, shots.births, bullets.births]
                .map(|births| births % Handle::FIRST_BORN_ID),
        );
        self.cockpit = Cockpit::saved(checkpoint)?;
        self.scene = Scene {
            player: checkpoint.pool(0)?.entities[0],
            enemies: by_id(enemies, checkpoint.key_extensions(1)?, &mut self.extensions),
            shots: by_id(shots, checkpoint.key_extensions(2)?, &mut self.extensions),
            bullets: by_id(bullets, checkpoint.key_extensions(3)?, &mut self.extensions),
        };
        Ok(())
    }
}
