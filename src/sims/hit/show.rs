//! The targets and the player as spheres, with sparks where one is hit.

use glam::{Vec3, Vec4};

use super::Hit;
use super::gpu::{Player, destroy_kernel};
use crate::render::{Camera, Canvas, Instances, Look, Shape, Tint};
use crate::sims::particles::{Bursts, Effect};
use crate::sims::{Controls, Hud, ModelEvent, Show, WorldModel};
use crate::spatial::ColliderDesc;
use crate::world::{PoolColliders, PoolContacts};
use crate::{Result, wgsl};

const SPARKS: Vec3 = Vec3::new(1.0, 0.75, 0.3);

/// The colliders, which only pictures need.
#[derive(Clone, Copy)]
pub(super) struct Wires {
    targets: PoolColliders<f32>,
    player: PoolColliders<Player>,
    contacts: PoolContacts,
}

impl Hit {
    /// The colliders as the next step will have them, so that those it destroys are lit.
    fn draw_wires(&mut self, canvas: &mut Canvas) -> Result<()> {
        let (world, desc) = (&mut self.world, ColliderDesc::default());
        let Wires { targets, player, contacts } = match self.wires {
            Some(wires) => wires,
            None => {
                let targets = world.colliders(
                    self.targets,
                    wgsl!("../../../shaders/sims/hit/target.wgsl"),
                    desc,
                )?;
                let player = world.colliders(
                    self.players,
                    wgsl!("../../../shaders/sims/hit/player.wgsl"),
                    desc,
                )?;
                // The player may overlap them all.
                let room = world.status(self.targets)?.count.max(1024);
                let contacts = world.contacts_between(targets, player, room)?;
                *self.wires.insert(Wires { targets, player, contacts })
            }
        };
        let next = Player::at(world.steps() + 1, &self.pilot, &self.params);
        world.edit(canvas.recorder().encoder(), |step| {
            step.build_colliders(player, &next)?;
            step.build_colliders(targets, &self.params.radius)?;
            step.collide(contacts)
        })?;
        canvas.pool_colliders(world, targets)?;
        canvas.pool_colliders(world, player)
    }
}

impl Show for Hit {
    fn camera(&self) -> Camera {
        Camera::around_cube(self.params.extent.max(1.0))
    }

    fn expect_pictures(&mut self) -> Result<()> {
        if self.bursts.is_none() {
            let effects = [Effect::explosion(60, SPARKS)];
            let bursts = Some(Bursts::new(&mut self.world, &effects, Bursts::MODEST)?);
            self.destroy = destroy_kernel(&mut self.world, self.targets, self.hits, bursts)?;
            self.bursts = bursts;
        }
        Ok(())
    }

    fn advance(&mut self, encoder: &mut wgpu::CommandEncoder, steps: u64) -> Result<()> {
        self.record_steps(encoder, steps)
    }

    fn draw(&mut self, canvas: &mut Canvas) -> Result<()> {
        let (params, step) = (&self.params.clone(), self.world.steps());
        let [was, is] =
            [step.saturating_sub(1), step].map(|step| self.pilot.position(params, step));
        let player = Look {
            offset: is.lerp(was, 60.0 * canvas.view.lag) + params.offset,
            size: params.player_radius,
            ..Default::default()
        };
        if canvas.view.shows_wires {
            self.draw_wires(canvas)?;
        } else {
            let targets = Look {
                size: params.radius,
                tint: Tint::Place(params.extent),
                dusk: Some(params.extent),
                ..Default::default()
            };
            canvas.draw(
                &Instances::of_pool(&self.world, self.targets, "position")?.size("radius")?,
                &targets,
            )?;
            canvas.draw(&Instances::one(), &player)?;
        }
        canvas.outline(Vec3::splat(params.extent), Vec4::new(0.5, 0.65, 1.0, 0.3))?;
        canvas.draw(
            &Instances::one(),
            &Look { shape: Shape::Glow, color: SPARKS.extend(0.9), is_on_top: true, ..player },
        )?;
        self.expect_pictures()?;
        let sparks = Look { shape: Shape::Glow, is_on_top: true, ..Default::default() };
        self.bursts.map_or(Ok(()), |bursts| bursts.draw(&self.world, canvas, &sparks))
    }

    fn control(&mut self, _: &mut wgpu::CommandEncoder, controls: &Controls) -> Result<bool> {
        if controls.axes != Vec3::ZERO || self.pilot.keys.is_some() {
            self.pilot.steer(
                &self.params,
                self.world.steps(),
                Vec3::new(controls.axes.x, controls.axes.z, -controls.axes.y),
            );
        }
        Ok(false)
    }

    fn help(&self) -> &'static [(&'static str, &'static str)] {
        &[("W A S D, arrows", "steer the player"), ("Q, E", "steer it down and up")]
    }

    fn hud(&self) -> Hud {
        Hud { caption: format!("{} hit", self.destroyed), ..Default::default() }
    }

    fn take_events(&mut self) -> Result<Vec<ModelEvent>> {
        let mut hits = self.world.drain(self.hits)?;
        hits.sort_by_key(|hit| (hit.step, hit.source.id));
        self.destroyed += hits.len();
        Ok(hits.iter().map(|hit| super::hit_event(hit.step, hit.source.id, hit.value)).collect())
    }
}
