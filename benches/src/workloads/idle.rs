//! A frame with nothing to do, no timers, and sixteen systems that wait for births and deaths.

use bevy_app::App;
use bevy_ecs::{bundle::NoBundleEffect, prelude::*};
use bevy_lifespan::Lifecycle;

use super::{
    Workload,
    churn::{markers, observers, ours},
    components::{TableMarker, body, total_health},
};
use crate::{
    measure::{Plan, Subject},
    target::{Bound, Target},
    trial::Trial,
};

pub fn workload() -> Workload {
    let ours = |entities| trial(ours::groups(), entities, Lifecycle::default(), 3);
    let mut workload = Workload::new(
        "idle-1m",
        1_000_000,
        Plan {
            turns: 15,
            steps: 21,
        },
    )
    .subject("ours", ours)
    .subject("bevy-markers", marked)
    .subject("bevy-observers", |n| {
        trial(observers::reactions(), n, (), 3)
    })
    .target(&["bevy-markers"], Bound::AtMost(2.0));
    (workload.subjects).push(Subject::new("idle-1k", 1000, "ours", ours));
    workload.with_target(Target::own("idle-1k", Bound::AtMost(2.0)))
}

/// The entities are initialized by their marker, and then lose it.
fn marked(entities: usize) -> Trial {
    type New = TableMarker<0>;
    let app = markers::reactions::<New, TableMarker<1>>();
    let mut trial = trial(app, entities, New::default(), 1);
    let unmarked = trial.world().run_system_cached(markers::unmark::<New>);
    unmarked.expect("the system has its parameters");
    trial.settle(2)
}

fn trial(
    mut app: App,
    entities: usize,
    extra: impl Bundle<Effect: NoBundleEffect> + Copy,
    frames: usize,
) -> Trial {
    (app.world_mut()).spawn_batch((0..entities).map(|serial| (body(serial), extra)));
    Trial::new(app).settle(frames).checksum(total_health)
}
