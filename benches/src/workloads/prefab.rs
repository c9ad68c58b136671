//! Instances of a prefab of six components.

use bevy_app::App;
use bevy_ecs::{bundle::NoBundleEffect, entity_disabling::Disabled, prelude::*};
use bevy_lifespan::prelude::*;

use super::{
    Workload,
    components::{Fuse, Health, body, total_health},
};
use crate::{
    measure::Plan,
    target::Bound,
    trial::{Trial, despawn_each, lifecycle_app, plain_app},
};

#[derive(Component, Clone)]
struct Tint(#[expect(dead_code, reason = "it is only copied")] [f32; 4]);

#[derive(Component, Clone)]
struct Team(#[expect(dead_code, reason = "it is only copied")] u8);

fn template() -> impl Bundle<Effect: NoBundleEffect> + Clone {
    (body(7), Fuse(1.0), Tint([1.0; 4]), Team(1))
}

pub fn workload() -> Workload {
    Workload::new(
        "prefab-100k",
        100_000,
        Plan {
            turns: 15,
            steps: 1,
        },
    )
    .subject("ours", ours)
    .subject("bevy", bevy)
    .target(&["bevy"], Bound::Faster(5.0))
}

fn ours(instances: usize) -> Trial {
    let prefab = Prefab::new(template());
    emptied(lifecycle_app())
        .act(move |mut buffer: InstantiateCommands| {
            buffer.instantiate_batch(&prefab, core::iter::repeat_n((), instances));
        })
        .checksum(total_health)
}

fn bevy(instances: usize) -> Trial {
    let mut app = plain_app();
    let prefab = app.world_mut().spawn((template(), Disabled)).id();
    emptied(app)
        .act(move |world: &mut World| {
            // Shown while it is cloned, since a filter would have to be built for each clone.
            let mut prefab = world.entity_mut(prefab);
            prefab.remove::<Disabled>();
            for _ in 0..instances {
                prefab.clone_and_spawn();
            }
            prefab.insert(Disabled);
        })
        .checksum(total_health)
}

fn emptied(app: App) -> Trial {
    Trial::new(app).reset(despawn_each::<Health>)
}
