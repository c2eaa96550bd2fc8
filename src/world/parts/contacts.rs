//! The contacts of colliders as a part of a world, and as kernels meet them.

use glam::Vec3;

use super::contact_log::ContactLog;
use crate::entities::Handle;
use crate::gpu::{Bindings, Buffer, Count, Gpu, GpuCount, Kernel, Recorder, Shader, library};
use crate::lazy::made;
use crate::parallel::SortPasses;
use crate::spatial::{Contact, Contacts};
use crate::world::Checkpoint;
use crate::world::part::{Loading, Part, Saving, Snapshot};
use crate::world::saved_resources::SavedResources;
use crate::{Error, Result, gpu_struct};

gpu_struct! {
    /// A contact as one of its two entities sees it.
    pub(in crate::world) struct Touch { normal: Vec3, depth: f32, other: Handle, time: f32 }
}

pub(in crate::world) struct ContactsPart {
    pub raw: Contacts,
    pub sets: (usize, Option<usize>),
    /// The order of each set's pool when the contacts were found, if that was in this step.
    pub found_in_order: Option<[u64; 2]>,
    /// Each set's contacts by entity. If both sets are of one pool, the first serves both.
    by_entity: [Option<Touches>; 2],
    pub log: Option<ContactLog>,
}

/// The contacts of each entity of one pool.
struct Touches {
    count_ends: Kernel,
    ends: GpuCount,
    sort: SortPasses,
    touches: Buffer<Touch>,
    is_current: bool,
}

impl ContactsPart {
    pub fn new(raw: Contacts, sets: (usize, Option<usize>)) -> Self {
        Self { raw, sets, found_in_order: None, by_entity: [None, None], log: None }
    }

    pub fn forget_touches(&mut self) {
        self.by_entity.iter_mut().flatten().for_each(|touches| touches.is_current = false);
    }

    /// Sorts them by the `entities` at these `ends`, if that is not done yet, and binds them as `name`.
    pub fn bind(
        &mut self,
        recorder: &mut Recorder,
        ends: [bool; 2],
        entities: &Count,
        name: &str,
    ) -> Result<Bindings> {
        let touches = made(&mut self.by_entity[usize::from(!ends[0])], || {
            Touches::new(recorder.gpu(), ends)
        })?;
        if !std::mem::replace(&mut touches.is_current, true) {
            touches.sort(recorder, &self.raw, entities)?;
        }
        Ok(Bindings::new()
            .buffer(format!("{name}_starts"), &touches.sort.starts)
            .buffer(format!("{name}_touches"), &touches.touches))
    }
}

impl Touches {
    fn new(gpu: &Gpu, ends: [bool; 2]) -> Result<Self> {
        let shader = Shader::new("touches")
            .import(GpuCount::wgsl())
            .declare::<Contact>()
            .declare::<Touch>()
            .define("TAKES_A", ends[0])
            .define("TAKES_B", ends[1]);
        Ok(Self {
            count_ends: shader
                .clone()
                .source(library!("world/collision/count_ends.wgsl"))
                .workgroup_size(1)
                .kernel(gpu, "count_ends")?,
            ends: GpuCount::new(gpu, 0)?,
            sort: SortPasses::new(gpu, shader.source(library!("world/collision/sort_ends.wgsl")))?,
            touches: Buffer::new(gpu, "contacts", 0)?,
            is_current: false,
        })
    }

    fn sort(
        &mut self,
        recorder: &mut Recorder,
        contacts: &Contacts,
        entities: &Count,
    ) -> Result<()> {
        let most = 2 * contacts.room();
        self.touches.reserve(recorder.gpu(), "ends of contacts", most)?;
        let bindings = Bindings::new()
            .buffer("contact_count", &contacts.count().buffer())
            .buffer("contacts", contacts.contacts())
            .buffer("ends", &self.ends.launch)
            .buffer("touches", &self.touches);
        recorder.dispatch(&self.count_ends, 1, &bindings)?;
        self.sort.record(recorder, &self.ends.up_to(most, 0), entities, u32::MAX, bindings)
    }
}

impl Part for ContactsPart {
    /// Only those with events have any state, and a checkpoint numbers only those.
    fn kind(&self) -> &'static str {
        if self.log.is_some() { "contacts" } else { "contacts without events" }
    }

    fn poll(&mut self) -> Result<()> {
        self.raw.poll()
    }

    fn end_step(&mut self, _: &mut Recorder, _: u64) -> Result<()> {
        self.found_in_order = None;
        Ok(())
    }

    fn may_lack_room(&self) -> bool {
        true
    }

    fn shortage(&self, gpu: &Gpu) -> Option<Error> {
        let loss = self.raw.shortage()?;
        let Error::LostContacts { needed, .. } = loss else { return Some(loss) };
        gpu.check_fits("contacts", needed.next_multiple_of(4), Buffer::<Contact>::STRIDE)
            .err()
            .or(Some(loss))
    }

    fn check(&mut self) -> Result<()> {
        self.raw.check()
    }

    fn snapshot(&self) -> Snapshot {
        Box::new(self.log.as_ref().map(|log| log.previous.records.clone()))
    }

    fn revert(&mut self, snapshot: Snapshot) {
        if let Some((log, records)) =
            self.log.as_mut().zip(snapshot.downcast().ok().and_then(|records| *records))
        {
            log.previous.records = records;
        }
    }

    fn back_up(&mut self, recorder: &mut Recorder, _: &mut SavedResources) -> Result<()> {
        self.log.iter_mut().try_for_each(|log| log.previous.back_up(recorder, &mut log.backup))
    }

    fn go_back(&mut self, recorder: &mut Recorder) -> Result<()> {
        let Some(ContactLog { previous, backup: Some(backup), .. }) = &mut self.log else {
            return Ok(());
        };
        previous.copy_from(recorder, backup)
    }

    fn save<'a>(
        &'a mut self,
        gpu: &'a Gpu,
        name: String,
        checkpoint: &'a mut Checkpoint,
    ) -> Saving<'a> {
        Box::pin(async move {
            if let Some(ContactLog { previous, .. }) = &self.log {
                checkpoint.put_records(&name, &previous.packing, previous.read(gpu).await?);
            }
            Ok(())
        })
    }

    fn load(&mut self, _: &Gpu, name: &str, checkpoint: &Checkpoint) -> Result<Loading<'_>> {
        let Some(ContactLog { previous, .. }) = &mut self.log else {
            return Ok(Box::new(|_| Ok(())));
        };
        let records = checkpoint.records_if_any(name, &previous.packing)?.unwrap_or_default();
        Ok(Box::new(move |recorder| previous.load(recorder, &records, Default::default())))
    }
}
