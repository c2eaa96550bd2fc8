//! What `run` and `view` say and write of a model when it ends.

use std::path::PathBuf;

use serde_json::Value;
use teem::formats::{TABLE_EXTENSIONS, check_output, state_extensions, write_state, write_table};
use teem::sims::{Model, Simulation};
use teem::{Error, Result};

use crate::report::Report;

/// A file that may have been asked for, and the extensions that it may have.
pub type Output<'a> = (&'a Option<PathBuf>, &'a [&'static str]);

#[derive(clap::Args)]
pub struct Outputs {
    /// Where to write the final state, as .npy, or a table as .csv, .tsv or .txt, or Life as .rle or .cells
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Where to write the input that barrage was played with, for --input
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

impl Outputs {
    /// Fails now if any of these, or of the `others`, could not be written later.
    pub fn check(&self, model: &Model, others: &[Output]) -> Result<()> {
        if self.record.is_some() && !model.has_player {
            return Err(Error::Input(format!(
                "{} has no player whose input could be recorded",
                model.name
            )));
        }
        let (own, mut seen) = (
            [(&self.save, state_extensions(model.shape)), (&self.record, TABLE_EXTENSIONS)],
            Vec::new(),
        );
        for (path, extensions) in own
            .iter()
            .chain(others)
            .filter_map(|(path, extensions)| Some((path.as_ref()?, extensions)))
        {
            let target = check_output(path, extensions)?;
            if seen.contains(&target) {
                return Err(Error::Input(format!(
                    "{} is named for two different outputs",
                    path.display()
                )));
            }
            seen.push(target);
        }
        Ok(())
    }

    pub fn finish(
        &self,
        model: &Model,
        simulation: &mut dyn Simulation,
        report: &mut Report,
    ) -> Result<()> {
        let state = simulation.state_blocking()?;
        let (count, steps, hash) =
            (state.count(), simulation.steps(), format!("{:016x}", state.hash()));
        report.set("count", count);
        report.set("steps", steps);
        report.set("hash", &*hash);
        let plan = simulation
            .plan()
            .inspect(|plan| report.set("plan", plan.name()))
            .map(|plan| format!(", plan {plan}"));
        report.line(format!(
            "{count} {} at step {steps}, hash {hash}{}",
            model.noun,
            plan.unwrap_or_default()
        ));

        // A game has a result.
        let measures = if model.has_player { simulation.measures_blocking()? } else { Vec::new() };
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
        report.write(&self.save, |path| write_state(path, &state))?;
        report.write(&self.record, |path| {
            simulation.recording().iter().try_for_each(|recording| write_table(path, recording))
        })
    }
}

fn whole_or_not(value: f64) -> Value {
    if value.fract() == 0.0 { (value as i64).into() } else { value.into() }
}
