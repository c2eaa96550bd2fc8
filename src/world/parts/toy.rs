//! A test that a new kind of part needs nothing but its own file.

use crate::Result;
use crate::gpu::{Buffer, Gpu, Recorder, Source};
use crate::world::Checkpoint;
use crate::world::World;
use crate::world::part::{Loading, Part, Saving, Snapshot};
use crate::world::saved_resources::SavedResources;

/// Writes the number of each step into the next of its pages.
struct Diary {
    pages: Buffer<u32>,
    next: u32,
    backup: u32,
}

impl Part for Diary {
    fn kind(&self) -> &'static str {
        "diary"
    }

    fn end_step(&mut self, recorder: &mut Recorder, step: u64) -> Result<()> {
        self.next += 1;
        recorder.write(&self.pages, self.next - 1, &[step as u32])
    }

    fn snapshot(&self) -> Snapshot {
        Box::new(self.next)
    }

    fn revert(&mut self, snapshot: Snapshot) {
        self.next = *snapshot.downcast().unwrap();
    }

    fn back_up(&mut self, recorder: &mut Recorder, resources: &mut SavedResources) -> Result<()> {
        self.backup = self.next;
        resources.protect_buffer(recorder, &self.pages)
    }

    fn go_back(&mut self, _: &mut Recorder) -> Result<()> {
        self.next = self.backup;
        Ok(())
    }

    fn save<'a>(
        &'a mut self,
        gpu: &'a Gpu,
        name: String,
        checkpoint: &'a mut Checkpoint,
    ) -> Saving<'a> {
        Box::pin(async move {
            self.pages
                .read(gpu)
                .await
                .map(|pages| checkpoint.put(&name, &pages[..self.next as usize]))
        })
    }

    fn load(&mut self, _: &Gpu, name: &str, checkpoint: &Checkpoint) -> Result<Loading<'_>> {
        let pages = checkpoint.get(name)?;
        Ok(Box::new(move |recorder| {
            self.next = pages.len() as u32;
            recorder.write(&self.pages, 0, &pages)
        }))
    }
}

#[test]
fn a_toy_part_goes_back_survives_a_dropped_encoder_and_is_checkpointed() -> Result<()> {
    let gpu = Gpu::new_blocking()?;
    let build = || -> Result<_> {
        let (mut world, pages) = (World::new(&gpu, 0), Buffer::new(&gpu, "pages", 8)?);
        world.parts.others.push(Box::new(Diary { pages: pages.clone(), next: 0, backup: 0 }));
        let pool = world.pool::<u32>(Default::default())?;
        let burst =
            "fn update(me: ptr<function, u32>) { for (; *me > 0u; (*me)--) { spawn(0u); } }";
        let burst = world.kernel(pool, Source::new("burst.wgsl", burst)).build()?;
        world.spawn(pool, 5000).map(|_| (world, burst, pages))
    };
    let ((mut world, burst, _), mut checkpoint, mut recorded) =
        (build()?, Checkpoint::default(), 0);
    world.run_blocking(2, |step| step.run(burst, &()).map(|()| recorded += 1))?;
    assert!(recorded > 2);
    world.step(&mut gpu.device().create_command_encoder(&Default::default()), |_| Ok(()))?;
    world.run_blocking(1, |_| Ok(())).and(world.save_blocking(&mut checkpoint))?;

    let (mut world, _, pages) = build()?;
    world.restore_blocking(&checkpoint).and(world.run_blocking(1, |_| Ok(())))?;
    assert_eq!(pages.read_blocking(&gpu)?, [1, 2, 3, 4, 0, 0, 0, 0]);
    Ok(())
}
