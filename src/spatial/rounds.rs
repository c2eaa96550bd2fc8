//! Splitting a long search across dispatches, for watchdogs and for drivers that end long loops.

use std::ops::Range;

use crate::gpu::{
    Bindings, Buffer, Count, CutShort, Gpu, GpuCount, Kernel, Recorder, Shader, library,
};
use crate::lazy::made;
use crate::parallel::SearchLoad;
use crate::{Result, gpu_struct};

/// Of the 65,535 loop turns that old Mesa allows, this many are spent on candidates.
const TURNS_PER_ROUND: u32 = 60_000;
/// Fewer subjects than this would leave most of a GPU idle.
const LEAST_SLICE: u32 = 4096;

gpu_struct! {
    struct RoundWork { first: u32, end: u32, slice: u32, slices: u32, skip: u32, budget: u32, is_final: u32, two: u32 }
}

/// The size and shape of one search.
pub(crate) struct Job {
    pub subjects: Count,
    /// The subjects to serve.
    pub range: Range<u32>,
    /// What to launch, if that is not one invocation for each subject of the range.
    pub units: Option<Count>,
    pub load: SearchLoad,
    /// The lanes of a vector share their loop turns. This many may each spend a whole budget.
    pub divergence: u32,
}

impl Job {
    /// One invocation for each subject, which has no candidates.
    pub fn over(subjects: &Count) -> Self {
        Self {
            subjects: subjects.clone(),
            range: 0..subjects.max(),
            units: None,
            load: SearchLoad::default(),
            divergence: 1,
        }
    }
}

/// Runs kernels that import [`Rounds::wgsl`] and declare a `RoundState`.
#[derive(Default)]
pub(crate) struct Rounds {
    spill: Option<(Buffer<u32>, GpuCount)>,
    cut_short: CutShort,
}

impl Rounds {
    pub fn wgsl(gpu: &Gpu) -> Shader {
        let rounds = match gpu.tuning().rounds {
            true => library!("spatial/rounds/limited.wgsl"),
            false => library!("spatial/rounds/unlimited.wgsl"),
        };
        Shader::new("rounds")
            .declare::<RoundWork>()
            .source(library!("spatial/rounds/work.wgsl"))
            .source(rounds)
    }

    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        kernel: &Kernel,
        job: &Job,
        mut bindings: Bindings,
    ) -> Result<()> {
        let gpu = recorder.gpu().clone();
        let budget = TURNS_PER_ROUND / job.divergence;
        let is_limited = kernel.uses_teems("round_spill");
        let rounds = if is_limited { job.load.candidates.div_ceil(budget).max(1) } else { 1 };
        if is_limited {
            let states = if rounds > 1 { job.subjects.max() } else { 0 };
            bindings = bindings.buffer("round_spill", self.reserve_spill(&gpu, kernel, states)?);
        }

        let Range { start: first, end } = job.range;
        let is_whole = first == 0 && end == job.subjects.max();
        let subjects = if is_whole { job.subjects.clone() } else { Count::Known(end - first) };
        let slices = job.load.dispatches().min(((end - first) / LEAST_SLICE).max(1).into()) as u32;
        let mut launch = job.units.clone().unwrap_or(subjects);
        if slices > 1 {
            launch = Count::Known(launch.max().div_ceil(slices));
        }
        for (slice, round) in
            (0..slices).flat_map(|slice| (0..rounds).map(move |round| (slice, round)))
        {
            if slice > 0 && round == 0 {
                recorder.split_submit();
            }
            let mut count = launch.clone();
            if let Some((spill, pending)) = self.spill.as_mut().filter(|_| round > 0) {
                pending.max = launch.max();
                pending.copy_from(recorder, spill, 0)?;
                recorder.clear(spill, 0..1)?;
                count = Count::from(&*pending);
            }
            let (skip, is_final) = (round * budget, u32::from(round + 1 == rounds));
            let work = RoundWork { first, end, slice, slices, skip, budget, is_final, two: 2 };
            recorder.dispatch(kernel, count, &bindings.clone().value("round_work", &work))?;
        }

        if let Some((spill, _)) = &self.spill {
            self.cut_short.poll()?;
            self.cut_short.counts.follow(recorder, spill, 1..2, ())?;
        }
        Ok(())
    }

    fn reserve_spill(&mut self, gpu: &Gpu, kernel: &Kernel, states: u32) -> Result<&Buffer<u32>> {
        let (spill, _) =
            made(&mut self.spill, || Ok((Buffer::new(gpu, "words", 0)?, GpuCount::new(gpu, 0)?)))?;
        // An entry holds four states, and the header takes no more room than one entry.
        let (entries, bytes) = (u64::from(states) / 4 + 2, kernel.size_of("RoundEntry"));
        gpu.check_fits("sums kept between rounds", 4 * entries, bytes / 4)?;
        spill.reserve(gpu, "words", (entries * bytes / 4) as u32)?;
        Ok(spill)
    }

    /// Fails if the driver has ended a loop of the kernel `label` early since the last call.
    pub fn check(&mut self, label: &str) -> Result<()> {
        self.cut_short.check(label)
    }
}
