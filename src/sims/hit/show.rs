//! The targets and the player as spheres, with sparks where one is hit.

use glam::{Vec3, Vec4};

use super::Hit;
use crate::Result;
use crate::render::{Camera, Canvas, Instances, Look, Shape, Tint};
use crate::sims::{Controls, Hud, ModelEvent, Show, Simulation};

pub(super) const SPARKS: Vec3 = Vec3::new(1.0, 0.75, 0.3);

impl Show for Hit {
    fn camera(&self) -> Camera {
        Camera::around_cube(self.params.extent.max(1.0))
    }

    fn advance(&mut self, encoder: &mut wgpu::CommandEncoder, steps: u64) -> Result<()> {
        self.place_targets(encoder)?;
        let step = self.stepper()?;
        self.world.advance(encoder, steps, step)
    }

    fn draw(&mut self, canvas: &mut Canvas) -> Result<()> {
        let (params, step) = (&self.params, self.world.steps());
        let [was, is] =
            [step.saturating_sub(1), step].map(|step| self.pilot.position(params, step));
        let player = Look {
            offset: is.lerp(was, 60.0 * canvas.view.lag) + params.offset,
            size: params.player_radius,
            ..Default::default()
        };
        if canvas.view.shows_wires {
            canvas.pool_colliders(&self.world, self.target_colliders)?;
            canvas.pool_colliders(&self.world, self.player_collider)?;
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
        self.bursts.draw(canvas, step)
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
        self.drain()
    }
}
