//! A benchmark while it runs, and how it is timed.

use web_time::{Duration, Instant};

use super::{Figure, floor};
use crate::gpu::{Gpu, Profiler, Recorder};
use crate::memory::peak_memory;
use crate::sims::{Model, Setup, Simulation};
use crate::{Error, Result};

/// Long enough for many steps to share a submit on hardware.
const SECONDS_PER_REPEAT: f64 = 0.05;

/// How thoroughly to measure.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    /// A tenth of the settling steps and of the time for repeats.
    pub is_brief: bool,
    /// Also the time of each kernel.
    pub profile: bool,
}

impl Effort {
    pub(super) fn steps(self, usual: u64) -> u64 {
        if self.is_brief { usual / 10 } else { usual }
    }

    /// The median of the seconds that `work` returns: after a warm-up, over 3 to 101 repeats, as
    /// many as fit in the time.
    pub fn median_milliseconds(self, mut work: impl FnMut() -> Result<f64>) -> Result<f64> {
        let time = Duration::from_millis(self.steps(1000));
        // A second call may still grow buffers, which only shows where calls are short.
        if work()? < 1.0 {
            work()?;
        }
        let (began, mut times) = (Instant::now(), Vec::new());
        while times.len() < 3 || (times.len() < 101 && began.elapsed() < time) {
            times.push(work()?);
        }
        times.sort_by(f64::total_cmp);
        Ok(times[times.len() / 2] * 1e3)
    }

    /// The median time of one step among many that `run` is asked for at once.
    pub fn milliseconds_per_step(self, mut run: impl FnMut(u64) -> Result<()>) -> Result<f64> {
        run(1)?;
        let seconds = if self.is_brief { SECONDS_PER_REPEAT / 10.0 } else { SECONDS_PER_REPEAT };
        let steps = ((seconds / seconds_of(|| run(1))?) as u64).clamp(1, 256);
        Ok(self.median_milliseconds(|| seconds_of(|| run(steps)))? / steps as f64)
    }
}

/// The wall time of `work`.
pub fn seconds_of(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let began = Instant::now();
    work().map(|()| began.elapsed().as_secs_f64())
}

pub(super) struct Trial<'a> {
    name: &'static str,
    pub gpu: Option<&'a Gpu>,
    pub setup: Setup,
    pub effort: Effort,
    pub count: u32,
    /// The size of a board, which stands in for the count.
    pub cells: Option<u64>,
    /// The bytes of each item that the floor copies.
    pub data_bytes: f64,
    /// The steps in a repeat. Figures are for one of them.
    pub steps: u64,
    /// Each with the bytes of its floor.
    figures: Vec<(Figure, u64)>,
}

impl<'a> Trial<'a> {
    pub fn new(
        name: &'static str,
        gpu: Option<&'a Gpu>,
        setup: Setup,
        count: u32,
        data_bytes: f64,
        effort: Effort,
    ) -> Self {
        let figures = Vec::new();
        Self { name, gpu, setup, effort, count, cells: None, data_bytes, steps: 1, figures }
    }

    pub fn device(&self) -> Result<&'a Gpu> {
        self.gpu.ok_or_else(|| {
            Error::Input(format!("the benchmark {} needs the GPU back end", self.name))
        })
    }

    /// What starts a model at this trial's size, unless a size or a state was given.
    pub fn setup_of(&self, model: &Model) -> Setup {
        let Setup { count, size, .. } = Setup::of_about(model, self.count);
        match self.setup.load {
            Some(_) => self.setup.clone(),
            None => Setup { count, size: size.and(self.setup.size).or(size), ..self.setup.clone() },
        }
    }

    pub fn start(&self, model: &Model) -> Result<Box<dyn Simulation>> {
        (model.start)(self.gpu, self.setup_of(model))
    }

    /// Adds the figure for `work`, which does one repeat.
    pub fn time(&mut self, variant: &str, mut work: impl FnMut() -> Result<()>) -> Result<()> {
        self.note(variant, || seconds_of(&mut work))
    }

    /// Adds the figure for one step of many that `run` is asked for at once.
    pub fn time_steps(
        &mut self,
        variant: &str,
        mut run: impl FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        let milliseconds = self.effort.milliseconds_per_step(&mut run)?;
        self.add(variant, milliseconds, || run(1))
    }

    /// The same, where a step is what `record` records.
    pub fn time_commands(
        &mut self,
        variant: &str,
        mut record: impl FnMut(&mut Recorder) -> Result<()>,
    ) -> Result<()> {
        let gpu = self.device()?;
        self.time_steps(variant, |steps| gpu.run_steps_blocking(steps, &mut record))
    }

    /// The same as [`Trial::time`], for work that says how many seconds of it count.
    pub fn note(&mut self, variant: &str, mut work: impl FnMut() -> Result<f64>) -> Result<()> {
        let milliseconds = self.effort.median_milliseconds(&mut work)?;
        self.add(variant, milliseconds, || work().map(drop))
    }

    /// Adds a figure that has been measured. `work` is one more repeat, to count and to profile.
    pub fn add(
        &mut self,
        variant: &str,
        milliseconds: f64,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let profiler = self.gpu.filter(|_| self.effort.profile).map(Profiler::new).transpose()?;
        let usage = || self.gpu.map(Gpu::usage).unwrap_or_default();
        let before = usage();
        self.gpu.map_or(Ok(()), |_| work())?;
        let count = self.cells.unwrap_or(self.count.into());
        let figure = Figure {
            name: [self.name, variant].join(" ").trim_end().to_owned(),
            count,
            milliseconds: milliseconds / self.steps as f64,
            floor_milliseconds: None,
            device_bytes: usage().bytes,
            peak_host_bytes: peak_memory(),
            work: usage().work.since(before.work),
            passes: profiler.map_or(Ok(Vec::new()), |profiler| profiler.take())?,
        };
        self.figures.push((figure, (self.data_bytes * count as f64).ceil() as u64));
        Ok(())
    }

    /// Floors are measured last, so that they add nothing to the figures' memory.
    pub fn finish(self) -> Result<Vec<Figure>> {
        let mut floors = floor::Floors::new(self.gpu, self.effort);
        let with_floor = |(figure, bytes)| {
            Ok(Figure { floor_milliseconds: floors.milliseconds(bytes)?, ..figure })
        };
        self.figures.into_iter().map(with_floor).collect()
    }
}
