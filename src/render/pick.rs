//! Finding the entity under the pointer among those that are drawn, and following it from then on.

use std::collections::VecDeque;

use glam::{UVec2, Vec3};

use super::painter::Amount;
use super::{Canvas, Instances, Look, Painter, Ray};
use crate::entities::{Handle, Packing};
use crate::error::Short;
use crate::gpu::{Buffer, Kernel, Layout, Readback, Scalar, Shader, library};
use crate::lazy::made;
use crate::world::PoolName;
use crate::{Result, gpu_struct};

/// The score, the claims and the position, which come before the record.
const HEADER_WORDS: usize = 5;

gpu_struct! {
    /// A ray or a handle, and what the look does to the instances.
    struct Wanted {
        origin: Vec3,
        size: f32,
        direction: Vec3,
        stretch: f32,
        offset: Vec3,
        speed: f32,
        handle: UVec2,
        key_word: u32,
    }
}

/// An entity that [`Painter::pick`] has found, as it was last drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Picked {
    /// The name of its struct.
    pub name: String,
    /// Its handle.
    pub handle: Handle,
    /// Where it was drawn.
    pub position: Vec3,
    /// The name and the value of each field.
    pub fields: Vec<(&'static str, String)>,
    /// False once it is no longer drawn.
    pub is_present: bool,
}

#[derive(Default)]
pub(super) struct Picker {
    ray: Option<Ray>,
    picked: Option<(PoolName, Picked)>,
    kernels: Option<[Kernel; 2]>,
    /// What each draw of this frame has found, and of each earlier frame that is on its way.
    searches: Vec<Search>,
    earlier: VecDeque<Vec<Search>>,
}

struct Search {
    pool: (PoolName, &'static Layout),
    readback: Readback<u32>,
    words: Option<Vec<u32>>,
}

impl Picker {
    pub fn end_frame(&mut self) {
        if self.ray.take().is_some() || self.picked.is_some() {
            self.earlier.push_back(std::mem::take(&mut self.searches));
        }
        self.poll();
    }

    fn poll(&mut self) {
        while let Some(searches) = self.earlier.front_mut() {
            for search in searches.iter_mut().filter(|search| search.words.is_none()) {
                // A frame that was never submitted has found nothing.
                search.words = search.readback.try_take().unwrap_or(Some(vec![0]));
            }
            let arrived = searches.iter().map(|it| Some((it.pool, it.words.as_deref()?)));
            let Some(arrived) = arrived.collect::<Option<Vec<_>>>() else { return };
            let found = arrived.into_iter().filter(|(_, words)| words[0] > 0 && words[1] > 0);
            match found.max_by_key(|(_, words)| words[0]) {
                Some(((pool, layout), words)) => {
                    self.picked = Some((pool, Picked::of(layout, words)))
                }
                None => self.picked.iter_mut().for_each(|(_, picked)| picked.is_present = false),
            }
            self.earlier.pop_front();
        }
    }
}

impl Picked {
    fn of(layout: &'static Layout, words: &[u32]) -> Self {
        let (packing, record) = (Packing::new(layout), &words[HEADER_WORDS..]);
        let mut numbers = record[packing.numbers()].iter();
        let mut show = |field: &Layout| {
            let shown =
                field.leaves().into_iter().zip(&mut numbers).map(|(leaf, &word)| {
                    match leaf.scalar {
                        Scalar::F32 => Short(f32::from_bits(word)).to_string(),
                        Scalar::I32 => word.cast_signed().to_string(),
                        Scalar::U32 => word.to_string(),
                    }
                });
            shown.collect::<Vec<_>>().join(", ")
        };
        Self {
            name: layout.name(),
            handle: Handle { id: record[Packing::ID_WORD], key: record[packing.numbers().end] },
            position: Vec3::from_slice(bytemuck::cast_slice(&words[2..])),
            fields: packing.fields().map(|(name, field)| (name, show(field))).collect(),
            is_present: true,
        }
    }
}

impl Painter {
    /// Has the next frame look for the entity that it draws along a ray, and later frames follow
    /// that one. `None` ends the following.
    pub fn pick(&mut self, ray: Option<Ray>) {
        self.picker = Picker { ray, kernels: self.picker.kernels.take(), ..Default::default() };
    }

    /// The latest news of that entity. Never waits.
    pub fn picked(&mut self) -> Option<&Picked> {
        self.picker.poll();
        self.picker.picked.as_ref().map(|(_, picked)| picked)
    }
}

impl Canvas<'_, '_> {
    pub(super) fn offer_to_picker(&mut self, instances: &Instances, look: &Look) -> Result<()> {
        let (Some(pool), Amount::First(count), Some(records)) =
            (instances.pool, &instances.amount, &instances.records)
        else {
            return Ok(());
        };
        let (Ray { origin, direction }, handle) = match &self.painter.picker {
            Picker { ray: Some(ray), .. } => (*ray, Handle::NONE),
            Picker { picked: Some((name, picked)), .. } if *name == pool.0 => {
                (Ray { origin: Vec3::ZERO, direction: Vec3::ZERO }, picked.handle)
            }
            _ => return Ok(()),
        };
        let (Look { size, offset, speed, .. }, stretch) = (*look, look.stretch.x);
        let handle = UVec2::new(handle.id, handle.key);
        let key_word = Packing::new(pool.1).numbers().end as u32;
        let wanted = Wanted { origin, size, direction, stretch, offset, speed, handle, key_word };

        let (gpu, words) = (self.recorder.gpu().clone(), HEADER_WORDS as u32 + records.stride / 4);
        let found = Buffer::<u32>::new(&gpu, "words of an entity", words)?;
        let bindings = (instances.bindings("offered")?.buffer("found", &found))
            .value("wanted", &wanted)
            .value("sight", &self.sight())
            .count("count", count);
        let kernels = made(&mut self.painter.picker.kernels, || {
            let shader =
                (Shader::new("pick").import(Instances::wgsl("offered")).declare::<Wanted>())
                    .source(library!("render/pick.wgsl"));
            Ok([shader.kernel(&gpu, "find_best")?, shader.kernel(&gpu, "copy_best")?])
        })?;
        kernels.iter().try_for_each(|kernel| self.recorder.dispatch(kernel, count, &bindings))?;
        let readback = self.recorder.read(&found, 0..words)?;
        self.painter.picker.searches.push(Search { pool, readback, words: None });
        Ok(())
    }
}
