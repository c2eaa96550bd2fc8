//! Dividing subjects among workgroups, for the plans that share cells.

use crate::Result;
use crate::gpu::{Bindings, Buffer, Column, Count, Gpu, Kernel, Recorder, Shader, library};
use crate::parallel::{Compact, CountingSort};

/// Runs of subjects that lie in one block of cells.
pub(super) struct Units {
    key_blocks: Kernel,
    flag_heads: Kernel,
    /// A block of one cell needs no sort: the grid's order keeps it together.
    sort: Option<CountingSort>,
    heads: Compact,
    /// First the keys, and then the flags.
    scratch: Buffer<u32>,
}

impl Units {
    /// The most subjects in a unit.
    pub fn size(merge: u32) -> u32 {
        if merge > 1 { 64 } else { 32 }
    }

    /// `scene` has the subjects, and the grid called `grid`.
    pub fn new(gpu: &Gpu, scene: Shader, grid: &str, merge: u32) -> Result<Self> {
        let shader = Shader::new("units")
            .import(scene)
            .source(library!("spatial/plans/find_units.wgsl").replacing("GRID", grid))
            .define("UNIT_MERGE", merge)
            .define("UNIT_SIZE", Self::size(merge));
        Ok(Self {
            key_blocks: shader.kernel(gpu, "key_blocks")?,
            flag_heads: shader.kernel(gpu, "flag_heads")?,
            sort: (merge > 1).then(|| CountingSort::new(gpu)).transpose()?,
            heads: Compact::new(gpu)?,
            scratch: Buffer::new(gpu, "subjects", 0)?,
        })
    }

    /// Returns how many units there are, and `bindings` with what `unit.wgsl` needs.
    pub fn find(
        &mut self,
        recorder: &mut Recorder,
        subjects: &Count,
        bindings: Bindings,
    ) -> Result<(Count, Bindings)> {
        self.scratch.reserve(recorder.gpu(), "subjects", subjects.max())?;
        let scratch = Column::first(&self.scratch, subjects)?;
        let mut bindings =
            bindings.buffer("block_keys", &self.scratch).buffer("unit_heads", &self.scratch);
        if let Some(sort) = &mut self.sort {
            let keys = subjects.max().next_power_of_two();
            recorder.dispatch(
                &self.key_blocks,
                subjects,
                &bindings.clone().value("key_mask", &(keys - 1)),
            )?;
            sort.record(recorder, &scratch, keys)?;
        }
        // Without a sort the order is never read, but something must be bound.
        bindings = bindings.buffer(
            "unit_order",
            self.sort.as_ref().map_or(self.heads.kept(), CountingSort::order),
        );
        recorder.dispatch(&self.flag_heads, subjects, &bindings)?;
        self.heads.record(recorder, &scratch)?;
        let count = Count::from(self.heads.count());
        Ok((
            count.clone(),
            bindings.count("unit_count", &count).buffer("unit_starts", self.heads.kept()),
        ))
    }
}
