//! The benchmarks of `bevy_lifespan`, beside plain Bevy and flecs. See `docs/performance.md`.

pub mod budget;
pub mod measure;
pub mod table;
pub mod target;
pub mod trial;
mod workload;
pub mod workloads;

use std::process::ExitCode;

/// Ends a program, printing its error if it has one.
pub fn exit(result: Result<(), impl core::fmt::Display>) -> ExitCode {
    result.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
