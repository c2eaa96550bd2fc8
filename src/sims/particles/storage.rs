//! A system's buffers, and bringing them up to date with the host.

use glam::UVec2;

use super::Particle;
use super::effect::MOST_GENERATIONS;
use super::groups::{Brood, Groups};
use crate::Result;
use crate::gpu::{Bindings, Buffer, Gpu, GpuType, Recorder};

/// Particles in a workgroup, which all have one brood.
pub(super) const PAGE: u32 = 512;

#[derive(Clone)]
pub(super) struct Storage<E> {
    pub particles: Buffer<Particle>,
    /// Empty if particles have no attributes.
    pub attributes: Buffer<u32>,
    emitters: Buffer<E>,
    /// Those that are shown, by generation.
    broods: Buffer<Brood>,
    /// For each of them, the first of its generation's workgroups that is its own.
    first_pages: Buffer<u32>,
    /// For each generation, where its broods start and end, and how many workgroups they take.
    pub generations: [(UVec2, u32); MOST_GENERATIONS],
    /// Whether any that is shown is released steadily.
    pub has_streams: bool,
}

impl<E: GpuType> Storage<E> {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            particles: Buffer::new(gpu, "particles", 0)?,
            attributes: Buffer::new(gpu, "words of attributes", 0)?,
            emitters: Buffer::new(gpu, "emitters", 0)?,
            broods: Buffer::new(gpu, "groups", 0)?,
            first_pages: Buffer::new(gpu, "groups", 0)?,
            generations: Default::default(),
            has_streams: false,
        })
    }

    pub fn grow(
        &mut self,
        recorder: &mut Recorder,
        slots: u32,
        attribute_words: u32,
    ) -> Result<()> {
        self.particles.grow(recorder, "particles", slots)?;
        self.attributes.grow(recorder, "words of attributes", slots * attribute_words)
    }

    /// Uploads the emitters from `first` on, of `total`.
    pub fn write_emitters(
        &mut self,
        recorder: &mut Recorder,
        total: u32,
        first: u32,
        emitters: &[E],
    ) -> Result<()> {
        self.emitters.grow(recorder, "emitters", total.next_power_of_two())?;
        recorder.write(&self.emitters, first, emitters)
    }

    pub fn write_groups(&mut self, recorder: &mut Recorder, groups: &Groups) -> Result<()> {
        let (mut broods, mut first_pages) = (Vec::new(), Vec::new());
        for (generation, (range, pages)) in self.generations.iter_mut().enumerate() {
            (range.x, *pages) = (broods.len() as u32, 0);
            let shown = groups.entries.values().filter(|entry| entry.is_shown);
            for brood in shown
                .filter_map(|entry| entry.broods.get(generation))
                .filter(|brood| brood.count > 0)
            {
                broods.push(*brood);
                first_pages.push(*pages);
                *pages += brood.count.div_ceil(PAGE);
            }
            range.y = broods.len() as u32;
        }
        self.has_streams = broods.iter().any(|brood| brood.period > 0);
        let room = (broods.len() as u32).next_power_of_two();
        self.broods
            .grow(recorder, "groups", room)
            .and(self.first_pages.grow(recorder, "groups", room))?;
        recorder.write(&self.broods, 0, &broods).and(recorder.write(
            &self.first_pages,
            0,
            &first_pages,
        ))
    }

    pub fn bindings(&self) -> Bindings {
        Bindings::new()
            .buffer("particles", &self.particles)
            .buffer("particle_attributes", &self.attributes)
            .buffer("emitters", &self.emitters)
            .buffer("broods", &self.broods)
            .buffer("first_pages", &self.first_pages)
    }
}
