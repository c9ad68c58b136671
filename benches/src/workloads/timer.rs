//! One tick of timers of which none expires.

use bevy_app::{App, Update};
use bevy_lifespan::prelude::*;

use super::{
    Workload,
    churn::observers,
    components::{Fuse, body},
};
use crate::{
    measure::Plan,
    target::Bound,
    trial::{FRAME, Trial, lifecycle_app, plain_app, sum},
};

/// The longest time that `f32` counts down exactly by [`FRAME`]: millions of steps.
const LONG: f32 = (1 << 24) as f32 * FRAME;

pub fn workload() -> Workload {
    Workload::new(
        "timer-1m",
        1_000_000,
        Plan {
            turns: 15,
            steps: 21,
        },
    )
    .subject("ours", |entities| {
        let mut app = lifecycle_app();
        app.add_plugins(DestroyTimer::<Fuse>::default());
        trial(app, entities)
    })
    .subject("bevy", |entities| {
        let mut app = plain_app();
        app.add_systems(Update, observers::tick);
        trial(app, entities)
    })
    .target(&["bevy"], Bound::Faster(4.0))
}

fn trial(mut app: App, entities: usize) -> Trial {
    (app.world_mut()).spawn_batch((0..entities).map(|serial| (body(serial), Fuse(LONG))));
    Trial::new(app).checksum(|app| sum(app, |fuse: &Fuse| ((LONG - fuse.0) / FRAME) as u64))
}
