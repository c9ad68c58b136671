//! Saves and restores a large world, beside Bevy's own way through `DynamicWorld` and RON text.

use core::any::TypeId;

use bevy_app::App;
use bevy_asset::{AssetPath, LoadFromPath, UntypedHandle};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_lifespan::{SaveData, prelude::*, register_file_types};
use bevy_transform::prelude::*;
use bevy_world_serialization::{DynamicWorldBuilder, serde::WorldDeserializer};

use super::{
    Workload,
    components::{Health, total_health},
};
use crate::{
    measure::Plan,
    target::Bound,
    trial::{Trial, despawn_each, lifecycle_app, plain_app, sum},
};

pub(super) fn workloads() -> [Workload; 3] {
    let workload = |name, ours: fn(usize) -> Trial, bevy: fn(usize) -> Trial, times| {
        Workload::new(name, 100_000, Plan { turns: 5, steps: 1 })
            .subject("ours", ours)
            .subject("bevy", bevy)
            .target(&["bevy"], Bound::Faster(times))
    };
    [
        workload("save-stall-100k", our_stall, bevy_save, 10.0),
        workload("save-100k", our_save, bevy_save, 5.0),
        workload("restore-100k", our_restore, bevy_restore, 3.0),
    ]
}

/// An app with this library, in which a restore lands in the next frame.
pub fn empty_game() -> App {
    let mut app = lifecycle_app();
    app.insert_resource(SubSceneSettings::default().with_blocking_loads())
        .register_type::<(Transform, GlobalTransform, TransformTreeChanged, Health)>();
    app
}

/// Spawns entities that stand anywhere and face any way, so that they compress as a game's would.
pub fn populate(app: &mut App, entities: usize) {
    let mut random = fastrand::Rng::with_seed(7);
    app.world_mut().spawn_batch((0..entities).map(|serial| {
        let [x, y, z, angle] = [1000.0, 10.0, 1000.0, 6.0].map(|most| random.f32() * most);
        let mut transform = Transform::from_xyz(x, y, z);
        transform.rotate_y(angle);
        let (global, health) = (GlobalTransform::from(transform), Health(serial as u32));
        (Lifecycle::default(), transform, global, health)
    }));
    app.update();
}

fn checksum(app: &mut App) -> u64 {
    let bits = |transform: &Transform| u64::from(transform.translation.x.to_bits());
    total_health(app) + sum(app, bits)
}

/// The last save of a subject, once it has ended.
#[derive(Resource)]
struct Latest<T: Send + Sync + 'static>(Option<T>);

fn take_latest<T: Send + Sync + 'static>(app: &mut App) -> T {
    loop {
        match app.world_mut().resource_mut::<Latest<T>>().0.take() {
            Some(save) => return save,
            None => app.update(),
        }
    }
}

/// A save is proved by what a restore makes of it.
fn our_checksum(app: &mut App) -> u64 {
    let mut restored = empty_game();
    (restored.world_mut()).restore_game(take_latest::<SaveData>(app));
    restored.update();
    checksum(&mut restored)
}

fn our_stall(entities: usize) -> Trial {
    let mut app = empty_game();
    populate(&mut app, entities);
    let first = compact(app.world());
    app.insert_resource(SubSceneSettings::default())
        .insert_resource(Latest(Some(first)))
        .add_observer(
            |saved: On<SaveFinished>, mut latest: ResMut<Latest<SaveData>>| {
                latest.0 = Some(saved.data.clone());
            },
        );
    let wait = |world: &mut World| {
        while world.resource_mut::<Latest<SaveData>>().0.take().is_none() {
            std::thread::yield_now();
            world.run_schedule(bevy_app::Main);
        }
    };
    Trial::new(app)
        .reset(wait)
        .step(|app| app.world_mut().save_in_background(SaveRequest::game()))
        .checksum(our_checksum)
}

fn compact(world: &World) -> SaveData {
    (world.save_with(SaveRequest::game())).expect("these components can be saved")
}

fn our_save(entities: usize) -> Trial {
    let mut app = empty_game();
    populate(&mut app, entities);
    let save = |app: &mut App| {
        let save = compact(app.world());
        app.insert_resource(Latest(Some(save)));
    };
    Trial::new(app).step(save).checksum(our_checksum)
}

fn our_restore(entities: usize) -> Trial {
    let mut app = empty_game();
    populate(&mut app, entities);
    let save = compact(app.world());
    Trial::new(app)
        .reset(despawn_each::<Health>)
        .act(move |world: &mut World| world.restore_game(save.clone()))
        .checksum(checksum)
}

fn bevy_game(entities: usize) -> App {
    let mut app = plain_app();
    app.register_type::<(Transform, GlobalTransform, TransformTreeChanged, Health)>();
    register_file_types(&mut app.world().resource::<AppTypeRegistry>().write());
    populate(&mut app, entities);
    app
}

fn to_text(world: &mut World) -> String {
    let mut saved = world.query_filtered::<Entity, With<Health>>();
    let registry = world.resource::<AppTypeRegistry>().read();
    let builder = DynamicWorldBuilder::from_world(world, &registry);
    let dynamic = builder.extract_entities(saved.iter(world)).build();
    (dynamic.serialize(&registry)).expect("these components can be written")
}

fn from_text(world: &mut World, text: &str) {
    struct NoAssets;
    impl LoadFromPath for NoAssets {
        fn load_from_path_erased(&mut self, _: TypeId, path: AssetPath<'static>) -> UntypedHandle {
            unreachable!("the text names {path}");
        }
    }
    let registry = world.resource::<AppTypeRegistry>().clone();
    let seed = WorldDeserializer {
        type_registry: &registry.read(),
        load_from_path: &mut NoAssets,
    };
    let dynamic = ron::Options::default().from_str_seed(text, seed);
    (dynamic.expect("Bevy reads its own text"))
        .write_to_world(world, &mut EntityHashMap::new())
        .expect("all types are registered");
}

fn bevy_save(entities: usize) -> Trial {
    Trial::new(bevy_game(entities))
        .step(|app| {
            let text = to_text(app.world_mut());
            app.insert_resource(Latest(Some(text)));
        })
        .checksum(|app| {
            let mut restored = bevy_game(0);
            from_text(restored.world_mut(), &take_latest::<String>(app));
            checksum(&mut restored)
        })
}

fn bevy_restore(entities: usize) -> Trial {
    let mut app = bevy_game(entities);
    let text = to_text(app.world_mut());
    Trial::new(app)
        .reset(despawn_each::<Health>)
        .act(move |world: &mut World| from_text(world, &text))
        .checksum(checksum)
}
