//! The orbits to watch, with groups to emit, hide and return, and emitters to drag.

use glam::Vec4;

use super::{Orbit, Orbits};
use crate::Result;
use crate::gpu::Recorder;
use crate::render::{Camera, Canvas, Instances, Look, Ray, Shape};
use crate::sims::{Controls, Hud, Setup, Show};

/// Only this many emitters are marked, and can be dragged.
const MOST_MARKED: usize = 32;

/// What a person has hold of.
#[derive(Default)]
pub(super) struct Hand {
    /// The emitter that new groups come from.
    chosen: usize,
    is_dragging: bool,
    was_pressed: bool,
    /// This many of the newest groups are hidden.
    hidden: usize,
}

impl Orbits {
    /// The emitter whose shell the ray passes most nearly through the middle of.
    fn pointed_at(&self, ray: Ray) -> Option<usize> {
        let miss = |emitter| {
            let place = self.place_of(emitter, self.system.steps());
            (ray.nearest_to(place).distance(place), emitter)
        };
        let nearest =
            (0..self.emitters.len().min(MOST_MARKED)).map(miss).min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.filter(|(miss, _)| *miss < self.params.radius.max(0.2)).map(|(_, emitter)| emitter)
    }

    fn act(&mut self, key: &str) -> Result<()> {
        let shown = self.groups.len() - self.hand.hidden;
        match key {
            "E" => {
                let orbit = Orbit { count: Orbit::default().count, ..self.params.orbit(0, 0) };
                self.groups.insert(
                    shown,
                    self.system.emit(self.emitters[self.hand.chosen].0, &orbit.effect()?)?,
                );
            }
            "I" if shown > 0 => {
                self.system.hide(self.groups[shown - 1]).map(|()| self.hand.hidden += 1)?
            }
            "O" if self.hand.hidden > 0 => {
                self.system.show(self.groups[shown]).map(|()| self.hand.hidden -= 1)?
            }
            "T" if shown > 0 => self.system.return_group(self.groups.remove(shown - 1))?,
            "X" => {
                self.system.clear().map(|()| (self.groups, self.hand.hidden) = (Vec::new(), 0))?
            }
            _ => {}
        }
        Ok(())
    }
}

impl Show for Orbits {
    fn camera(&self) -> Camera {
        Camera::around(if self.emitters.len() > 1 { 3.0 } else { 0.3 } + self.params.radius)
    }

    fn advance(&mut self, encoder: &mut wgpu::CommandEncoder, steps: u64) -> Result<()> {
        self.system.skip(steps.saturating_sub(1));
        self.update(&mut Recorder::new(&self.gpu, encoder), steps > 0)
    }

    fn draw(&mut self, canvas: &mut Canvas) -> Result<()> {
        self.system.draw(canvas, &Look { shape: Shape::Glow, ..Default::default() })?;
        (0..self.emitters.len().min(MOST_MARKED)).try_for_each(|emitter| {
            let [was, is] = [self.system.steps().saturating_sub(1), self.system.steps()]
                .map(|step| self.place_of(emitter, step));
            let (offset, size) = (
                is.lerp(was, 60.0 * canvas.view.lag),
                if emitter == self.hand.chosen { 0.07 } else { 0.045 },
            );
            canvas.draw(
                &Instances::one(),
                &Look {
                    shape: Shape::Glow,
                    offset,
                    size,
                    color: Vec4::new(0.7, 0.85, 1.0, 1.0),
                    ..Default::default()
                },
            )
        })
    }

    fn control(&mut self, _: &mut wgpu::CommandEncoder, controls: &Controls) -> Result<bool> {
        controls.action.map_or(Ok(()), |key| self.act(key))?;
        let pressed_at = controls.pointer.filter(|_| controls.is_pressed);
        match pressed_at {
            Some(ray) if self.hand.is_dragging => {
                self.emitters[self.hand.chosen].1 =
                    Some(ray.nearest_to(self.place_of(self.hand.chosen, self.system.steps())));
            }
            Some(ray) if !self.hand.was_pressed => {
                let emitter = self.pointed_at(ray);
                (self.hand.chosen, self.hand.is_dragging) =
                    (emitter.unwrap_or(self.hand.chosen), emitter.is_some());
            }
            _ => self.hand.is_dragging = false,
        }
        self.hand.was_pressed = pressed_at.is_some();
        Ok(self.hand.is_dragging)
    }

    fn actions(&self) -> &'static [(&'static str, &'static str)] {
        &[("E", "Emit"), ("I", "Hide"), ("O", "Show"), ("T", "Return"), ("X", "Clear")]
    }

    fn help(&self) -> &'static [(&'static str, &'static str)] {
        &[("Left button", "on an emitter, choose it or drag it")]
    }

    fn hud(&self) -> Hud {
        let caption = format!(
            "{} particles in {} groups, {} hidden",
            self.system.count(),
            self.groups.len(),
            self.hand.hidden
        );
        Hud { caption, ..Default::default() }
    }

    fn set_population(&mut self, count: u32) -> Result<bool> {
        self.count = Setup { count: Some(count.into()), ..Default::default() }
            .population(Some(&self.gpu), &super::demo::POPULATION)?;
        self.set_params(self.params.clone()).map(|()| true)
    }
}
