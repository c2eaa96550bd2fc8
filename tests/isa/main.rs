//! What the hot kernels take on an AMD RDNA2 GPU, by that GPU's own compiler. `scripts/isa` runs it.

#![allow(unsafe_code)]

mod assembly;
mod pipelines;
mod radv;

use std::collections::HashSet;
use std::path::PathBuf;

use pipelines::Pipeline;
use teem::sims::Setup;
use teem::workloads::{Effort, Workload};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Enough that no workload takes its path for a few items.
const COUNT: u64 = 1 << 18;

/// For each benchmark, its hot kernels. The inner loops of `circles` and `boids` and the registers
/// of `life` are tight, for Mesa 22.3. The rest have room to spare, and catch a large step back.
#[rustfmt::skip]
const BUDGETS: &[(&str, &[Budget])] = &[
    ("circles",   &[budget(".traverse",    600,   33,  64)]),
    ("boids",     &[budget(".traverse",    800,   50,  64),
                    budget(".tally",       300,  100,  64),
                    budget(".scatter",     200,  100,  64)]),
    ("lists",     &[budget(".traverse",   1500,  200,  96)]),
    ("spheres",   &[budget(".find_pairs", 1500,  200,  96)]),
    ("scan",      &[budget("",            1500,  300,  96)]),
    ("sort",      &[budget("",            6000, 2000, 128)]),
    ("life",      &[budget(".generations", 1500, 1000, 128)]),
];

/// The most that each kernel may take whose label ends in `suffix`.
struct Budget {
    suffix: &'static str,
    instructions: usize,
    inner_loop: usize,
    registers: usize,
}

const fn budget(
    suffix: &'static str,
    instructions: usize,
    inner_loop: usize,
    registers: usize,
) -> Budget {
    Budget { suffix, instructions, inner_loop, registers }
}

fn main() -> Outcome<()> {
    let folder = std::env::var_os("TEEM_DUMP_SHADERS").ok_or("run this through scripts/isa")?;
    let (folder, compiler) = (PathBuf::from(folder), radv::Compiler::new()?);
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    if let Some(name) = chosen.iter().find(|name| BUDGETS.iter().all(|(known, _)| known != name)) {
        return Err(format!("there is no budget for {name}").into());
    }
    println!("{}", compiler.name);
    println!(
        "{:<10}{:<24}instructions  inner loop  shortest turn  registers  spills  waves  loop guard",
        "benchmark", "kernel"
    );

    let (mut seen, mut faults) = (HashSet::new(), Vec::new());
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|other| other == name);
    for &(name, budgets) in BUDGETS.iter().filter(|(name, _)| is_chosen(name)) {
        let pipelines = Pipeline::made_by(&folder, |gpu| {
            let setup = Setup { count: Some(COUNT), ..Default::default() };
            let effort = Effort { is_brief: true, ..Default::default() };
            Ok(Workload::named(name)?.run(Some(gpu), setup, effort).map(drop)?)
        })?;
        for budget in budgets {
            let is_hot = |pipeline: &&Pipeline| pipeline.label.ends_with(budget.suffix);
            let hot: Vec<_> = pipelines.iter().filter(is_hot).collect();
            if hot.is_empty() {
                faults.push(format!("{name} has no kernel that ends in `{}`", budget.suffix));
            }
            for pipeline in hot {
                // Variants of a kernel share its label.
                let mut files = (1..).map(|variant| format!("{}.{variant}.s", pipeline.label));
                let file = files.find(|file| seen.insert(file.clone())).unwrap();
                let compiled = compiler.compile(pipeline)?;
                std::fs::write(folder.join(file), &compiled.assembly)?;
                faults.extend(report(name, pipeline, &compiled, budget));
            }
        }
    }
    faults.iter().for_each(|fault| eprintln!("{fault}"));
    std::process::exit(i32::from(!faults.is_empty()))
}

/// Prints a kernel's row, and returns what is over its budget.
fn report(
    name: &str,
    pipeline: &Pipeline,
    compiled: &radv::Compiled,
    budget: &Budget,
) -> Vec<String> {
    let (label, statistic) = (&pipeline.label, |key: &str| compiled.statistics[key] as usize);
    let (instructions, registers) = (statistic("Instructions"), statistic("VGPRs"));
    let spills = statistic("Spilled VGPRs") + statistic("Spilled SGPRs");
    let (inner_loop, shortest_turn) = assembly::longest_inner_loop(&compiled.assembly)
        .map_or((0, 0), |found| (found.instructions, found.shortest_turn));
    println!(
        "{name:<10}{label:<24}{instructions:>12}{inner_loop:>12}{shortest_turn:>15}{registers:>11}{spills:>8}{:>7}{:>12}",
        statistic("Subgroups per SIMD"),
        if pipeline.guards_loops { "on" } else { "off" }
    );
    let measures = [
        ("instructions", instructions, budget.instructions),
        ("instructions in its inner loop", inner_loop, budget.inner_loop),
        ("registers", registers, budget.registers),
        ("spilled registers", spills, 0),
        ("bytes of scratch memory", statistic("Scratch size"), 0),
    ];
    (measures.into_iter().filter(|(_, found, most)| found > most))
        .map(|(what, found, most)| format!("{label} has {found} {what}, but may have {most}"))
        .collect()
}
