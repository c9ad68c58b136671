//! Instances of a prefab file of two entities, beside Bevy's own way to write a file's content.

use std::path::Path;

use bevy_app::App;
use bevy_asset::{
    AssetApp, AssetPlugin, AssetServer,
    io::{
        AssetSourceBuilder, AssetSourceId,
        memory::{Dir, MemoryAssetReader},
    },
};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_lifespan::prelude::*;
use bevy_reflect::Reflect;
use bevy_transform::prelude::*;
use bevy_world_serialization::serde::WorldDeserializer;

use super::{
    Workload,
    components::{Health, Velocity, total_health},
};
use crate::{
    measure::Plan,
    target::Bound,
    trial::{Trial, despawn_each, lifecycle_app, plain_app},
};

#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component)]
#[type_path = "benches"]
struct Wields(#[entities] Entity);

#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component)]
#[type_path = "benches"]
struct Damage(u32);

const PATH: &str = "monster.scn.ron";

/// A monster and its weapon. It lists `Children`, since Bevy's way does not fill that from the links.
const TEXT: &str = r#"(
  resources: {},
  entities: {
    4294967295: (components: {
      "bevy_transform::components::transform::Transform": (
        translation: (4.0, 0.0, 2.0), rotation: (0.0, 0.0, 0.0, 1.0), scale: (1.0, 1.0, 1.0),
      ),
      "benches::Health": (80),
      "benches::Velocity": ((1.0, 0.5, 0.25)),
      "benches::Wields": (4294967294),
      "bevy_ecs::hierarchy::Children": ([4294967294]),
    }),
    4294967294: (components: {
      "bevy_transform::components::transform::Transform": (
        translation: (0.5, 1.0, 0.0), rotation: (0.0, 0.0, 0.0, 1.0), scale: (1.0, 1.0, 1.0),
      ),
      "benches::Damage": (7),
      "bevy_ecs::hierarchy::ChildOf": (4294967295),
    }),
  },
)"#;

pub fn workload() -> Workload {
    let plan = Plan {
        turns: 15,
        steps: 1,
    };
    Workload::new("file-prefab-10k", 10_000, plan)
        .subject("ours", ours)
        .subject("bevy", bevy)
        .target(&["bevy"], Bound::Faster(3.0))
}

fn with_file(mut app: App) -> App {
    let root = Dir::default();
    root.insert_asset_text(Path::new(PATH), TEXT);
    let source =
        AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }));
    app.register_asset_source(AssetSourceId::Default, source)
        .add_plugins(AssetPlugin::default())
        .register_type::<(
            Transform,
            ChildOf,
            Children,
            Health,
            Velocity,
            Wields,
            Damage,
        )>();
    app
}

fn ours(instances: usize) -> Trial {
    let mut app = with_file(lifecycle_app());
    app.insert_resource(SubSceneSettings::default().with_blocking_loads());
    app.world_mut().load_prefab(PATH);
    trial(app).act(
        move |prefabs: Res<PrefabFiles>, mut buffer: InstantiateCommands| {
            let monster = prefabs.get(PATH).expect("the file is sound");
            buffer.instantiate_batch(monster, core::iter::repeat_n((), instances));
        },
    )
}

/// It reads the file once, locks the registry once, and keeps its map's memory.
fn bevy(instances: usize) -> Trial {
    let app = with_file(plain_app());
    let registry = app.world().resource::<AppTypeRegistry>().clone();
    let monster = {
        let seed = WorldDeserializer {
            type_registry: &registry.read(),
            load_from_path: &mut app.world().resource::<AssetServer>(),
        };
        (ron::Options::default().from_str_seed(TEXT, seed)).expect("the file is sound")
    };
    trial(app).act(move |world: &mut World| {
        let (registry, mut map) = (registry.read(), EntityHashMap::new());
        for _ in 0..instances {
            map.clear();
            (monster.write_to_world_with(world, &mut map, &registry))
                .expect("all types are registered");
        }
    })
}

fn trial(app: App) -> Trial {
    (Trial::new(app).reset(despawn_each::<Health>)).checksum(checksum)
}

/// A weapon counts only if it is the child of the monster that wields it, on both sides.
fn checksum(app: &mut App) -> u64 {
    let health = total_health(app);
    let world = app.world_mut();
    let mut monsters = world.query::<(Entity, &Transform, &Wields, &Children)>();
    let mut weapons = world.query::<(&Transform, &Damage, &ChildOf)>();
    let armed = monsters
        .iter(world)
        .filter_map(|(monster, at, wields, children)| {
            let (offset, damage, parent) = weapons.get(world, wields.0).ok()?;
            let reach = (at.translation + offset.translation).x.to_bits();
            (parent.0 == monster && **children == [wields.0]).then_some(u64::from(reach + damage.0))
        });
    health + armed.sum::<u64>()
}
