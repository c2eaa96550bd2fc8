//! Events on their way from kernels to the host.

use std::collections::VecDeque;

use super::shelf::ShelfState;
use super::{Handle, Packing, Shelf};
use crate::gpu::{Feedback, Gpu, GpuType, Recorder};
use crate::{Error, Result};

/// Something that a kernel told the host.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event<T> {
    /// The step that it happened in, counted from 1.
    pub step: u64,
    /// The entity that emitted it.
    pub source: Handle,
    /// What it emitted.
    pub value: T,
}

/// A shelf that is read back and emptied as each step ends.
pub(crate) struct Queue {
    pub shelf: Shelf,
    /// Whether the step so far may have emitted any.
    pub has_events: bool,
    states: Feedback<ShelfState, u64>,
    records: Feedback<u32>,
    /// The state of a step whose records have yet to arrive.
    awaited: Option<(u64, ShelfState)>,
    /// The records of each step that had any.
    arrived: VecDeque<(u64, Vec<u32>)>,
    /// The most events that one step has had.
    needed: u32,
    /// Events that there was no room for, and that are unreported.
    lost: u64,
}

impl Queue {
    pub fn new(gpu: &Gpu, packing: Packing, capacity: u32) -> Result<Self> {
        Ok(Self {
            shelf: Shelf::new(gpu, packing, capacity)?,
            has_events: false,
            states: Feedback::default(),
            records: Feedback::default(),
            awaited: None,
            arrived: VecDeque::new(),
            needed: 0,
            lost: 0,
        })
    }

    pub fn begin_step(&mut self, gpu: &Gpu) -> Result<()> {
        let rows = self.needed.saturating_mul(2).min(self.shelf.most_rows(gpu));
        if self.needed > self.shelf.rows() / 4 * 3 && rows > self.shelf.rows() {
            self.shelf.records = Shelf::allocate(gpu, &self.shelf.packing, rows.into())?;
        }
        Ok(())
    }

    pub fn end_step(&mut self, recorder: &mut Recorder, step: u64) -> Result<()> {
        if std::mem::take(&mut self.has_events) {
            let Shelf { state, records, .. } = &self.shelf;
            self.states.push(step, recorder.read(&state.cast(), 0..1)?);
            self.records.push((), recorder.read(records, 0..records.len())?);
            recorder.clear(state, 0..state.len())?;
        }
        Ok(())
    }

    pub fn catch_up(&mut self) -> Result<()> {
        loop {
            if self.awaited.is_none() {
                self.awaited = self.states.next()?.map(|(step, state)| (step, state[0]));
            }
            let Some((step, state)) = self.awaited else { return Ok(()) };
            let used = 4 * state.added as usize * self.shelf.packing.words();
            let Some(((), records)) =
                self.records.next_with(|bytes| bytemuck::pod_collect_to_vec(&bytes[..used]))?
            else {
                return Ok(());
            };
            self.awaited = None;
            self.arrived.extend((used > 0).then_some((step, records)));
            self.needed = self.needed.max(state.added.saturating_add(state.refused));
            self.lost += u64::from(state.refused);
        }
    }

    pub fn drain<T: GpuType>(&mut self) -> Vec<Event<T>> {
        let unpack = |(step, records): (u64, Vec<u32>)| {
            let entities = self.shelf.packing.unpack(&records).into_iter();
            entities.map(move |entity| Event { step, source: entity.handle, value: entity.value })
        };
        self.arrived.drain(..).flat_map(unpack).collect()
    }

    pub fn has_lost_events(&self) -> bool {
        self.lost > 0
    }

    /// Fails, once, if events have been lost.
    pub fn check(&mut self) -> Result<()> {
        match std::mem::take(&mut self.lost) {
            0 => Ok(()),
            lost => Err(Error::Simulation(format!(
                "{lost} `{}` events were lost, because a step needed room for {} before the queue \
                 could grow; give it more capacity, or step with `World::run`",
                self.shelf.packing.layout.name(),
                self.needed
            ))),
        }
    }

    /// Forgets what happened after `step`, which is to be run again.
    pub fn restore(&mut self, gpu: &Gpu, step: u64) -> Result<()> {
        self.arrived.retain(|(happened, _)| *happened <= step);
        self.lost = 0;
        let what = format!("`{}` events in one step", self.shelf.packing.layout.name());
        gpu.check_fits(&what, self.needed.into(), 4 * self.shelf.packing.words() as u64)
    }

    /// The step of each event that has arrived and not been drained, and their records.
    pub fn undrained(&self) -> (Vec<u64>, Vec<u32>) {
        let steps = self.arrived.iter().flat_map(|(step, records)| {
            std::iter::repeat_n(*step, records.len() / self.shelf.packing.words())
        });
        (steps.collect(), self.arrived.iter().flat_map(|(_, records)| records).copied().collect())
    }

    pub fn set_undrained(&mut self, steps: &[u64], records: &[u32]) {
        self.arrived = steps
            .iter()
            .copied()
            .zip(records.chunks(self.shelf.packing.words()).map(Vec::from))
            .collect();
    }
}
