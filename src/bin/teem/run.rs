//! `teem run`.

use std::path::PathBuf;

use teem::Result;
use teem::formats::{EVENT_EXTENSIONS, check_output, state_extensions, write_events, write_state};
use teem::gpu::Gpu;
use teem::sims::{Model, Setup, Shape};
use teem::workloads::seconds_of;

use crate::backend::Backend;
use crate::report::{Report, progress};
use crate::setup::{SetupArguments, models_help};

/// Enough entities to reach every kernel of a model.
const WARM_UP_COUNT: u64 = 4200;
const SECONDS_BETWEEN_UPDATES: f64 = 0.2;

#[derive(clap::Args)]
#[command(after_help = models_help())]
pub struct Run {
    /// One of the models below
    model: String,
    /// How many steps to run
    #[arg(long, value_name = "N", default_value_t = 600)]
    steps: u64,
    /// Where to write the final state, as .npy, or a table as .csv, .tsv or .txt, or Life as .rle or .cells
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Where to write the events, as .csv, .tsv or .txt
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    #[command(flatten)]
    setup: SetupArguments,
}

impl Run {
    pub fn run(self, backend: Backend) -> Result<Report> {
        let model = Model::named(&self.model)?;
        self.save.iter().try_for_each(|path| check_output(path, state_extensions(model.shape)))?;
        self.events.iter().try_for_each(|path| check_output(path, EVENT_EXTENSIONS))?;
        let setup = self.setup.read(model.name, model.shape)?;
        let gpu = backend.open()?;
        let progress = progress(Some(self.steps)).with_message(format!(
            "{} on {}",
            model.name,
            crate::backend::describe(gpu.as_ref())
        ));
        if let Some(gpu) = gpu.as_ref().filter(|_| self.steps > 0) {
            warm_up(model, gpu, &setup, self.steps)?;
        }
        let mut simulation = (model.start)(gpu.as_ref(), setup)?;
        simulation.run_blocking(0)?;

        let (mut seconds, mut batch, mut events, mut event_count) = (0.0, 1, Vec::new(), 0);
        while simulation.steps() < self.steps {
            let steps = u64::next_multiple_of(batch, simulation.batch())
                .min(self.steps - simulation.steps());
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

/// Some drivers compile a kernel only when it first runs, which is not the computation's time.
fn warm_up(model: &Model, gpu: &Gpu, setup: &Setup, steps: u64) -> Result<()> {
    let setup = match model.shape {
        Shape::Table(_, population) => {
            let count = u64::from(setup.population(Some(gpu), &population)?).min(WARM_UP_COUNT);
            Setup { count: Some(count), load: None, settings: setup.settings.clone(), ..*setup }
        }
        // A board's kernels are compiled for its size.
        _ => setup.clone(),
    };
    let mut simulation = (model.start)(Some(gpu), setup)?;
    simulation.run_blocking(steps.min(simulation.batch() + steps % simulation.batch()))
}
