//! `teem neighbors` and `teem collide`.

use std::path::PathBuf;

use teem::formats::{TABLE_EXTENSIONS, read_table, write_pairs};
use teem::glam::DVec3;
use teem::gpu::Gpu;
use teem::sims::{ParameterValue, Schema, Table};
use teem::spatial::{
    Axis, ColliderDesc, GridDesc, OverlapSearch, PairSearch, Pairs, Plan, reference,
};
use teem::{Error, Result};

use crate::backend::Backend;
use crate::outputs::check_outputs;
use crate::report::{Report, progress};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Neighbors {
    /// Columns x, y[, z], as .csv, .tsv, .txt, .xyz, .npy or .ply
    points: PathBuf,
    /// Points closer than this are a pair
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    radius: f32,
    /// How neighbours are searched
    #[arg(long, value_name = "NAME", default_value = "auto", long_help = crate::setup::plan_help())]
    plan: String,
    /// Tuning: the width of cells along each axis, in radii [default: 0.5,1,1]
    #[arg(long, value_name = "X,Y,Z", value_parser = <teem::glam::Vec3 as ParameterValue>::parse)]
    cell_width: Option<teem::glam::Vec3>,
    /// Tuning: the cells along each side of a block of merged-cell-list
    #[arg(long, value_name = "N", default_value_t = GridDesc::default().merge)]
    merge: u32,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Collide {
    /// Columns x, y[, z], r, as .csv, .tsv, .txt, .npy or .ply
    spheres: PathBuf,
    /// Test every sphere against every other
    #[arg(long)]
    brute_force: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// A second file; each pair is then a row of the first and a row of this one
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// The length of a periodic box on each axis, or 0 for an open axis
    #[arg(long, value_name = "X,Y[,Z]", value_delimiter = ',', allow_hyphen_values = true)]
    periodic: Vec<f64>,
    /// Where to write the pairs i, j, as .csv, .tsv, .txt or .npy
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// What both commands read.
struct Input<T> {
    first: Vec<T>,
    second: Option<Vec<T>>,
    dimensions: usize,
    period: DVec3,
}

impl Common {
    fn read<T>(
        &self,
        first: &PathBuf,
        schema: Schema,
        rows: impl Fn(&Table) -> Vec<T>,
    ) -> Result<Input<T>> {
        check_outputs(&[(&self.out, TABLE_EXTENSIONS)], self.against.iter().chain([first]))?;
        let read = |path| read_table(path, schema).map(|table| (rows(&table), table.dimensions()));
        let (first, second) = (read(first)?, self.against.as_deref().map(read).transpose()?);

        // A file with no rows goes with anything.
        let claims: Vec<_> = std::iter::once(&first)
            .chain(&second)
            .filter(|(rows, _)| !rows.is_empty())
            .map(|set| set.1)
            .collect();
        let dimensions =
            claims.first().copied().unwrap_or(if self.periodic.len() == 2 { 2 } else { 3 });
        if let Some(other) = claims.iter().find(|&&other| other != dimensions) {
            return Err(Error::Input(format!(
                "the first file is {dimensions}D, but the --against file is {other}D"
            )));
        }
        if ![0, dimensions].contains(&self.periodic.len()) {
            return Err(Error::Input(format!(
                "--periodic needs {dimensions} lengths for {dimensions}D input, not {}",
                self.periodic.len()
            )));
        }
        let period = [0, 1, 2].map(|axis| self.periodic.get(axis).copied().unwrap_or(0.0)).into();
        Ok(Input { first: first.0, second: second.map(|set| set.0), dimensions, period })
    }

    fn report<T>(
        &self,
        gpu: Option<&Gpu>,
        input: &Input<T>,
        noun: &str,
        pairs: Pairs,
    ) -> Result<Report> {
        let mut report = Report::new(gpu);
        let (count, found, seconds) = (input.first.len(), pairs.len(), pairs.seconds);
        report.set("count", count);
        let mut among = format!("among {count} {noun}");
        if let Some(second) = &input.second {
            report.set("against_count", second.len());
            among = format!("between {count} and {} {noun}", second.len());
        }
        report.set("dimensions", input.dimensions);
        report.set("pairs", found);
        report.set("seconds", seconds);
        report.line(format!("{found} pairs {among} in {}D, in {seconds:.3} s", input.dimensions));
        report.write(&self.out, |path| write_pairs(path, &pairs.into_sorted()))?;
        Ok(report)
    }
}

impl Neighbors {
    pub fn run(self, backend: Backend) -> Result<Report> {
        let plan: Plan = self.plan.parse()?;
        let cell_width = self.cell_width.unwrap_or(GridDesc::default().cell_width);
        let mut grid = GridDesc {
            radius: self.radius,
            plan,
            cell_width,
            merge: self.merge,
            ..Default::default()
        };
        grid.check()?;
        let progress = progress(None).with_message("reading");
        let input =
            self.common.read(&self.points, Table::POINTS, |table| table.points().collect())?;
        grid.axes = input.period.to_array().map(Axis::repeating);

        progress.set_message("searching");
        let search = PairSearch {
            points: &input.first,
            against: input.second.as_deref(),
            dimensions: input.dimensions,
            grid,
        };
        let gpu = backend.open()?;
        let (pairs, plan) = match &gpu {
            Some(gpu) => (search.run_blocking(gpu)?, search.plan()),
            None => (reference::pairs(&search)?, reference::resolve(plan)?),
        };
        progress.set_message("writing");
        let mut report = self.common.report(gpu.as_ref(), &input, "points", pairs)?;
        report.set("plan", plan.name());
        Ok(report)
    }
}

impl Collide {
    pub fn run(self, backend: Backend) -> Result<Report> {
        let progress = progress(None).with_message("reading");
        let input =
            self.common.read(&self.spheres, Table::SPHERES, |table| table.spheres().collect())?;

        progress.set_message("searching");
        let desc = ColliderDesc {
            dimensions: input.dimensions,
            period: input.period,
            brute_force: self.brute_force,
            ..Default::default()
        };
        let search =
            OverlapSearch { spheres: &input.first, against: input.second.as_deref(), desc };
        let gpu = backend.open()?;
        let pairs = gpu
            .as_ref()
            .map_or_else(|| reference::overlaps(&search), |gpu| search.run_blocking(gpu))?;
        progress.set_message("writing");
        self.common.report(gpu.as_ref(), &input, "spheres", pairs)
    }
}
