//! A world into a checkpoint, and back.

use glam::UVec2;

use super::{Checkpoint, World};
use crate::Result;
use crate::entities::{Shelf, Spawned};
use crate::error::ensure;

fn saved_records(checkpoint: &Checkpoint, name: &str, shelf: &Shelf) -> Result<Vec<u32>> {
    checkpoint.rows(name, shelf.packing.layout, shelf.packing.words())
}

impl World {
    /// Submits the host's queued changes, and puts the whole state in `checkpoint`: the seed, the
    /// step, the pools in their order, the boards, the contacts that go on, and the events that
    /// have not been drained. Buffers of your own are yours to [put](Checkpoint::put) beside them.
    pub async fn save(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        self.apply_changes().await?;
        let gpu = self.gpu.clone();
        checkpoint.put_number("seed", self.seed);
        checkpoint.put_number("step", self.steps);
        for (index, pool) in self.parts.pools.iter().enumerate() {
            let (shelf, (spawned, births)) = (&pool.raw.shelf, pool.raw.counters());
            checkpoint.put_rows(
                &format!("pool{index}"),
                shelf.packing.layout,
                &shelf.read(&gpu).await?,
            );
            checkpoint.put_pool_counters(index, spawned, births);
            checkpoint
                .put_number(&format!("pool{index}.refused"), pool.raw.status().refused.into());
        }
        for (index, grid) in self.parts.grids.iter_mut().enumerate() {
            let (shelf, mut anchors) = (&self.parts.pools[grid.pool].raw.shelf, None);
            gpu.run(|recorder| grid.save_anchors(recorder, shelf, &mut anchors)).await?;
            if let Some(anchors) = anchors {
                checkpoint.put_rows(
                    &format!("grid{index}"),
                    shelf.packing.layout,
                    &anchors.read(&gpu).await?,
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
        for (index, queue) in self.parts.queues.iter().enumerate() {
            let (steps, records) = queue.undrained();
            checkpoint.put_rows(&format!("events{index}"), queue.shelf.packing.layout, &records);
            checkpoint.put(
                &format!("events{index}.steps"),
                &steps
                    .into_iter()
                    .map(|step| UVec2::new(step as u32, (step >> 32) as u32))
                    .collect::<Vec<_>>(),
            );
        }
        for (index, board) in self.parts.boards.iter_mut().map(|board| board.raw()).enumerate() {
            checkpoint.put_rows(&format!("board{index}"), board.layout, &board.read(&gpu).await?);
            checkpoint.put(&format!("board{index}.size"), &[board.size()]);
            checkpoint.put_number(&format!("board{index}.steps"), board.clock()?.steps);
        }
        Ok(())
    }

    /// The blocking twin of [`World::save`].
    pub fn save_blocking(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        pollster::block_on(self.save(checkpoint))
    }

    /// Replaces the whole state with a saved one, on any device. This world must have been built
    /// as that one was: the same pools, grids, boards, queues and kernels, in the same order. If
    /// its pools or boards differ, nothing changes.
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
        let optional = |name: String, shelf: &Shelf| {
            checkpoint.has(&name).then(|| saved_records(checkpoint, &name, shelf)).transpose()
        };
        let (mut pools, mut anchors, mut contacts, mut events, mut boards) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, pool) in self.parts.pools.iter().enumerate() {
            let records = saved_records(checkpoint, &format!("pool{index}"), &pool.raw.shelf)?;
            pool.raw.check_room_for(&gpu, &records)?;
            pools.push((
                records,
                checkpoint.pool_counters(index)?,
                checkpoint.number(&format!("pool{index}.refused")).unwrap_or(0),
            ));
        }
        for (index, grid) in self.parts.grids.iter().enumerate() {
            anchors.push(optional(format!("grid{index}"), &self.parts.pools[grid.pool].raw.shelf)?);
        }
        for (index, known) in self.parts.known_contacts().enumerate() {
            contacts.push(optional(format!("contacts{index}"), known)?.unwrap_or_default());
        }
        for (index, queue) in self.parts.queues.iter().enumerate() {
            let steps =
                checkpoint.get::<UVec2>(&format!("events{index}.steps")).unwrap_or_default();
            let steps: Vec<_> =
                steps.iter().map(|step| u64::from(step.x) | u64::from(step.y) << 32).collect();
            events.push((
                steps,
                optional(format!("events{index}"), &queue.shelf)?.unwrap_or_default(),
            ));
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
        (self.seed, self.steps) = (seed, steps);
        let parts = &mut self.parts;
        parts
            .queues
            .iter_mut()
            .zip(events)
            .for_each(|(queue, (steps, records))| queue.set_undrained(&steps, &records));
        gpu.run(|recorder| {
            for ((index, pool), (records, counters, refused)) in
                (0..).zip(&mut parts.pools).zip(pools)
            {
                pool.raw.load(
                    recorder,
                    Spawned::first(seed, index, 0),
                    &records,
                    counters,
                    refused as u32,
                )?;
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
