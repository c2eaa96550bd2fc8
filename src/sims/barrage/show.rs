//! The game to watch and to play.

use std::f32::consts::TAU;

use glam::{Mat4, Vec2, Vec3, Vec4, vec2};

use super::{Barrage, Input, Played, Player};
use crate::Result;
use crate::gpu::Gpu;
use crate::render::{Camera, Canvas, Facing, Instances, Look, Mesh, Shape};
use crate::sims::{Controls, Hud, Live, ModelEvent, Show};
use crate::world::EntityReadback;

const SHOT_COLOR: Vec4 = Vec4::new(0.188, 0.925, 0.153, 1.0);
const BULLET_COLOR: Vec4 = Vec4::new(0.937, 0.106, 0.071, 1.0);
const SHIELD_RADIUS: f32 = 2.5;
const STEPS_OF_SHAKING: f32 = 18.0;
/// The steps for which the autopilot's lost game stays on the start screen.
const STEPS_OF_MOURNING: u64 = 90;
const START_SCREEN: &str = "Barrage
You are the white ship. Shoot the purple stars, and dodge the red bullets.
W A S D or the arrows move. The left button fires at the pointer.
Shots and hits drain your shield. It comes back, unless it runs out.

Click or press Enter to play";

/// What is only for the eye, and what a person at the keys is doing.
#[derive(Default)]
pub(super) struct Spectacle {
    meshes: Option<Meshes>,
    last_hurt: Option<u64>,
    hands: Option<Input>,
    /// Whether anybody could take over.
    is_watched: bool,
    /// The step at which the game ended, until another starts.
    ended: Option<u64>,
    /// The player as last heard of, and the next news of it.
    player: Player,
    news: Option<EntityReadback<Player>>,
}

struct Meshes {
    ship: Mesh,
    arrow: Mesh,
    enemy: Mesh,
    wire: Mesh,
}

impl Meshes {
    fn new(gpu: &Gpu) -> Result<Self> {
        let star = |point: usize| {
            Vec2::from_angle(TAU * point as f32 / 12.0) * [1.0, 0.55, 0.8, 0.55][point % 4]
        };
        let arrow = [vec2(4.4, 0.0), vec2(3.1, 0.7), vec2(3.4, 0.0), vec2(3.1, -0.7)]
            .map(|corner| corner.extend(0.0));
        Ok(Self {
            wire: Mesh::wire_sphere(gpu)?,
            ship: Mesh::gem(
                gpu,
                &[vec2(1.8, 0.0), vec2(-1.3, 1.3), vec2(-0.7, 0.0), vec2(-1.3, -1.3)],
                0.8,
            )?,
            arrow: Mesh::faceted(
                gpu,
                &[[arrow[0], arrow[1], arrow[2]], [arrow[0], arrow[2], arrow[3]]],
            )?,
            enemy: Mesh::gem(gpu, &std::array::from_fn::<_, 12, _>(star), 0.6)?,
        })
    }
}

impl Spectacle {
    pub fn note(&mut self, event: &ModelEvent) {
        if event.kind == "hurt" {
            self.last_hurt = Some(event.step);
        } else if event.kind == "game_over" {
            self.ended = Some(event.step);
        }
    }

    fn shake(&self, step: u64) -> Vec3 {
        let since =
            self.last_hurt.map_or(STEPS_OF_SHAKING, |hurt| step.saturating_sub(hurt) as f32);
        (Vec2::from_angle(2.4 * (step % 1000) as f32)
            * 0.7
            * (1.0 - since / STEPS_OF_SHAKING).max(0.0))
        .extend(0.0)
    }
}

impl Show for Played<Barrage> {
    fn camera(&self) -> Camera {
        Camera::facing(2.0 * (self.game.rules.params.bounds + SHIELD_RADIUS + 1.0))
    }

    fn expect_pictures(&mut self) -> Result<()> {
        self.game.add_explosions()
    }

    fn advance(&mut self, encoder: &mut wgpu::CommandEncoder, steps: u64) -> Result<()> {
        let last = self.steps() + steps;
        for step in self.steps() + 1..=last {
            let mut input = self.spectacle.hands.or(self.pilot.input(step));
            if let Some(hands) = &mut self.spectacle.hands {
                (hands.fire, hands.restart) = (hands.fire && step < last, false);
            }
            let has_mourned = |ended: &mut u64| step > *ended + STEPS_OF_MOURNING;
            if input.is_none()
                && self.spectacle.is_watched
                && self.spectacle.ended.take_if(has_mourned).is_some()
            {
                input = Some(Input { restart: true, ..Default::default() });
            }
            self.catch_up().and_then(|()| self.game.step(encoder, input))?;
        }
        let Barrage { world, players, player, .. } = &mut self.game;
        match self.spectacle.news.as_mut().map(EntityReadback::try_take) {
            Some(Ok(None)) => return Ok(()),
            Some(Ok(Some(Some(player)))) => self.spectacle.player = player.value,
            _ => {}
        }
        world
            .edit(encoder, |step| step.read(*players, *player))
            .map(|news| self.spectacle.news = Some(news))
    }

    fn draw(&mut self, canvas: &mut Canvas) -> Result<()> {
        self.expect_pictures()?;
        let (Barrage { world, rules, .. }, step) = (&self.game, self.steps());
        let (params, lag) = (&rules.params, canvas.view.lag);
        canvas.view.eye_from_world *= Mat4::from_translation(self.spectacle.shake(step));
        canvas.view.lag = if self.spectacle.player.is_over == 0 { lag } else { 0.0 };
        let meshes = self.spectacle.meshes.take().map_or_else(|| Meshes::new(world.gpu()), Ok)?;
        let Meshes { ship, arrow, enemy, wire } = self.spectacle.meshes.insert(meshes);

        let border = (params.bounds + SHIELD_RADIUS).extend(0.0);
        canvas.outline(border, Vec4::new(0.35, 0.6, 1.0, 0.3))?;
        let enemies =
            Instances::of_pool(world, self.game.enemies, "position")?.velocity("heading")?;
        let body = Look {
            size: params.enemy_radius,
            speed: params.enemy_speed,
            color: Vec4::new(0.8, 0.42, 1.0, 1.0),
            ..Default::default()
        };
        let wobble = Some((step % 37_699) as f32 / 60.0 - lag);
        canvas.draw(
            &enemies,
            &Look {
                shape: Shape::Glow,
                size: body.size / 2.0,
                color: body.color.with_w(0.5),
                ..body
            },
        )?;
        canvas.draw(&enemies, &Look { shape: Shape::Mesh(enemy), wobble, ..body })?;

        let player =
            Instances::of_pool(world, self.game.players, "position")?.velocity("last_move")?;
        let cockpit =
            Instances::of_buffer(&self.game.cockpit, 1, "position")?.velocity("last_move")?;
        let (cockpit, on_player) =
            (cockpit.rotation("heading")?, Look { speed: 60.0, ..Default::default() });
        for (mesh, color) in [(&*ship, Vec4::new(0.85, 0.95, 1.0, 1.0)), (arrow, SHOT_COLOR)] {
            canvas.draw(&cockpit, &Look { shape: Shape::Mesh(mesh), color, ..on_player })?;
        }
        let shield = Look {
            shape: Shape::Shield,
            size: SHIELD_RADIUS,
            color: Vec4::new(0.35, 0.8, 1.0, 1.0 / params.energy),
            is_on_top: true,
            ..on_player
        };
        canvas.draw(&player.clone().opacity("energy")?, &shield)?;

        for (pool, color) in [(self.game.bullets, BULLET_COLOR), (self.game.shots, SHOT_COLOR)] {
            let flying = Instances::of_pool(world, pool, "position")?.velocity("velocity")?;
            canvas.draw(
                &flying,
                &Look {
                    shape: Shape::Glow,
                    size: params.bullet_radius,
                    color,
                    is_on_top: true,
                    ..Default::default()
                },
            )?;
        }
        if canvas.view.shows_wires {
            let outline = Look {
                shape: Shape::Mesh(wire),
                facing: Facing::Along(Vec3::X),
                is_on_top: true,
                ..Default::default()
            };
            canvas.draw(&enemies, &Look { size: body.size, speed: body.speed, ..outline })?;
            canvas.draw(
                &player,
                &Look {
                    size: params.player_radius,
                    speed: 60.0,
                    offset: params.player_offset.extend(0.0),
                    ..outline
                },
            )?;
        }
        canvas.view.lag = lag;
        let sparks = Look { shape: Shape::Glow, is_on_top: true, ..Default::default() };
        self.game.bursts.map_or(Ok(()), |bursts| bursts.draw(world, canvas, &sparks))
    }

    fn control(&mut self, _: &mut wgpu::CommandEncoder, controls: &Controls) -> Result<bool> {
        // Whoever takes over from the autopilot gets a game of their own.
        let is_under_way = self.steps() > 0 && self.pilot.recording.is_none();
        self.spectacle.is_watched = true;
        let hands = &mut self.spectacle.hands;
        if hands.is_some()
            || controls.axes != Vec3::ZERO
            || controls.is_pressed
            || controls.action.is_some()
        {
            // A click or a restart in a frame without a step waits for the next step.
            let Input { aim, fire, restart, .. } =
                hands.unwrap_or(Input { restart: is_under_way, ..Default::default() });
            let aim = controls.pointer.map_or(aim, |ray| ray.origin.truncate());
            *hands = Some(Input {
                axes: controls.axes.truncate(),
                aim,
                fire: fire || controls.is_pressed,
                restart: restart || controls.action.is_some(),
            });
        }
        Ok(true)
    }

    fn actions(&self) -> &'static [(&'static str, &'static str)] {
        &[("Enter", "New game")]
    }

    fn help(&self) -> &'static [(&'static str, &'static str)] {
        &[("W A S D, arrows", "move"), ("Left button", "fire at the pointer")]
    }

    fn hud(&self) -> Hud {
        let Player { score, age, energy, is_over, .. } = self.spectacle.player;
        let (who, banner) = match (&self.spectacle.hands, &self.pilot.recording) {
            (None, None) => ("     autopilot", START_SCREEN.to_owned()),
            (hands, _) => (
                if hands.is_some() { "" } else { "     replay" },
                if is_over == 0 {
                    String::new()
                } else {
                    format!("Game over\nYou scored {score}. Enter starts a new game.")
                },
            ),
        };
        Hud {
            caption: format!(
                "score {score}     {:.1} s     shield {:.0}{who}",
                age as f32 / 60.0,
                energy.max(0.0)
            ),
            gauge: Some(energy / self.game.rules.params.energy),
            banner,
        }
    }

    fn take_events(&mut self) -> Result<Vec<ModelEvent>> {
        self.sorted_events()
    }
}
