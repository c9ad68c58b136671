//! One frame switches every entity's flag on, and the next switches it off.

#[cfg(feature = "flecs")]
mod flecs;
mod step;

use bevy_app::Update;
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use super::{
    Workload,
    churn::markers::unmark,
    components::{Health, SparseMarker, TableMarker, body},
};
use crate::{
    measure::Plan,
    target::Bound,
    trial::{Trial, lifecycle_app, plain_app, sum},
};
use step::{SwitchOn, on_then_off, prove};

#[derive(Component, Enableable)]
struct Stunned(bool);

/// The same flag without the library.
#[derive(Component)]
struct PlainStunned(bool);

pub fn workload() -> Workload {
    let workload = Workload::new("toggle-1m", 1_000_000, Plan { turns: 7, steps: 3 })
        .subject("ours", ours)
        .subject("bevy-bool", plain_bool)
        .subject("bevy-table", markers::<TableMarker<0>>)
        .subject("bevy-sparse", markers::<SparseMarker<0>>);
    #[cfg(feature = "flecs")]
    let workload = workload.subject("flecs", flecs::trial);
    workload.target(&["bevy-bool"], Bound::AtMost(1.2))
}

fn ours(entities: usize) -> Trial {
    let mut app = lifecycle_app();
    (app.world_mut()).spawn_batch((0..entities).map(|serial| (body(serial), Stunned(false))));
    app.add_systems(
        Update,
        |mut flags: Query<&mut Stunned>, on: Res<SwitchOn>| {
            let on = on.0;
            flags.iter_mut().for_each(|mut flag| flag.set_enabled(on));
        },
    );
    on_then_off(app).checksum(|app| prove(app, |app| sum(app, |s: &Stunned| s.is_enabled().into())))
}

fn plain_bool(entities: usize) -> Trial {
    let mut app = plain_app();
    (app.world_mut()).spawn_batch((0..entities).map(|serial| (body(serial), PlainStunned(false))));
    app.add_systems(
        Update,
        |mut flags: Query<&mut PlainStunned>, on: Res<SwitchOn>| {
            let on = on.0;
            flags.iter_mut().for_each(|mut flag| flag.0 = on);
        },
    );
    on_then_off(app).checksum(|app| prove(app, |app| sum(app, |s: &PlainStunned| s.0.into())))
}

fn markers<M: Component + Default>(entities: usize) -> Trial {
    let mark = |all: Query<Entity, With<Health>>, mut commands: Commands| {
        // From the last row up, which moves the fewest.
        let all: Vec<_> = all.iter().collect();
        commands.insert_batch(all.into_iter().rev().map(|entity| (entity, M::default())));
    };
    let is_on = |on: Res<SwitchOn>| on.0;
    let mut app = plain_app();
    app.world_mut().spawn_batch((0..entities).map(body));
    app.add_systems(Update, (mark.run_if(is_on), unmark::<M>.run_if(not(is_on))));
    on_then_off(app).checksum(|app| prove(app, |app| sum(app, |_: &M| 1)))
}
