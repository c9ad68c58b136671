//! What the library adds to the heap, beside the same app without it.

use benches::{
    budget::{Budget, Limit},
    trial::{Trial, plain_app},
    workloads::{
        churn::ours,
        components::{Fuse, body},
    },
};
use bevy_app::App;
use bevy_ecs::{bundle::NoBundleEffect, prelude::*};
use bevy_lifespan::prelude::*;

use crate::allocator::usage_of;

const ENTITIES: usize = 100_000;
const IDLE_FRAMES: usize = 200;

pub fn budgets() -> Vec<Budget> {
    let mut app = ours::groups();
    app.add_plugins(DestroyTimer::<Fuse>::default());
    let (our_bytes, our_allocations) = costs(app, Lifecycle::default());
    let (bytes, allocations) = costs(plain_app(), ());
    vec![
        Budget::new(
            "Bytes that `Lifecycle` adds to an entity",
            our_bytes - bytes,
            Limit::AtMost(20.0),
        ),
        Budget::new(
            "Allocations that `LifecyclePlugins` adds to an idle frame",
            our_allocations - allocations,
            Limit::AtMost(0.0),
        ),
    ]
}

/// The bytes of an entity, with all that its birth left behind, and the allocations of a frame.
fn costs(app: App, extra: impl Bundle<Effect: NoBundleEffect> + Copy) -> (f64, f64) {
    let bundle = |serial| (body(serial), Fuse(f32::INFINITY), extra);
    let mut trial = Trial::new(app);
    // The first entity pays for what is set up once.
    trial.world().spawn(bundle(0));
    trial.run_frames(4);
    let births = usage_of(|| {
        trial.world().spawn_batch((1..=ENTITIES).map(bundle));
        trial.run_frames(1);
    });
    let idle = usage_of(|| trial.run_frames(IDLE_FRAMES));
    (
        births.bytes as f64 / ENTITIES as f64,
        idle.allocations as f64 / IDLE_FRAMES as f64,
    )
}
