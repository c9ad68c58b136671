//! Each entity records a spawn, an insert or a removal from a parallel loop, and they are played.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use super::{
    Workload,
    components::{Fuse, Health, Velocity, body, total_health},
};
use crate::{
    measure::Plan,
    target::Bound,
    trial::{Trial, despawn_each, lifecycle_app, plain_app, sum},
};

pub fn workload() -> Workload {
    Workload::new(
        "buffer-100k",
        100_000,
        Plan {
            turns: 21,
            steps: 1,
        },
    )
    .subject("ours", |entities| {
        trial(lifecycle_app(), entities).act(ours)
    })
    .subject("bevy", |entities| trial(plain_app(), entities).act(bevy))
    .target(&["bevy"], Bound::AtMost(1.3))
}

fn trial(app: App, entities: usize) -> Trial {
    Trial::new(app)
        .reset(move |world: &mut World| {
            despawn_each::<Health>(world);
            world.spawn_batch((0..entities).map(body));
        })
        .checksum(|app| total_health(app) + sum(app, |_: &Fuse| 3) + sum(app, |_: &Velocity| 5))
}

fn ours(all: Query<(Entity, &Health)>, buffer: InstantiateCommands) {
    all.par_iter().for_each(|(entity, health)| {
        buffer.parallel(entity, |buffer| match health.0 % 3 {
            0 => _ = buffer.spawn(body(health.0 as usize)),
            1 => buffer.insert(entity, Fuse(1.0)),
            _ => buffer.remove::<Velocity>(entity),
        });
    });
}

fn bevy(all: Query<(Entity, &Health)>, commands: ParallelCommands) {
    all.par_iter().for_each(|(entity, health)| {
        commands.command_scope(|mut commands| match health.0 % 3 {
            0 => _ = commands.spawn(body(health.0 as usize)),
            1 => _ = commands.entity(entity).insert(Fuse(1.0)),
            _ => _ = commands.entity(entity).remove::<Velocity>(),
        });
    });
}
