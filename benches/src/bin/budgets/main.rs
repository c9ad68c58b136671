//! Measures memory, scaling, the gain from threads and the cost of the recorder.

mod allocator;
mod growth;
mod loads;
mod memory;
mod pairs;
mod recorder;
mod saves;
mod scaling;
mod streaming;
mod threads;

use std::{error::Error, process::ExitCode};

use benches::budget::Budget;
use clap::{Parser, ValueEnum};

/// Measures bevy_lifespan against its limits on memory and growth.
#[derive(Parser)]
struct Options {
    /// Prints one line of JSON for each figure, in place of the table.
    #[arg(long)]
    json: bool,
    /// Measures this part alone.
    #[arg(long, value_name = "PART")]
    only: Option<Part>,
    /// Measures only memory, which needs no timing, and fails if it is over a limit.
    #[arg(long, conflicts_with = "only")]
    check: bool,
    /// Prints the time of the heavy system on this many threads.
    #[arg(long, hide = true)]
    heavy_on: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Part {
    Memory,
    Threads,
    Recorder,
    Pairs,
    Scaling,
    Loads,
    Growth,
    Saves,
    Streaming,
}

fn main() -> ExitCode {
    benches::exit(run(&Options::parse()))
}

fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    if let Some(threads) = options.heavy_on {
        println!("{}", threads::time_in_this_process(threads));
        return Ok(());
    }
    let only = options.only.or(options.check.then_some(Part::Memory));
    let mut budgets = Vec::new();
    for &part in Part::value_variants() {
        if only.is_none_or(|only| only == part) {
            eprintln!("{part:?}");
            budgets.extend(match part {
                Part::Memory => memory::budgets(),
                Part::Threads => vec![threads::budget()?],
                Part::Recorder => recorder::budgets()?,
                Part::Pairs => vec![pairs::budget()?],
                Part::Scaling => scaling::budgets(),
                Part::Growth => growth::budgets(),
                Part::Loads => loads::budgets()?,
                Part::Saves => saves::budgets()?,
                Part::Streaming => streaming::budgets(),
            });
        }
    }
    if options.json {
        for budget in &budgets {
            println!("{}", serde_json::to_string(budget)?);
        }
    } else {
        print!("{}", Budget::table(&budgets));
    }
    match budgets.iter().find(|b| options.check && !b.is_met()) {
        Some(missed) => Err(format!("over its limit: {}", missed.name).into()),
        None => Ok(()),
    }
}
