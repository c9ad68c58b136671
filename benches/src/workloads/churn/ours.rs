//! Churn with this library.

use bevy_app::{App, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use super::waves::{Tally, Waves, eight, spawn_wave};
use crate::{
    trial::lifecycle_app,
    workloads::components::{Fuse, Health},
};

/// The whole subject.
pub fn app() -> App {
    let mut app = groups();
    app.add_plugins(DestroyTimer::<Fuse>::default())
        .add_systems(PreUpdate, spawn);
    app
}

/// The same, with spawns that take over the dying.
pub fn pooled_app() -> App {
    let mut app = groups();
    app.add_plugins(DestroyTimer::<Fuse>::default())
        .add_systems(PreUpdate, spawn_pooled);
    app
}

/// The sixteen group systems alone.
pub fn groups() -> App {
    let mut app = lifecycle_app();
    app.init_resource::<Tally>()
        .add_systems(InitializeSystemGroup, eight!(initialize))
        .add_systems(DestroySystemGroup, eight!(clean_up));
    app
}

fn spawn(mut buffer: InstantiateCommands, mut waves: ResMut<Waves>) {
    spawn_wave!(buffer.spawn_batch, waves, Lifecycle::default());
}

fn spawn_pooled(mut buffer: InstantiateCommands, mut waves: ResMut<Waves>) {
    spawn_wave!(buffer.spawn_pooled_batch, waves, Lifecycle::default());
}

fn initialize<const N: u32>(mut new: Initializing<&mut Health>) {
    new.iter_mut().for_each(|mut health| health.0 += N);
}

fn clean_up<const N: u32>(dying: Destroying<&Health>, mut tally: ResMut<Tally>) {
    tally.0 += dying.iter().map(|h| u64::from(h.0 + N)).sum::<u64>();
}

/// The whole subject, with `Entering` and `Leaving` in its sixteen systems.
pub fn paired_app() -> App {
    let mut app = lifecycle_app();
    app.init_resource::<Tally>()
        .add_systems(InitializeSystemGroup, eight!(enter))
        .add_systems(DestroySystemGroup, eight!(leave))
        .add_plugins(DestroyTimer::<Fuse>::default())
        .add_systems(PreUpdate, spawn);
    app
}

fn enter<const N: u32>(mut new: Entering<&mut Health>) {
    new.iter_mut().for_each(|mut health| health.0 += N);
}

fn leave<const N: u32>(gone: Leaving<Health>, mut tally: ResMut<Tally>) {
    tally.0 += gone.iter().map(|(_, h)| u64::from(h.0 + N)).sum::<u64>();
}
