//! Measures every workload beside its peers, and fails if their checksums differ.

use std::process::ExitCode;

use benches::{
    measure::{Plan, compare_checksums, measure},
    table,
    workloads::{self, Workload},
};
use clap::Parser;

/// Measures bevy_lifespan beside plain Bevy and, with the `flecs` feature, flecs.
#[derive(Parser)]
struct Options {
    /// Prints one line of JSON for each measurement, in place of the table.
    #[arg(long)]
    json: bool,
    /// Runs this workload alone.
    #[arg(long, value_name = "NAME")]
    only: Option<String>,
    /// Runs this subject alone, as for a profile.
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// Only compares the checksums, at a hundredth of the size.
    #[arg(long, conflicts_with = "json")]
    check: bool,
}

fn main() -> ExitCode {
    benches::exit(run(&Options::parse()))
}

fn run(options: &Options) -> Result<(), String> {
    let workloads = select(options)?;
    if !cfg!(feature = "flecs") {
        eprintln!("flecs is left out. Add `--features flecs` for it.");
    }
    let mut all = Vec::new();
    for (index, workload) in workloads.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, workloads.len(), workload.name);
        let measurements = if options.check {
            let small: Vec<_> = workload.subjects.iter().map(|s| s.shrunk(100)).collect();
            measure(&small, Plan { turns: 2, steps: 2 })
        } else {
            measure(&workload.subjects, workload.plan)
        };
        if options.json {
            measurements.iter().for_each(|m| println!("{}", m.json()));
        }
        compare_checksums(&measurements)?;
        all.extend(measurements);
    }
    if options.check {
        println!("The checksums of {} workloads agree.", workloads.len());
    } else if !options.json {
        print!("{}\n{}", table::times(&all), table::ratios(&all));
    }
    Ok(())
}

fn select(options: &Options) -> Result<Vec<Workload>, String> {
    let mut workloads = workloads::all();
    for (kind, wanted) in [("workload", &options.only), ("subject", &options.subject)] {
        let Some(wanted) = wanted else { continue };
        let mut known = Vec::new();
        for workload in &mut workloads {
            let group = workload.name;
            workload.subjects.retain(|subject| {
                let is_workload = kind == "workload";
                let name = if is_workload {
                    subject.workload
                } else {
                    subject.name
                };
                if !known.contains(&name) {
                    known.push(name);
                }
                name == wanted || (is_workload && group == wanted)
            });
        }
        workloads.retain(|workload| !workload.subjects.is_empty());
        if workloads.is_empty() {
            let known = known.join(", ");
            return Err(format!(
                "there is no {kind} `{wanted}`. Choose from {known}"
            ));
        }
    }
    Ok(workloads)
}
