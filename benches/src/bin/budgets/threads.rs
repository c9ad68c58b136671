//! The gain of a second thread for an initialize system with heavy work for each entity.

use std::{error::Error, process::Command};

use benches::{
    budget::{Budget, Limit},
    measure::{Plan, Subject, measure, median},
    trial::{Trial, despawn_each, lifecycle_app},
    workloads::components::{Health, body},
};
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

pub fn budget() -> Result<Budget, Box<dyn Error>> {
    let (mut one, mut two) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        one.push(time_in_child(1)?);
        two.push(time_in_child(2)?);
    }
    Ok(Budget::new(
        "Speed of a heavy initialize system on two threads, over one",
        median(&one) / median(&two),
        Limit::AtLeast(1.6),
    ))
}

/// Bevy's task pools are set up once in a process.
fn time_in_child(threads: usize) -> Result<f64, Box<dyn Error>> {
    let child = Command::new(std::env::current_exe()?)
        .args(["--heavy-on", &threads.to_string()])
        .output()?;
    if !child.status.success() {
        return Err(String::from_utf8_lossy(&child.stderr).into());
    }
    Ok(String::from_utf8(child.stdout)?.trim().parse()?)
}

pub fn time_in_this_process(threads: usize) -> f64 {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(threads).build());
    let subject = Subject::new("heavy", 10_000, "ours", |entities| {
        let mut app = lifecycle_app();
        app.add_systems(InitializeSystemGroup, initialize);
        Trial::new(app)
            .reset(despawn_each::<Health>)
            .act(move |mut buffer: InstantiateCommands| {
                buffer.spawn_batch((0..entities).map(|n| (body(n), Lifecycle::default())));
            })
    });
    measure(&[subject], Plan { turns: 7, steps: 1 })[0].median_us
}

/// A few microseconds of arithmetic for each entity.
fn initialize(mut new: Initializing<&mut Health>) {
    new.par_iter_mut().for_each(|mut health| {
        let mut random = fastrand::Rng::with_seed(health.0.into());
        health.0 = (0..4000).fold(0, |all, _| all ^ random.u32(..));
    });
}
