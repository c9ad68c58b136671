//! Each frame a share of the entities expires by timer, and as many are spawned.
//!
//! Eight initialize systems each add to the health of every new entity, and eight destroy systems
//! each add the health of every dying one to the checksum.

mod count_down;
#[cfg(feature = "flecs")]
mod flecs;
mod floor;
pub(super) mod markers;
pub(super) mod observers;
pub mod ours;
mod pools;
mod waves;

use bevy_app::App;

use super::{
    Workload,
    components::{SparseMarker, TableMarker},
};
use crate::{
    measure::Plan,
    target::{Bound, Target},
    trial::Trial,
};
use waves::{Tally, Waves};

/// The ways to write a lifecycle in plain Bevy, without a pool.
pub const BEVY: &[&str] = &[
    "bevy-table",
    "bevy-sparse",
    "bevy-freeing",
    "bevy-observers",
];

pub(super) fn workloads() -> Vec<Workload> {
    vec![
        workload("churn-100k-0.1", 100_000, 1000, [1.6, 1.35, 0.75], 1.2),
        workload("churn-100k-1", 100_000, 100, [1.8, 1.8, 0.95], 1.3),
        workload("churn-100k-10", 100_000, 10, [3.5, 1.7, 1.2], 1.05),
        workload("churn-1m-1", 1_000_000, 100, [1.8, 1.8, 1.05], 1.2),
    ]
}

/// The targets are how many times as fast we must be: pooled beside three peers, and not pooled.
fn workload(
    name: &'static str,
    live: usize,
    lifetime: usize,
    [bevy, flecs, in_place]: [f64; 3],
    unpooled: f64,
) -> Workload {
    let subject = |app: fn() -> App| move |live| trial(app(), live, lifetime);
    let pooled = |peers, least| Target::new("ours-pooled", peers, Bound::Faster(least));
    let plan = Plan {
        turns: 15,
        steps: if live > 100_000 { 7 } else { 21 },
    };
    let workload = Workload::new(name, live, plan)
        .subject("ours", subject(ours::app))
        .subject("ours-pooled", subject(ours::pooled_app))
        .subject(
            "bevy-table",
            subject(markers::app::<TableMarker<0>, TableMarker<1>>),
        )
        .subject(
            "bevy-sparse",
            subject(markers::app::<SparseMarker<0>, SparseMarker<1>>),
        )
        .subject(
            "bevy-freeing",
            subject(markers::freeing_app::<SparseMarker<0>, SparseMarker<1>>),
        )
        .subject("bevy-observers", subject(observers::app))
        .subject("pool-disabled", subject(pools::disabled_app))
        .subject("pool-inplace", subject(pools::in_place_app));
    #[cfg(feature = "flecs")]
    let workload = workload.subject("flecs", subject(flecs::app));
    workload
        .subject("floor", move |live| steady(floor::app(), live, lifetime))
        .with_target(pooled(BEVY, bevy))
        .with_target(pooled(&["flecs"], flecs))
        .with_target(pooled(&["pool-inplace"], in_place))
        .target(&["bevy-freeing"], Bound::Faster(unpooled))
}

/// Churn in `app`, where each of `live` entities lasts for `lifetime` frames.
pub fn trial(app: App, live: usize, lifetime: usize) -> Trial {
    steady(app, live, lifetime).checksum(|app| app.world().resource::<Tally>().0)
}

/// Runs until the first generation is gone.
fn steady(mut app: App, live: usize, lifetime: usize) -> Trial {
    app.insert_resource(Waves::new(live, lifetime));
    Trial::new(app).settle(lifetime + 1)
}
