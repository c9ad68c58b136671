//! What the workloads' entities are made of.

use bevy_ecs::prelude::*;
use bevy_lifespan::Countdown;
use bevy_reflect::Reflect;

/// Where an entity is.
#[derive(Component, Reflect, Clone, Copy, Default)]
#[reflect(Component)]
#[type_path = "benches"]
pub struct Position(pub [f32; 3]);

/// How it moves.
#[derive(Component, Reflect, Clone, Copy, Default)]
#[reflect(Component)]
#[type_path = "benches"]
pub struct Velocity(pub [f32; 3]);

/// What systems write and read, and checksums add up.
#[derive(Component, Reflect, Clone, Copy, Default)]
#[reflect(Component)]
#[type_path = "benches"]
pub struct Health(pub u32);

/// The seconds that an entity has left.
#[derive(Component, Countdown, Clone, Copy)]
pub struct Fuse(pub f32);

/// Tells archetypes apart.
#[derive(Component, Clone, Copy)]
pub struct Kind<const K: u32>;

/// A marker in table storage.
#[derive(Component, Clone, Copy, Default)]
pub struct TableMarker<const K: u32>;

/// A marker in sparse-set storage.
#[derive(Component, Clone, Copy, Default)]
#[component(storage = "SparseSet")]
pub struct SparseMarker<const K: u32>;

/// The components that every entity has.
pub fn body(serial: usize) -> (Position, Velocity, Health) {
    let health = Health(serial as u32 % 1000);
    (Position::default(), Velocity([1.0, 0.5, 0.25]), health)
}

/// The health of all entities, and their number.
pub(super) fn total_health(app: &mut bevy_app::App) -> u64 {
    crate::trial::sum(app, |health: &Health| u64::from(health.0) + 1)
}
