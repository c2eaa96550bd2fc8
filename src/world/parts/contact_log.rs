//! Telling which contacts have begun and which have ended.

use glam::Vec3;

use crate::entities::{EventRing, Handle, LookupTable, Packing, Random, Storage};
use crate::gpu::{Buffer, Count, Gpu, GpuCount, GpuType, Kernel, Recorder, Shader, library};
use crate::spatial::{Contact, Contacts};
use crate::{Result, gpu_struct};

gpu_struct! {
    /// What happened between an event's source and another entity.
    pub struct ContactEvent {
        /// The other entity.
        pub other: Handle,
        /// [`ContactEvent::BEGAN`], [`ContactEvent::ONGOING`] or [`ContactEvent::ENDED`].
        pub phase: u32,
        /// From the source towards the other. For an end, this and the rest are as last seen.
        pub normal: Vec3,
        /// As [`Contact::depth`].
        pub depth: f32,
        /// As [`Contact::time`].
        pub time: f32,
    }

    struct KnownContact { source: Handle, event: ContactEvent }

    struct ContactReport { run: u32, phase_if_alone: u32, phase_if_in_both: u32 }
}

impl ContactEvent {
    /// The two touch, and did not at the search before.
    pub const BEGAN: u32 = 1;
    /// They touched at both.
    pub const ONGOING: u32 = 2;
    /// They touched at the search before, and no longer do.
    pub const ENDED: u32 = 3;
}

pub(in crate::world) struct ContactLog {
    ongoing: bool,
    remember: Kernel,
    report: Kernel,
    lookup_table: LookupTable,
    current: Storage,
    /// The contacts of the search before, which are state like any pool.
    pub previous: Storage,
    pub backup: Option<Storage>,
    table: Buffer<u32>,
}

impl ContactLog {
    pub fn new(
        gpu: &Gpu,
        (queue, events): (usize, &EventRing),
        same_set: bool,
        ongoing: bool,
    ) -> Result<Self> {
        let packing = Packing::new(KnownContact::LAYOUT);
        let current = Storage::new(gpu, packing.clone(), 0)?;
        let remember = (current.wgsl("contacts").import(GpuCount::wgsl()).import(Random::wgsl()))
            .declare::<Contact>()
            .define("SAME_SET", same_set)
            .source(library!("world/collision/remember.wgsl"));
        let report = Shader::new("contacts")
            .import(LookupTable::wgsl("known", &packing))
            .import(events.wgsl("event", queue))
            .declare::<ContactReport>()
            .source(library!("world/collision/report.wgsl"));
        Ok(Self {
            ongoing,
            remember: remember.kernel(gpu, "remember")?,
            report: report.kernel(gpu, "report_contacts")?,
            lookup_table: LookupTable::new(gpu, &packing)?,
            current,
            backup: None,
            previous: Storage::new(gpu, packing, 0)?,
            table: Buffer::new(gpu, "scratch words", 0)?,
        })
    }

    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        contacts: &Contacts,
        events: &mut EventRing,
    ) -> Result<()> {
        let gpu = recorder.gpu().clone();
        if self.current.rows() < contacts.room() {
            self.current.records =
                Storage::allocate(&gpu, &self.current.packing, contacts.room().into())?;
        }
        let count = Count::from(contacts.count());
        let bindings =
            self.current.bindings().count("count", &count).buffer("contacts", contacts.contacts());
        recorder.dispatch(&self.remember, &count, &bindings)?;

        let rows = self.current.rows().max(self.previous.rows());
        self.table.reserve(&gpu, "scratch words", LookupTable::words(rows) as u32)?;
        let ongoing = if self.ongoing { ContactEvent::ONGOING } else { 0 };
        for (reported, known, phase_if_alone, phase_if_in_both) in [
            (&self.previous, &self.current, ContactEvent::ENDED, 0),
            (&self.current, &self.previous, ContactEvent::BEGAN, ongoing),
        ] {
            self.lookup_table.build(recorder, (&self.table, 0), &known.records, &known.count())?;
            let (run, ring) = events.open_run()?;
            let bindings =
                (ring.count("count", &reported.count()).count("known_count", &known.count()))
                    .value("report", &ContactReport { run, phase_if_alone, phase_if_in_both })
                    .buffer("contacts", &reported.records)
                    .buffer("known_records", &known.records)
                    .buffer("scratch", &self.table);
            recorder.dispatch(&self.report, reported.count(), &bindings)?;
        }
        self.previous.copy_from(recorder, &self.current)
    }
}
