//! The game in WGSL.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::autopilot::Cockpit;
use super::rules::in_steps;
use super::{
    BarrageParams, Bullet, EVENT_KINDS, Enemy, Game, INPUT_KIND, Input, MOST_PATTERNS, Played,
    Player, Rules, Scene, plain_id,
};
use crate::entities::{Handle, PoolDesc};
use crate::gpu::{Bindings, Buffer, Gpu, Shader};
use crate::sims::particles::{Bursts, Effect};
use crate::sims::{ModelEvent, Recording, State, WorldModel};
use crate::world::{Checkpoint, EntityKernel, Events, Pool, Step, World};
use crate::{Result, gpu_struct, wgsl};

gpu_struct! {
    /// The parameters and the input. Durations are in steps.
    struct Turn {
        axes: Vec2,
        aim: Vec2,
        bounds: Vec2,
        player_offset: Vec2,
        fire: u32,
        restart: u32,
        is_autopilot: u32,
        is_recorded: u32,
        is_immortal: u32,
        player_speed: f32,
        player_radius: f32,
        energy: f32,
        regain: f32,
        shot_cost: f32,
        hit_cost: f32,
        shot_speed: f32,
        shot_life: u32,
        shot_cooldown: u32,
        spawn_interval: u32,
        enemy_speed: f32,
        enemy_life: u32,
        enemy_radius: f32,
        bullet_radius: f32,
        points: u32,
        total_weight: u32,
    }

    /// A pattern, with angles in turns and durations in steps.
    #[derive(Default)]
    struct Volley {
        // The angles of the first bullet, between two, of the spin in a second, and of the jitter.
        angles: glam::Vec4,
        sway: f32,
        sway_rate: f32,
        speed: f32,
        count: u32,
        aim: u32,
        cooldown: u32,
        life: u32,
        weight: u32,
    }

    struct Happening { position: Vec2, kind: u32, id: u32, other: u32 }
}

/// The game on the GPU.
pub struct Barrage {
    /// The rules, which can change between any two steps.
    pub rules: Rules,
    /// The world that holds the game.
    pub world: World,
    /// A pool of one.
    pub players: Pool<Player>,
    /// The player's handle, to read it without a stall.
    pub player: Handle,
    /// The enemies.
    pub enemies: Pool<Enemy>,
    /// The player's shots.
    pub shots: Pool<Bullet>,
    /// The enemies' bullets.
    pub bullets: Pool<Bullet>,
    pub(super) cockpit: Buffer<Cockpit>,
    /// Absent until pictures are expected.
    pub(super) bursts: Option<Bursts>,
    kernels: Vec<EntityKernel<Turn>>,
    happenings: Events<Happening>,
    /// Those that have come back, and have not been drained.
    events: Vec<ModelEvent>,
    log: Option<Vec<Input>>,
    strays: u32,
}

impl Barrage {
    /// A new game. With `strays`, that many more bullets are kept flying, and the player cannot die.
    pub fn new(gpu: &Gpu, seed: u64, rules: Rules, strays: u32) -> Result<Self> {
        let mut world = World::new(gpu, seed);
        let room = |capacity| PoolDesc { capacity, ..Default::default() };
        let (players, enemies, shots) =
            (world.pool(room(1))?, world.pool(room(256))?, world.pool(room(256))?);
        let bullets = world.pool(room(16_384))?;
        let happenings = world.events(1024 + strays / 1024)?;
        let player =
            world.spawn(players, Player { energy: rules.params.energy, ..Default::default() })?;
        world.spawn_copies(bullets, Bullet { mark: 1, ..Default::default() }, strays)?;

        let cockpit = Buffer::new(gpu, "cockpits", 1)?;
        let (bursts, kernels, events, log) = Default::default();
        let mut game = Self {
            rules,
            world,
            players,
            player,
            enemies,
            shots,
            bullets,
            cockpit,
            bursts,
            kernels,
            happenings,
            events,
            log,
            strays,
        };
        game.build_kernels().map(|()| game)
    }

    fn build_kernels(&mut self) -> Result<()> {
        let Self { players, enemies, shots, bullets, happenings, bursts, .. } = *self;
        let common = (Shader::new("common").declare::<Volley>())
            .constant("MOST_PATTERNS", MOST_PATTERNS as u32)
            .source(wgsl!("../../../shaders/sims/turns.wgsl"))
            .source(wgsl!("../../../shaders/sims/barrage/common.wgsl"));
        let autopilot =
            Shader::new("autopilot").source(wgsl!("../../../shaders/sims/barrage/autopilot.wgsl"));
        let cockpit = Bindings::new().buffer("cockpit", &self.cockpit);
        macro_rules! kernel {
            ($pool:ident, $file:literal $(, $other:ident)*) => {
                (self.world.kernel($pool, wgsl!($file)).params::<Turn>().import(common.clone()).bind(&cockpit))
                    .events("happenings", happenings)$(.pool(stringify!($other), $other))*
            };
        }
        self.kernels = vec![
            kernel!(players, "../../../shaders/sims/barrage/player.wgsl", shots, enemies)
                .import(autopilot)
                .build()?,
            kernel!(enemies, "../../../shaders/sims/barrage/enemy.wgsl", bullets, players)
                .build()?,
            kernel!(shots, "../../../shaders/sims/barrage/shot.wgsl", enemies, players).build()?,
            kernel!(enemies, "../../../shaders/sims/barrage/fall.wgsl", shots, players)
                .bursts("explosions", bursts)
                .build()?,
            kernel!(bullets, "../../../shaders/sims/barrage/bullet.wgsl", players).build()?,
            kernel!(players, "../../../shaders/sims/barrage/referee.wgsl")
                .bursts("explosions", bursts)
                .build()?,
        ];
        Ok(())
    }

    /// Has later steps start explosions, in the order that `common.wgsl` numbers them.
    pub(super) fn add_explosions(&mut self) -> Result<()> {
        if self.bursts.is_some() {
            return Ok(());
        }
        let effects = [
            Effect::explosion(300, Vec3::new(1.0, 0.65, 0.2)),
            Effect::explosion(1200, Vec3::new(0.4, 0.8, 1.0)),
        ];
        self.bursts = Some(Bursts::new(&mut self.world, &effects, Bursts::MODEST)?);
        self.build_kernels()
    }

    /// Records one step into the caller's encoder. With `None`, the autopilot plays it.
    pub fn step(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        input: impl Into<Option<Input>>,
    ) -> Result<()> {
        let play = self.stepper(&self.rules)?;
        self.world.step(encoder, |step| play(step, input.into()))
    }

    /// Submits steps, and resolves when they have finished. `input` gives that of each, by its number.
    pub async fn run<I: Into<Option<Input>>>(
        &mut self,
        steps: u64,
        input: impl Fn(u64) -> I,
    ) -> Result<()> {
        let play = self.stepper(&self.rules)?;
        self.world.run(steps, |step| play(step, input(step.number()).into())).await
    }

    /// The events that have come back since the last call. Never waits.
    pub fn drain(&mut self) -> Result<Vec<ModelEvent>> {
        self.sort_happenings().map(|()| std::mem::take(&mut self.events))
    }

    /// Parts those that have come back into events and inputs.
    fn sort_happenings(&mut self) -> Result<()> {
        for happening in self.world.drain(self.happenings)? {
            let (step, Happening { position, kind, id, other }) = (happening.step, happening.value);
            if let Some(flags) = kind.checked_sub(INPUT_KIND) {
                let aim = Vec2::from([id, other].map(f32::from_bits));
                let input =
                    Input { axes: position, aim, fire: flags & 1 != 0, restart: flags & 2 != 0 };
                self.log.iter_mut().for_each(|log| log.push(input));
            } else {
                let [id, other] = [id, other].map(|id| plain_id(Handle { id, key: 0 }));
                let (kind, position) = (EVENT_KINDS[kind as usize], position.extend(0.0));
                self.events.push(ModelEvent { step, kind, id, other, position });
            }
        }
        Ok(())
    }

    /// Resolves to the whole state.
    pub async fn read(&mut self) -> Result<Scene> {
        Ok(Scene {
            player: self.world.read(self.players).await?[0],
            enemies: self.world.read(self.enemies).await?,
            shots: self.world.read(self.shots).await?,
            bullets: self.world.read(self.bullets).await?,
        })
    }

    /// The blocking twin of [`Barrage::read`].
    pub fn read_blocking(&mut self) -> Result<Scene> {
        pollster::block_on(self.read())
    }

    fn stepper(
        &self,
        rules: &Rules,
    ) -> Result<impl Fn(&mut Step, Option<Input>) -> Result<()> + use<>> {
        rules.check()?;
        let mut volleys = [Volley::default(); MOST_PATTERNS];
        for (volley, (_, pattern)) in volleys.iter_mut().zip(&rules.patterns) {
            let super::Pattern {
                count,
                aim,
                ring,
                spread,
                spin,
                sway,
                sway_rate,
                jitter,
                cooldown,
                speed,
                life,
                weight,
            } = *pattern;
            let (first, between) =
                (-spread * (count / 2) as f32, spread + ring / count.max(1) as f32);
            let angles =
                glam::Vec4::new(first / 360.0, between / 360.0, spin / TAU, jitter / 360.0);
            let (sway, sway_rate, cooldown, life) =
                (sway / TAU, sway_rate / TAU, in_steps(cooldown), in_steps(life));
            *volley = Volley {
                angles,
                sway,
                sway_rate,
                speed,
                count,
                aim: aim.into(),
                cooldown,
                life,
                weight,
            };
        }
        let volleys = Bindings::new().value("volleys", &volleys);
        let (kernels, bursts, turn) = (self.kernels.clone(), self.bursts, self.turn(rules));
        Ok(move |step: &mut Step, input: Option<Input>| {
            let Input { axes, fire, aim, restart } = input.unwrap_or_default().tamed();
            let [fire, restart, is_autopilot] = [fire, restart, input.is_none()].map(u32::from);
            let turn = Turn { axes, aim, fire, restart, is_autopilot, ..turn };
            kernels.iter().try_for_each(|&kernel| step.run_with(kernel, &turn, &volleys))?;
            bursts.map_or(Ok(()), |bursts| bursts.update(step))
        })
    }

    fn turn(&self, rules: &Rules) -> Turn {
        let params: &BarrageParams = &rules.params;
        Turn {
            axes: Vec2::ZERO,
            aim: Vec2::ZERO,
            bounds: params.bounds,
            player_offset: params.player_offset,
            fire: 0,
            restart: 0,
            is_autopilot: 0,
            is_recorded: self.log.is_some().into(),
            is_immortal: (self.strays > 0).into(),
            player_speed: params.player_speed,
            player_radius: params.player_radius,
            energy: params.energy,
            regain: params.regain / 60.0,
            shot_cost: params.shot_cost,
            hit_cost: params.hit_cost,
            shot_speed: params.shot_speed,
            shot_life: in_steps(params.shot_life),
            shot_cooldown: in_steps(params.shot_cooldown),
            spawn_interval: in_steps(params.spawn_interval),
            enemy_speed: params.enemy_speed,
            enemy_life: in_steps(params.enemy_life),
            enemy_radius: params.enemy_radius,
            bullet_radius: params.bullet_radius,
            points: params.points,
            total_weight: rules.patterns.iter().map(|(_, pattern)| pattern.weight).sum(),
        }
    }
}

impl Game for Barrage {
    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn rules_mut(&mut self) -> &mut Rules {
        &mut self.rules
    }

    fn steps(&self) -> u64 {
        self.world.steps()
    }

    fn play_blocking(&mut self, steps: u64, input: &dyn Fn(u64) -> Option<Input>) -> Result<()> {
        pollster::block_on(self.run(steps, input))
    }

    fn scene_blocking(&mut self) -> Result<Scene> {
        self.read_blocking()
    }

    fn events(&mut self) -> Result<Vec<ModelEvent>> {
        self.drain()
    }

    fn summary_blocking(&mut self) -> Result<(Player, u32)> {
        Ok((
            self.world.read_blocking(self.players)?[0].value,
            self.world.status(self.bullets)?.count,
        ))
    }

    fn log(&mut self) -> Result<&mut Option<Vec<Input>>> {
        if self.log.is_some() {
            self.sort_happenings()?;
        }
        Ok(&mut self.log)
    }
}

impl WorldModel for Played<Barrage> {
    fn stepping(&mut self) -> Result<(&mut World, impl FnMut(&mut Step) -> Result<()>)> {
        // So that no input is both in the log and among the events of a checkpoint.
        self.catch_up().and_then(|()| self.game.log().map(drop))?;
        let stages = self.pilot.stages(&self.game.rules, self.game.steps() + 1)?;
        let stages = stages.iter().map(|(first, rules)| Ok((*first, self.game.stepper(rules)?)));
        let (stages, pilot) = (stages.collect::<Result<Vec<_>>>()?, &self.pilot);
        Ok((&mut self.game.world, move |step: &mut Step| {
            let stage = stages.partition_point(|(first, _)| *first <= step.number()).max(1) - 1;
            stages[stage].1(step, pilot.input(step.number()))
        }))
    }

    fn entities_blocking(&mut self) -> Result<State> {
        self.table_blocking()
    }

    fn totals_blocking(&mut self) -> Result<Vec<(&'static str, f64)>> {
        self.scores_blocking()
    }

    fn save_extras(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        checkpoint.put_number("count", self.game.strays.into());
        self.game.cockpit.read_blocking(self.game.world.gpu())?[0].save(checkpoint);
        self.save_pilot(checkpoint)
    }

    fn restore_extras(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.restore_pilot(checkpoint)?;
        self.game.cockpit.write(self.game.world.gpu(), 0, &[Cockpit::saved(checkpoint)?])
    }

    fn recording(&mut self) -> Result<Option<Recording>> {
        self.recorded()
    }
}
