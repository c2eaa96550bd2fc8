//! A world into a checkpoint, and back.

use glam::{DVec3, UVec2};

use super::clock::StepClock;
use super::{Checkpoint, World};
use crate::Result;
use crate::entities::{Packing, Shelf};
use crate::error::ensure;
use crate::spatial::Axis;

/// The lengths of a box as a person writes them.
fn describe_box(period: DVec3) -> String {
    let length = |length: f64| if length == 0.0 { "open".to_owned() } else { length.to_string() };
    period.to_array().map(length).join(" x ")
}

impl World {
    /// Submits the host's queued changes, and puts the whole state in `checkpoint`: the seed, the
    /// step, the pools in their order, the boards, the contacts that go on, and the events that
    /// have not been drained. Buffers of your own are yours to [put](Checkpoint::put) beside them.
    pub async fn save(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        self.apply_changes().await?;
        let gpu = self.gpu.clone();
        checkpoint.put_number("seed", self.seed);
        checkpoint.put_number("step", self.clock.steps);
        checkpoint.put_if(!self.clock.runs.is_empty(), "runs", &self.clock.runs);
        checkpoint.version = Checkpoint::VERSION;
        for (name, period) in self.periods() {
            checkpoint.put_if(period != DVec3::ZERO, &name, &bytemuck::cast::<_, [u32; 6]>(period));
        }
        for (index, pool) in self.parts.pools.iter().enumerate() {
            let (shelf, (spawned, births)) = (&pool.raw.shelf, pool.raw.counters());
            checkpoint.put_records(
                &format!("pool{index}"),
                &shelf.packing,
                shelf.read(&gpu).await?,
            );
            checkpoint.put_pool_counters(index, spawned, births);
            checkpoint
                .put_number(&format!("pool{index}.refused"), pool.raw.status().refused.into());
        }
        for (index, grid) in self.parts.grids.iter_mut().enumerate() {
            let (shelf, mut anchors) = (&self.parts.pools[grid.pool].raw.shelf, None);
            gpu.run(|recorder| grid.save_anchors(recorder, shelf, &mut anchors)).await?;
            if let Some(anchors) = anchors {
                checkpoint.put_records(
                    &format!("grid{index}"),
                    &shelf.packing,
                    anchors.read(&gpu).await?,
                );
            }
        }
        for (index, known) in self.parts.known_contacts().enumerate() {
            checkpoint.put_rows(
                &format!("contacts{index}"),
                known.packing.layout,
                &known.read(&gpu).await?,
            );
        }
        for (index, queue) in self.parts.events.queues.iter().enumerate() {
            checkpoint.put_rows(&format!("events{index}"), queue.packing.layout, &queue.records);
            let steps =
                queue.steps.iter().map(|&step| UVec2::new(step as u32, (step >> 32) as u32));
            checkpoint.put(&format!("events{index}.steps"), &steps.collect::<Vec<_>>());
        }
        for (index, board) in self.parts.boards.iter_mut().map(|board| board.raw()).enumerate() {
            checkpoint.put_rows(&format!("board{index}"), board.layout, &board.read(&gpu).await?);
            checkpoint.put(&format!("board{index}.size"), &[board.size()]);
            checkpoint.put_number(&format!("board{index}.steps"), board.clock()?.steps);
        }
        Ok(())
    }

    /// The entry for the periodic box of each grid and each set of colliders, and its lengths.
    fn periods(&self) -> Vec<(String, DVec3)> {
        let grids = self.parts.grids.iter().enumerate().map(|(index, grid)| {
            let length = |axis| match grid.raw.desc.axes[axis] {
                Axis::Periodic { length } if axis < grid.raw.format.dimensions => length,
                _ => 0.0,
            };
            (format!("grid{index}.period"), DVec3::from([0, 1, 2].map(length)))
        });
        let colliders = self.parts.colliders.iter().enumerate();
        grids
            .chain(colliders.map(|(index, set)| (format!("colliders{index}.period"), set.period)))
            .collect()
    }

    fn check_periods(&self, checkpoint: &Checkpoint) -> Result<()> {
        // Version 1 does not say what its boxes were.
        for (name, ours) in self.periods().into_iter().filter(|_| checkpoint.version > 1) {
            let words = <[u32; 6]>::try_from(checkpoint.get_if_any(&name)?).unwrap_or_default();
            let saved: DVec3 = bytemuck::cast(words);
            ensure!(
                saved == ours,
                "the checkpoint's {name} is {}, but this world's periodic box is {}",
                describe_box(saved),
                describe_box(ours)
            );
        }
        Ok(())
    }

    /// The blocking twin of [`World::save`].
    pub fn save_blocking(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        pollster::block_on(self.save(checkpoint))
    }

    /// Replaces the whole state with a saved one, on any device. This world must have been built
    /// as that one was: the same pools, grids, boards, queues and kernels, in the same order. If
    /// its pools, boards or periodic boxes differ, nothing changes.
    pub async fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let (gpu, seed, steps) =
            (self.gpu.clone(), checkpoint.number("seed")?, checkpoint.number("step")?);
        for (kind, count) in [("pool", self.parts.pools.len()), ("board", self.parts.boards.len())]
        {
            ensure!(
                !checkpoint.has(&format!("{kind}{count}")),
                "the checkpoint has more than this world's {count} {kind}s"
            );
        }
        self.check_periods(checkpoint)?;
        let clock = StepClock { steps, runs: checkpoint.get_if_any("runs")? };
        for index in 0..self.parts.pools.len() {
            // The kernel that bore them need not be in this world.
            if checkpoint.has(&format!("pool{index}.extensions")) {
                self.extend_keys(index)?;
            }
        }
        let optional = |name: String, packing: &Packing| {
            checkpoint.has(&name).then(|| checkpoint.records(&name, packing)).transpose()
        };
        let (mut pools, mut anchors, mut contacts, mut events, mut boards) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, pool) in self.parts.pools.iter().enumerate() {
            let packing = &pool.raw.shelf.packing;
            let records = checkpoint.records(&format!("pool{index}"), packing)?;
            pool.raw.check_room_for(&gpu, (records.len() / packing.words()) as u64)?;
            pools.push((
                records,
                checkpoint.pool_counters(index)?,
                checkpoint.number(&format!("pool{index}.refused")).unwrap_or(0),
            ));
        }
        for (index, grid) in self.parts.grids.iter().enumerate() {
            anchors.push(optional(format!("grid{index}"), self.parts.packing(grid.pool))?);
        }
        for (index, known) in self.parts.known_contacts().enumerate() {
            contacts
                .push(optional(format!("contacts{index}"), &known.packing)?.unwrap_or_default());
        }
        for (index, queue) in self.parts.events.queues.iter().enumerate() {
            let steps =
                checkpoint.get::<UVec2>(&format!("events{index}.steps")).unwrap_or_default();
            let steps: Vec<_> =
                steps.iter().map(|step| u64::from(step.x) | u64::from(step.y) << 32).collect();
            let records = optional(format!("events{index}"), &queue.packing)?.unwrap_or_default();
            ensure!(
                records.len() == steps.len() * queue.packing.words(),
                "the checkpoint's events{index} do not each have a step"
            );
            events.push((steps, records));
        }
        for (index, board) in self.parts.boards.iter_mut().map(|board| board.raw()).enumerate() {
            let (name, size, cell_words) =
                (format!("board{index}"), board.size(), board.layout.stride() / 4);
            let (saved, words) = (
                checkpoint.value::<UVec2>(&format!("{name}.size"))?,
                checkpoint.rows(&name, board.layout, cell_words)?,
            );
            let is_whole = (words.len() / cell_words) as u64 == size.as_u64vec2().element_product();
            ensure!(
                saved == size && is_whole,
                "the checkpoint's {name} is {}x{}, but this world's is {}x{}",
                saved.x,
                saved.y,
                size.x,
                size.y
            );
            boards.push((words, checkpoint.number(&format!("{name}.steps"))?));
        }

        self.apply_changes().await?;
        (self.seed, self.clock) = (seed, clock);
        let parts = &mut self.parts;
        for (queue, saved) in parts.events.queues.iter_mut().zip(events) {
            (queue.steps, queue.records) = saved;
        }
        gpu.run(|recorder| {
            for (pool, (records, counters, refused)) in parts.pools.iter_mut().zip(pools) {
                pool.raw.load(recorder, seed, &records, counters, refused as u32)?;
            }
            for (grid, records) in parts.grids.iter_mut().zip(anchors) {
                let mut shelf =
                    Shelf::new(&gpu, parts.pools[grid.pool].raw.shelf.packing.clone(), 0)?;
                let anchors = records
                    .map(|records| shelf.load(recorder, &records, Default::default()))
                    .transpose()?;
                grid.restore_anchors(recorder, anchors.map(|()| &shelf))?;
            }
            parts.known_contacts().zip(contacts).try_for_each(|(known, records)| {
                known.load(recorder, &records, Default::default())
            })?;
            parts
                .boards
                .iter_mut()
                .zip(boards)
                .try_for_each(|(board, (words, steps))| board.raw().load(recorder, &words, steps))
        })
        .await
    }

    /// The blocking twin of [`World::restore`].
    pub fn restore_blocking(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        pollster::block_on(self.restore(checkpoint))
    }
}
