//! The benchmarks, which `teem bench` and `cargo bench` both run.
//!
//! A figure is the median wall time, from the start of recording until the device has finished,
//! after a warm-up.

mod boards;
mod capacity;
mod flocks;
pub mod inputs;
mod pictures;
mod pools;
mod primitives;
mod searches;
mod swarms;

use std::fmt;

use web_time::{Duration, Instant};

pub use capacity::capacities;

use crate::gpu::{Gpu, PassTime, Profiler};
use crate::sims::{Population, Setup};
use crate::{Error, Result};

/// Every benchmark.
pub const WORKLOADS: &[Workload] = &[
    Workload::new("boids", "a step of a settled flock", 100_000, true, flocks::boids),
    Workload::new("circles", "a step of the circles model", 1_000_000, false, flocks::circles),
    Workload::new("life", "generations of a soup", 4096 * 4096, true, boards::life),
    Workload::new("wave", "steps of Wave", 1920 * 1080, true, boards::wave),
    Workload::new(
        "particles",
        "an update of orbiting particles, beside a copy of them",
        1_000_000,
        true,
        swarms::particles,
    ),
    Workload::new(
        "barrage",
        "a step of the game with this many more bullets",
        1_000_000,
        true,
        swarms::barrage,
    ),
    Workload::new(
        "draw",
        "a 1280x720 frame of each model, and of a hundredth as many",
        1_000_000,
        false,
        pictures::draw,
    ),
    Workload::new("pairs", "all pairs of uniform points", 1_000_000, true, searches::pairs),
    Workload::new("plans", "every plan on four kinds of input", 20_000, false, searches::plans),
    Workload::new(
        "spheres",
        "all overlaps, beside lists with as many pairs",
        1_000_000,
        false,
        searches::spheres,
    ),
    Workload::new("scan", "prefix sums", 16 << 20, false, primitives::scan),
    Workload::new("sort", "sorting 32-bit keys", 4 << 20, false, primitives::sort),
    Workload::new(
        "churn",
        "a step in which a tenth die and are born, beside one with none",
        1_000_000,
        false,
        pools::churn,
    ),
    Workload::new(
        "room",
        "a step of 1000 entities in a large pool, beside a small one",
        1_000_000,
        false,
        pools::room,
    ),
];

/// A benchmark.
pub struct Workload {
    /// Its name on the command line.
    pub name: &'static str,
    /// One line about it.
    pub about: &'static str,
    /// Its usual size.
    pub count: u32,
    /// Whether it also runs without a device.
    pub runs_on_cpu: bool,
    measure: fn(&mut Trial) -> Result<()>,
}

/// One time that a benchmark found.
#[derive(Clone, Debug)]
pub struct Figure {
    /// What was timed.
    pub name: String,
    /// How many entities or items it had.
    pub count: u64,
    /// The median time.
    pub milliseconds: f64,
    /// The device memory in use for each of them.
    pub bytes_each: Option<f64>,
    /// The dispatches in one repeat.
    pub dispatches: Option<u64>,
    /// The time of each kernel in one repeat, if that was asked for.
    pub passes: Vec<PassTime>,
}

impl Figure {
    /// The line that goes above figures.
    pub const HEADING: &str =
        "benchmark                                count         ms  bytes each  dispatches";
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, count, milliseconds, .. } = self;
        let bytes = self
            .bytes_each
            .map(|bytes| format!("{bytes:.*}", if bytes < 10.0 { 2 } else { 0 }))
            .unwrap_or_default();
        let dispatches =
            self.dispatches.map(|dispatches| dispatches.to_string()).unwrap_or_default();
        write!(formatter, "{name:<36}{count:>10}{milliseconds:>11.3}{bytes:>12}{dispatches:>12}")?;
        self.passes.iter().try_for_each(|pass| {
            write!(
                formatter,
                "\n  {:<44}{:>11.3}{:>24}",
                pass.label,
                pass.seconds * 1e3,
                pass.dispatches
            )
        })
    }
}

impl Workload {
    const fn new(
        name: &'static str,
        about: &'static str,
        count: u32,
        runs_on_cpu: bool,
        measure: fn(&mut Trial) -> Result<()>,
    ) -> Self {
        Self { name, about, count, runs_on_cpu, measure }
    }

    /// The benchmark of that name.
    pub fn named(name: &str) -> Result<&'static Self> {
        WORKLOADS.iter().find(|workload| workload.name.eq_ignore_ascii_case(name)).ok_or_else(
            || {
                let names: Vec<_> = WORKLOADS.iter().map(|workload| workload.name).collect();
                Error::Input(format!(
                    "unknown benchmark {name:?}; the benchmarks are {}",
                    names.join(", ")
                ))
            },
        )
    }

    /// Runs it on a device, or on the CPU. `setup` can change its size, its plan and, for a
    /// model, its state and parameters.
    pub fn run(&self, gpu: Option<&Gpu>, setup: Setup, profile: bool) -> Result<Vec<Figure>> {
        let count = setup.population(gpu, &Population::of("items", self.count.into()))?;
        let mut trial =
            Trial { name: self.name, gpu, setup, count, cells: None, profile, figures: Vec::new() };
        (self.measure)(&mut trial).map(|()| trial.figures)
    }
}

struct Trial<'a> {
    name: &'static str,
    gpu: Option<&'a Gpu>,
    setup: Setup,
    count: u32,
    /// The size of a board, which stands in for the count.
    cells: Option<u64>,
    profile: bool,
    figures: Vec<Figure>,
}

impl<'a> Trial<'a> {
    fn device(&self) -> Result<&'a Gpu> {
        self.gpu.ok_or_else(|| {
            Error::Input(format!("the benchmark {} needs the GPU back end", self.name))
        })
    }

    /// Adds the figure for `work`, which does one repeat.
    fn time(&mut self, variant: &str, mut work: impl FnMut() -> Result<()>) -> Result<()> {
        self.note(variant, || seconds_of(&mut work))
    }

    /// The same, for work that says how many seconds of it count.
    fn note(&mut self, variant: &str, mut work: impl FnMut() -> Result<f64>) -> Result<()> {
        let milliseconds = median_milliseconds(&mut work)?;
        self.add(variant, milliseconds, || work().map(drop))
    }

    /// Adds a figure that has been measured. `work` is one more repeat, to count and to profile.
    fn add(
        &mut self,
        variant: &str,
        milliseconds: f64,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let profiler = self.gpu.filter(|_| self.profile).map(Profiler::new).transpose()?;
        let before = self.gpu.map(Gpu::usage);
        work()?;
        let after = self.gpu.map(Gpu::usage);
        let count = self.cells.unwrap_or(self.count.into());
        self.figures.push(Figure {
            name: [self.name, variant].join(" ").trim_end().to_owned(),
            count,
            milliseconds,
            bytes_each: after
                .filter(|usage| usage.bytes > 0)
                .map(|usage| usage.bytes as f64 / count.max(1) as f64),
            dispatches: after
                .zip(before)
                .map(|(after, before)| after.dispatches - before.dispatches),
            passes: profiler.map_or(Ok(Vec::new()), |profiler| profiler.take())?,
        });
        Ok(())
    }
}

/// The wall time of `work`.
pub fn seconds_of(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let began = Instant::now();
    work().map(|()| began.elapsed().as_secs_f64())
}

/// The median of the seconds that `work` returns: after two warm-ups, over 3 to 101 repeats, as
/// many as fit in a second.
pub fn median_milliseconds(mut work: impl FnMut() -> Result<f64>) -> Result<f64> {
    work().and_then(|_| work())?;
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || (times.len() < 101 && began.elapsed() < Duration::from_secs(1)) {
        times.push(work()?);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2] * 1e3)
}
