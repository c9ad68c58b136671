//! A frame with nothing to do, no timers, and sixteen systems that wait for births and deaths.

use bevy_app::App;
use bevy_ecs::{bundle::NoBundleEffect, prelude::*};
use bevy_lifespan::Lifecycle;

use super::{
    Workload,
    churn::{observers, ours},
    components::{body, total_health},
};
use crate::{
    measure::{Plan, Subject},
    target::{Bound, Target},
    trial::Trial,
};

pub fn workload() -> Workload {
    let ours = |entities| trial(ours::groups(), entities, Lifecycle::default());
    let mut workload = Workload::new(
        "idle-1m",
        1_000_000,
        Plan {
            turns: 15,
            steps: 21,
        },
    )
    .subject("ours", ours)
    .subject("bevy-observers", |n| trial(observers::reactions(), n, ()))
    .target(&["bevy-observers"], Bound::Faster(100.0));
    (workload.subjects).push(Subject::new("idle-1k", 1000, "ours", ours));
    (workload.targets).push(Target::own("idle-1k", Bound::AtMost(2.0)));
    workload
}

fn trial(
    mut app: App,
    entities: usize,
    extra: impl Bundle<Effect: NoBundleEffect> + Copy,
) -> Trial {
    (app.world_mut()).spawn_batch((0..entities).map(|serial| (body(serial), extra)));
    Trial::new(app).settle(3).checksum(total_health)
}
