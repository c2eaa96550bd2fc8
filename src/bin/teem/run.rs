//! `teem run`.

use std::path::PathBuf;

use serde_json::Value;
use teem::formats::{
    EVENT_EXTENSIONS, TABLE_EXTENSIONS, check_output, state_extensions, write_events, write_state,
    write_table,
};
use teem::gpu::Gpu;
use teem::sims::{Model, Setup};
use teem::workloads::seconds_of;
use teem::{Error, Result};

use crate::backend::Backend;
use crate::report::{Report, progress};
use crate::setup::{SetupArguments, models_help};

const USUAL_STEPS: u64 = 600;
/// Enough entities to reach every kernel of a model.
const WARM_UP_COUNT: u64 = 4200;
const SECONDS_BETWEEN_UPDATES: f64 = 0.2;

#[derive(clap::Args)]
#[command(after_help = models_help())]
pub struct Run {
    /// One of the models below
    model: String,
    /// How many steps to run [default: 600, or the rows of --input]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Where to write the final state, as .npy, or a table as .csv, .tsv or .txt, or Life as .rle or .cells
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Where to write the events, as .csv, .tsv or .txt
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Where to write the input that barrage was played with, for --input
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    setup: SetupArguments,
}

impl Run {
    pub fn run(self, backend: Backend) -> Result<Report> {
        let model = Model::named(&self.model)?;
        self.save.iter().try_for_each(|path| check_output(path, state_extensions(model.shape)))?;
        self.events.iter().try_for_each(|path| check_output(path, EVENT_EXTENSIONS))?;
        let setup = self.setup.read(model.name, model.shape)?;
        self.record.iter().try_for_each(|path| check_output(path, TABLE_EXTENSIONS))?;
        let total = self
            .steps
            .or(setup.input.as_ref().map(|input| input.rows().len() as u64))
            .unwrap_or(USUAL_STEPS);
        let gpu = backend.open()?;
        let progress = progress(Some(total)).with_message(format!(
            "{} on {}",
            model.name,
            crate::backend::describe(gpu.as_ref())
        ));
        if let Some(gpu) = gpu.as_ref().filter(|_| total > 0) {
            warm_up(model, gpu, &setup, total)?;
        }
        let mut simulation = (model.start)(gpu.as_ref(), setup)?;
        if self.record.is_some() && simulation.recording().is_none() {
            return Err(Error::Input(format!(
                "{} has no player whose input could be recorded",
                model.name
            )));
        }
        simulation.run_blocking(0)?;

        let (mut seconds, mut batch, mut events, mut event_count) = (0.0, 1, Vec::new(), 0);
        while simulation.steps() < total {
            let steps =
                u64::next_multiple_of(batch, simulation.batch()).min(total - simulation.steps());
            let taken = seconds_of(|| simulation.run_blocking(steps))?;
            seconds += taken;
            batch = ((steps as f64 * SECONDS_BETWEEN_UPDATES / taken) as u64).clamp(1, 8 * steps);
            let drained = simulation.drain()?;
            event_count += drained.len();
            events.extend(drained.into_iter().filter(|_| self.events.is_some()));
            progress.set_position(simulation.steps());
        }

        let state = simulation.state_blocking()?;
        let (count, steps, hash) =
            (state.count(), simulation.steps(), format!("{:016x}", state.hash()));
        let mut report = Report::new(gpu.as_ref());
        report.set("count", count);
        report.set("steps", steps);
        report.set("hash", &*hash);
        report.set("events", event_count);
        report.set("seconds", seconds);
        let plan = simulation
            .plan()
            .inspect(|plan| report.set("plan", plan.name()))
            .map(|plan| format!(", plan {plan}"));
        report.line(format!(
            "{steps} steps in {seconds:.3} s ({:.3} ms each){}",
            1e3 * seconds / steps.max(1) as f64,
            plan.unwrap_or_default()
        ));
        report.line(format!("{count} {}, {event_count} events, hash {hash}", model.noun));
        let measures = simulation.measures_blocking()?;
        measures.iter().for_each(|&(name, value)| report.set(name, whole_or_not(value)));
        if !measures.is_empty() {
            report.line(
                measures
                    .iter()
                    .map(|(name, value)| format!("{name} {}", (value * 100.0).round() / 100.0))
                    .collect::<Vec<_>>()
                    .join(", "),
            );
        }
        if let Some((path, recording)) =
            self.record.as_ref().and_then(|path| Some((path, simulation.recording()?)))
        {
            write_table(path, &recording)?;
            report.line(format!("wrote {}", path.display()));
        }
        if let Some(path) = &self.save {
            write_state(path, &state)?;
            report.line(format!("wrote {}", path.display()));
        }
        if let Some(path) = &self.events {
            write_events(path, &events)?;
            report.line(format!("wrote {}", path.display()));
        }
        Ok(report)
    }
}

fn whole_or_not(value: f64) -> Value {
    if value.fract() == 0.0 { (value as i64).into() } else { value.into() }
}

/// Some drivers compile a kernel only when it first runs, which is not the computation's time.
fn warm_up(model: &Model, gpu: &Gpu, setup: &Setup, steps: u64) -> Result<()> {
    let setup = match model.shape.population() {
        Some(population) => {
            let count = u64::from(setup.population(Some(gpu), &population)?).min(WARM_UP_COUNT);
            Setup {
                count: Some(count),
                load: None,
                input: None,
                settings: setup.settings.clone(),
                ..*setup
            }
        }
        // A board's kernels are compiled for its size.
        None => setup.clone(),
    };
    let mut simulation = (model.start)(Some(gpu), setup)?;
    simulation.run_blocking(steps.min(simulation.batch() + steps % simulation.batch()))
}
