//! Runs a small game for a very long time, and fails unless its memory stays flat.
//!
//! `cargo run --release --example soak` runs 1,000,000 frames. The game repeats every
//! [`CYCLE`] frames, so at the end of each cycle it should hold just what it held before.

mod battle;
mod beat;
mod heap;
mod land;
mod levels;
mod saves;

use core::time::Duration;
use std::{path::Path, process::ExitCode};

use bevy_app::{App, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use clap::{Parser, value_parser};

use battle::{Explosion, Radar};
use beat::CYCLE;
use saves::{Counts, Slot};

/// Cycles in which lists and tables may still grow to their working size.
const WARM_UP: u32 = 25;

/// Channels and Bevy's free list of ids allocate in blocks, so the heap wavers by this much. A leak
/// of one byte in every 15 frames would pass it.
const HEAP_SLACK: usize = 64 << 10;

/// Churns entities, pools, remains, cells, levels and saves, and checks that nothing piles up.
#[derive(Parser)]
#[command(name = "soak")]
struct Options {
    /// Frames to run
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    #[arg(value_parser = value_parser!(u32).range(i64::from(2 * WARM_UP * CYCLE)..))]
    frames: u32,
}

fn game(folder: &Path) -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, LifecyclePlugins))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_micros(
            15_625,
        )))
        .insert_resource(
            SubSceneSettings::default()
                .with_blocking_loads()
                .with_entities_per_frame(10),
        )
        .insert_resource(Slot(folder.join("soak.save")))
        .add_plugins((
            beat::plugin,
            battle::plugin,
            levels::plugin,
            land::plugin,
            saves::plugin,
        ));
    app.finish();
    app.cleanup();
    app
}

/// Each thing that must stay flat, its size now, and how much it may waver. Commands that wait in
/// a phase buffer and the loader's records show in the heap.
fn measure(world: &World) -> [(&'static str, usize, usize); 7] {
    let removals = world.removed_components().iter();
    [
        ("live heap bytes", heap::live_bytes(), HEAP_SLACK),
        ("entities", world.entities().count_spawned() as usize, 0),
        (
            "remembered bytes",
            world.resource::<SubSceneMemories>().size_in_bytes(),
            0,
        ),
        ("ships on the radar", world.resource::<Radar>().0.len(), 0),
        ("archetypes", world.archetypes().len(), 0),
        (
            "queued messages",
            world.resource::<Messages<Explosion>>().len(),
            0,
        ),
        (
            "queued removals",
            removals.map(|(_, queue)| queue.len()).sum(),
            0,
        ),
    ]
}

fn main() -> Result<ExitCode> {
    let cycles = Options::parse().frames.div_ceil(CYCLE);
    let folder = tempfile::tempdir()?;
    let mut app = game(folder.path());
    let mut run_cycle = || {
        (0..CYCLE).for_each(|_| app.update());
        measure(app.world())
    };
    (1..WARM_UP).for_each(|_| _ = run_cycle());
    let baseline = run_cycle();
    let mut peaks = baseline.map(|(_, size, _)| size);
    for cycle in WARM_UP + 1..=cycles {
        for (index, (what, size, slack)) in run_cycle().into_iter().enumerate() {
            let start = baseline[index].1;
            if size > start + slack {
                eprintln!(
                    "{what} grew from {start} to {size} by frame {}",
                    cycle * CYCLE
                );
                return Ok(ExitCode::FAILURE);
            }
            peaks[index] = peaks[index].max(size);
        }
    }

    let stats = app.world().resource::<LifecycleStats>();
    println!(
        "{} frames, {} births, {} deaths, {} reuses, {} dropped commands",
        cycles * CYCLE,
        stats.births,
        stats.deaths,
        stats.reuses,
        stats.dropped_commands
    );
    let Counts { saves, restores } = app.world().resource();
    println!("{saves} background saves, {restores} restores");
    for ((what, start, _), peak) in baseline.into_iter().zip(peaks) {
        println!("{what}: {start} after warming up, at most {peak}");
    }
    Ok(ExitCode::SUCCESS)
}
