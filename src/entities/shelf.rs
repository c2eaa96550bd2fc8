//! Packed records with a count that lives on the GPU: what pools and event queues are made of.

use super::Packing;
use crate::gpu::{Bindings, Buffer, Count, Gpu, GpuCount, Kernel, Recorder, Shader, library};
use crate::{Result, gpu_struct};

gpu_struct! {
    /// See `shelf.wgsl`.
    #[derive(Default)]
    pub(crate) struct ShelfState {
        pub count: u32,
        pub added: u32,
        pub dying: u32,
        pub births: u32,
        pub refused: u32,
        pub needed: u32,
        pub buried: u32,
        pub holes: u32,
    }
}

#[derive(Clone)]
pub(crate) struct Shelf {
    pub packing: Packing,
    pub records: Buffer<u32>,
    pub state: Buffer<u32>,
    /// Follows the state's count.
    pub live: GpuCount,
    copy: Kernel,
}

impl Shelf {
    pub fn new(gpu: &Gpu, packing: Packing, rows: u32) -> Result<Self> {
        let copy = Shader::new("pool")
            .alias("Packed", &packing.record().name())
            .source(library!("entities/copy.wgsl"));
        Ok(Self {
            records: Self::allocate(gpu, &packing, rows.into())?,
            state: Buffer::<ShelfState>::new(gpu, "counters", 1)?.cast(),
            live: GpuCount::new(gpu, 0)?,
            copy: copy.kernel(gpu, "copy_records")?,
            packing,
        })
    }

    pub fn allocate(gpu: &Gpu, packing: &Packing, rows: u64) -> Result<Buffer<u32>> {
        let label = format!("`{}` records", packing.layout.name());
        gpu.check_fits(&label, rows, 4 * packing.words() as u64)?;
        Buffer::new(gpu, &label, rows.max(1) as u32 * packing.words() as u32)
    }

    /// The records that there is room for.
    pub fn rows(&self) -> u32 {
        self.records.len() / self.packing.words() as u32
    }

    /// The most rows that the device allows.
    pub fn most_rows(&self, gpu: &Gpu) -> u32 {
        (gpu.max_buffer_bytes() / (4 * self.packing.words() as u64)) as u32
    }

    /// The count, for launches that trust nothing but the room.
    pub fn count(&self) -> Count {
        self.live.up_to(self.rows(), 0)
    }

    /// The record `shelf_…`, and `ShelfState`.
    pub fn wgsl(&self, label: &'static str) -> Shader {
        Shader::new(label)
            .import(self.packing.wgsl("shelf"))
            .source(library!("entities/shelf.wgsl"))
    }

    pub fn bindings(&self) -> Bindings {
        Bindings::new()
            .buffer("shelf_records", &self.records)
            .buffer("shelf_state", &self.state)
            .buffer("live", &self.live.launch)
    }

    /// Copies `count` records of this shelf's kind.
    pub fn copy_records(
        &self,
        recorder: &mut Recorder,
        from: &Buffer<u32>,
        to: &Buffer<u32>,
        count: &Count,
    ) -> Result<()> {
        let bindings =
            Bindings::new().buffer("source", from).buffer("copy", to).count("count", count);
        recorder.dispatch(&self.copy, count, &bindings)
    }

    /// Moves to a buffer of `rows`, if that is more.
    pub fn grow(&mut self, recorder: &mut Recorder, rows: u32) -> Result<()> {
        if rows > self.rows() {
            let grown = Self::allocate(recorder.gpu(), &self.packing, rows.into())?;
            self.copy_records(recorder, &self.records, &grown, &self.count())?;
            self.records = grown;
        }
        Ok(())
    }

    /// Becomes a copy of `other`, with at least its room.
    pub fn copy_from(&mut self, recorder: &mut Recorder, other: &Self) -> Result<()> {
        if other.rows() > self.rows() {
            self.records = Self::allocate(recorder.gpu(), &self.packing, other.rows().into())?;
        }
        self.copy_records(recorder, &other.records, &self.records, &other.count())?;
        recorder.copy(&other.state, 0..other.state.len(), &self.state, 0)?;
        recorder.copy(&other.live.launch, 0..1, &self.live.launch, 0)
    }

    /// Submits a copy of its records to the host, and resolves to it.
    pub async fn read(&self, gpu: &Gpu) -> Result<Vec<u32>> {
        let words = self.live.buffer().read(gpu).await?[0] * self.packing.words() as u32;
        gpu.run(|recorder| recorder.read(&self.records, 0..words)).await?.wait().await
    }

    /// Replaces its records, and its state but for the count.
    pub fn load(
        &mut self,
        recorder: &mut Recorder,
        records: &[u32],
        state: ShelfState,
    ) -> Result<()> {
        let rows = records.len() / self.packing.words();
        if rows > self.rows() as usize {
            self.records = Self::allocate(recorder.gpu(), &self.packing, rows as u64)?;
        }
        recorder.write(&self.records, 0, records)?;
        recorder.write(&self.state.cast(), 0, &[ShelfState { count: rows as u32, ..state }])?;
        let mut live = self.live.clone();
        live.max = u32::MAX;
        live.copy_from(recorder, &self.state, 0)
    }
}
