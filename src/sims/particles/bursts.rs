//! Explosions for a game's events.

use std::collections::VecDeque;

use glam::{Vec3, Vec4};

use super::{Effect, Emitter, EmitterId, Group, ParticleSystem, Release};
use crate::Result;
use crate::render::{Canvas, Look, Shape};

/// Of those that wait to be drawn, only this many of the latest are kept.
const MOST_WAITING: usize = 64;

/// Bursts of sparks at given steps and places. It costs nothing until it is first drawn.
#[derive(Default)]
pub struct Bursts {
    waiting: VecDeque<(u64, Vec3, Effect)>,
    system: Option<ParticleSystem>,
    flying: Vec<(EmitterId, Group)>,
}

impl Bursts {
    /// Asks for `sparks` of a colour. The more they are, the further they fly.
    pub fn note(&mut self, step: u64, position: Vec3, sparks: u32, color: Vec3) {
        let effect = Effect {
            release: Release::Burst(sparks),
            life: Some(0.3..=0.9),
            speed: 1.0..=1.8 * (sparks as f32).sqrt(),
            drag: 3.5,
            size: [0.3, 0.06],
            palette: [0.0, 0.0, 0.3, 0.8]
                .map(|white| color.lerp(Vec3::ONE, white).extend(1.0))
                .into(),
            tint_at_death: Vec4::new(1.0, 0.35, 0.15, 0.4),
            ..Default::default()
        };
        self.waiting.drain(..(self.waiting.len() + 1).saturating_sub(MOST_WAITING));
        self.waiting.push_back((step, position, effect));
    }

    /// Draws them as they are at `step`.
    pub fn draw(&mut self, canvas: &mut Canvas, step: u64) -> Result<()> {
        let system = self
            .system
            .take()
            .map_or_else(|| ParticleSystem::new(canvas.recorder().gpu(), 0, None), Ok)?;
        let system = self.system.insert(system);
        for (began, position, effect) in self.waiting.drain(..) {
            system.skip(began.saturating_sub(system.steps()));
            let emitter = system.add_emitter(Emitter { position });
            self.flying.push((emitter, system.emit(emitter, &effect)?));
        }
        system.skip(step.saturating_sub(system.steps()));
        system.refresh(canvas.recorder())?;
        for (emitter, _) in
            self.flying.extract_if(.., |(_, group)| !system.has(*group)).collect::<Vec<_>>()
        {
            system.remove_emitter(emitter)?;
        }
        system.draw(canvas, &Look { shape: Shape::Glow, is_on_top: true, ..Default::default() })
    }
}
