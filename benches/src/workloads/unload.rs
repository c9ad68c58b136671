//! One subscene leaves a world of ten times its size.

use bevy_app::App;
use bevy_ecs::{bundle::NoBundleEffect, prelude::*};
use bevy_lifespan::prelude::*;

use super::{
    Workload,
    components::{TableMarker, body, total_health},
};
use crate::{
    measure::Plan,
    target::Bound,
    trial::{Trial, lifecycle_app, plain_app},
};

type Member = TableMarker<0>;

pub(super) fn workload() -> Workload {
    Workload::new(
        "unload-100k",
        100_000,
        Plan {
            turns: 11,
            steps: 1,
        },
    )
    .subject("ours", ours)
    .subject("bevy", bevy)
    .target(&["bevy"], Bound::AtMost(2.0))
}

/// A scene from code, in sections of `section_size`.
pub fn scene(members: usize, section_size: usize) -> SceneSource {
    SceneSource::code(move |scene| {
        for serial in 0..members {
            let section = (serial / section_size) as u32;
            (scene.section(section)).spawn((body(serial), Lifecycle::default()));
        }
        Ok(())
    })
}

/// Asks for the world's one subscene to be loaded or unloaded.
pub fn request(world: &mut World, load: bool) {
    let mut flags = world.query::<&mut LoadSubScene>();
    flags.iter_mut(world).for_each(|mut f| f.set_enabled(load));
}

fn ours(members: usize) -> Trial {
    let mut app = lifecycle_app();
    app.insert_resource(SubSceneSettings::default().with_blocking_loads());
    (app.world_mut()).spawn(SubScene::new(scene(members, usize::MAX)));
    among_others(app, members, Lifecycle::default())
        .reset(|world: &mut World| request(world, true))
        .act(|world: &mut World| {
            let members = world.query::<&InSubScene>().iter(world).len();
            world.insert_resource(Unloaded(members));
            request(world, false);
        })
}

fn bevy(members: usize) -> Trial {
    among_others(plain_app(), members, ())
        .reset(move |world: &mut World| {
            world.spawn_batch((0..members).map(|serial| (body(serial), Member::default())));
        })
        .act(|world: &mut World| {
            let members = world.query::<&Member>().iter(world).len();
            world.insert_resource(Unloaded(members));
            world.despawn_all::<With<Member>>();
        })
}

/// How many members the last step found.
#[derive(Resource)]
struct Unloaded(usize);

fn among_others(
    mut app: App,
    members: usize,
    extra: impl Bundle<Effect: NoBundleEffect> + Copy,
) -> Trial {
    (app.world_mut()).spawn_batch((0..9 * members).map(|serial| (body(serial), extra)));
    Trial::new(app).checksum(|app| total_health(app) + app.world().resource::<Unloaded>().0 as u64)
}
