//! A headless battle of two fleets, with about 100,000 entities alive at a time.
//!
//! `cargo run --release -p arena`
//!
//! `ships` and `shots` hold the game. The rest runs it and reports on it.

mod grid;
mod motion;
mod options;
mod pooling;
mod recording;
mod report;
mod ships;
mod shots;

use std::{
    io::{self, Write},
    process::ExitCode,
    time::{Duration, Instant},
};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use clap::Parser;

use options::Options;
use report::{Progress, Report};

/// Every frame simulates this much time, however long it takes to run.
const FRAME: Duration = Duration::from_micros(16_667);

/// A ship, its two turrets, and its share of the shots and debris that are in flight.
const ENTITIES_PER_SHIP: u32 = 10;

/// The order of gameplay within `Update`. A fixed order is what makes a battle repeatable.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum BattleSystems {
    Move,
    Fight,
    Reinforce,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> io::Result<()> {
    let mut app = battle(options);
    options.recording.start(&mut app)?;
    app.finish();
    app.cleanup();

    let mut progress = Progress::new(options.frames);
    let mut frame_times = Vec::new();
    for frame in 1..=options.frames {
        let start = Instant::now();
        app.update();
        frame_times.push(start.elapsed());
        progress.show(frame, app.world());
    }
    drop(progress);

    let world = app.world_mut();
    let state_hash = report::state_hash(world);
    // Writing `AppExit` does the same at the end of a frame.
    world.shut_down();
    let report = Report::new(world, frame_times, state_hash);
    options.recording.save(&app)?;
    write!(io::stdout(), "{report}")
}

fn battle(options: &Options) -> App {
    let ships = options.entities / ENTITIES_PER_SHIP;
    let sets = (
        BattleSystems::Move,
        BattleSystems::Fight,
        BattleSystems::Reinforce,
    );
    let mut app = App::new();
    app.add_plugins((options.task_pools(), TimePlugin, LifecyclePlugins))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .insert_resource(motion::Arena::for_ships(ships))
        .insert_resource(ships::Shipyard::new(ships, options.seed))
        .insert_resource(pooling::Pooling(!options.no_pool))
        .configure_sets(Update, sets.chain())
        .add_plugins((motion::plugin, ships::plugin, shots::plugin, report::plugin));
    app
}

#[test]
fn the_doctor_finds_nothing_wrong() {
    let mut app = battle(&Options::parse_from(["arena", "--entities", "500"]));
    app.add_plugins(bevy_lifespan::TracePlugin::default());
    app.finish();
    for _ in 0..150 {
        app.update();
    }
    let checkup = app.world_mut().checkup();
    assert!(checkup.is_empty(), "{checkup}");
}
