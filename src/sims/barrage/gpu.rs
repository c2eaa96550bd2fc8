//! The game in WGSL.

use std::f32::consts::TAU;

use glam::Vec2;

use super::rules::in_steps;
use super::{
    BarrageParams, Bullet, EVENT_KINDS, Enemy, Game, Input, MOST_PATTERNS, Played, Player, Rules,
    Scene, plain_id,
};
use crate::entities::{Handle, PoolDesc};
use crate::gpu::{Bindings, Gpu, Shader};
use crate::sims::{ModelEvent, State, Table, WorldModel};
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
    kernels: [EntityKernel<Turn>; 6],
    happenings: Events<Happening>,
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

        macro_rules! kernel {
            ($pool:ident, $file:literal $(, $other:ident)*) => {{
                let common = Shader::new("common").declare::<Volley>().constant("MOST_PATTERNS", MOST_PATTERNS as u32);
                let common = common.source(wgsl!("../../../shaders/sims/turns.wgsl")).source(wgsl!("../../../shaders/sims/barrage/common.wgsl"));
                let kernel = world.kernel($pool, wgsl!($file)).params::<Turn>().import(common).events("happenings", happenings);
                kernel$(.pool(stringify!($other), $other))*.build()?
            }};
        }
        let kernels = [
            kernel!(players, "../../../shaders/sims/barrage/player.wgsl", shots, enemies),
            kernel!(enemies, "../../../shaders/sims/barrage/enemy.wgsl", bullets, players),
            kernel!(shots, "../../../shaders/sims/barrage/shot.wgsl", enemies, players),
            kernel!(enemies, "../../../shaders/sims/barrage/fall.wgsl", shots, players),
            kernel!(bullets, "../../../shaders/sims/barrage/bullet.wgsl", players),
            kernel!(players, "../../../shaders/sims/barrage/referee.wgsl"),
        ];
        Ok(Self {
            rules,
            world,
            players,
            player,
            enemies,
            shots,
            bullets,
            kernels,
            happenings,
            strays,
        })
    }

    /// Records one step into the caller's encoder.
    pub fn step(&mut self, encoder: &mut wgpu::CommandEncoder, input: Input) -> Result<()> {
        let play = self.stepper()?;
        self.world.step(encoder, |step| play(step, input))
    }

    /// Submits steps, and resolves when they have finished. `input` gives that of each, by its number.
    pub async fn run(&mut self, steps: u64, input: impl Fn(u64) -> Input) -> Result<()> {
        let play = self.stepper()?;
        self.world.run(steps, |step| play(step, input(step.number()))).await
    }

    /// The events that have come back since the last call. Never waits.
    pub fn drain(&mut self) -> Result<Vec<ModelEvent>> {
        let plain = |id| plain_id(Handle { id, key: 0 });
        let event = |event: crate::entities::Event<Happening>| {
            let Happening { position, kind, id, other } = event.value;
            ModelEvent {
                step: event.step,
                kind: EVENT_KINDS[kind as usize],
                id: plain(id),
                other: plain(other),
                position: position.extend(0.0),
            }
        };
        Ok(self.world.drain(self.happenings)?.into_iter().map(event).collect())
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

    fn stepper(&self) -> Result<impl Fn(&mut Step, Input) -> Result<()> + use<>> {
        self.rules.check()?;
        let mut volleys = [Volley::default(); MOST_PATTERNS];
        for (volley, (_, pattern)) in volleys.iter_mut().zip(&self.rules.patterns) {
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
        let (volleys, kernels, turn) =
            (Bindings::new().value("volleys", &volleys), self.kernels, self.turn());
        Ok(move |step: &mut Step, input: Input| {
            let Input { axes, fire, aim, restart } = input.tamed();
            let turn = Turn { axes, aim, fire: fire.into(), restart: restart.into(), ..turn };
            kernels.iter().try_for_each(|&kernel| step.run_with(kernel, &turn, &volleys))
        })
    }

    fn turn(&self) -> Turn {
        let params: &BarrageParams = &self.rules.params;
        Turn {
            axes: Vec2::ZERO,
            aim: Vec2::ZERO,
            bounds: params.bounds,
            player_offset: params.player_offset,
            fire: 0,
            restart: 0,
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
            total_weight: self.rules.patterns.iter().map(|(_, pattern)| pattern.weight).sum(),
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

    fn play_blocking(&mut self, steps: u64, input: &dyn Fn(u64) -> Input) -> Result<()> {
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
}

impl WorldModel for Played<Barrage> {
    fn stepping(&mut self) -> Result<(&mut World, impl FnMut(&mut Step) -> Result<()>)> {
        let (play, pilot) = (self.game.stepper()?, &self.pilot);
        Ok((&mut self.game.world, move |step: &mut Step| play(step, pilot.input(step.number()))))
    }

    fn entities_blocking(&mut self) -> Result<State> {
        self.table_blocking()
    }

    fn totals_blocking(&mut self) -> Result<Vec<(&'static str, f64)>> {
        self.scores_blocking()
    }

    fn save_extras(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        checkpoint.put_number("count", self.game.strays.into());
        self.save_input(checkpoint);
        Ok(())
    }

    fn restore_extras(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.restore_input(checkpoint)
    }

    fn inputs(&self) -> Option<Table> {
        self.input_table()
    }
}
