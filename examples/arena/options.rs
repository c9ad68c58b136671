//! The command line.

use bevy_app::{TaskPoolOptions, TaskPoolPlugin};
use clap::{Parser, value_parser};

use crate::recording::Recording;

/// A headless battle of two fleets. The same options give the same state hash on any number of
/// threads.
#[derive(Parser, Debug)]
#[command(name = "arena", allow_negative_numbers = true)]
pub struct Options {
    /// Frames to run, at 60 to the simulated second
    #[arg(long, value_name = "N", default_value_t = 600)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub frames: u32,

    /// Threads for systems and parallel loops [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    threads: Option<u16>,

    /// About how many entities are alive at a time
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    #[arg(value_parser = value_parser!(u32).range(20..=10_000_000))]
    pub entities: u32,

    /// Seed for where ships enter, and where they head and aim
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,

    /// Spawn and despawn shots and debris, in place of reusing the dead
    #[arg(long)]
    pub no_pool: bool,

    #[command(flatten)]
    pub recording: Recording,
}

impl Options {
    /// Gives every thread to the compute pool, since a battle loads nothing.
    pub fn task_pools(&self) -> TaskPoolPlugin {
        let threads = (self.threads).map_or_else(bevy_tasks::available_parallelism, usize::from);
        let mut task_pool_options = TaskPoolOptions::default();
        task_pool_options.compute.min_threads = threads;
        task_pool_options.compute.max_threads = threads;
        TaskPoolPlugin { task_pool_options }
    }
}
