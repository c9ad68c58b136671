//! Rooms that load from glTF files as the hero comes near, and remember when they unload behind.
//!
//! Version 1 of the game had scene files for rooms. They are still shipped, since its saves name them.

use bevy::prelude::*;
use bevy_lifespan::{PrefabInstance, SceneNode, prelude::*};
use serde_json::{Value, from_value};

use crate::{
    chain::Hook,
    hero::Hero,
    props::{Barrel, Wall},
};

const ROOMS: [&str; 3] = ["cellar", "hall", "vault"];
const WIDTH: f32 = 20.0;
/// How far from its middle a room is loaded.
const SIGHT: f32 = 26.0;

pub fn plugin(app: &mut App) {
    app.add_node_rule(furnish)
        .add_systems(Startup, spawn)
        .add_systems(FixedUpdate, stream);
}

#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "dungeon"]
struct Room {
    middle: f32,
}

fn spawn(mut commands: Commands) {
    for (place, name) in ROOMS.into_iter().enumerate() {
        let middle = (place as f32 + 0.5) * WIDTH;
        let room = SubScene::new(SceneSource::world_asset(format!(
            "rooms/{name}.gltf#Scene0"
        )))
        .at(Transform::from_xyz(middle, 0.0, 0.0))
        .wait_for_models()
        .remember();
        commands.spawn((Name::new(name), Room { middle }, room));
    }
}

/// A wall is known by its name, and all else by its extras, which Blender calls custom properties.
fn furnish(node: &mut SceneNode) -> Result {
    if node.name().starts_with("wall") {
        node.insert(Wall { size: Vec2::ONE });
    }
    let Some(GltfExtras { value }) = node.get() else {
        return Ok(());
    };
    for (key, value) in serde_json::from_str::<serde_json::Map<String, Value>>(value)? {
        match key.as_str() {
            "copper" => node.insert(Barrel {
                copper: from_value(value)?,
            }),
            "links" => node.insert(Hook {
                links: from_value(value)?,
            }),
            "prefab" => node.insert(PrefabInstance(from_value(value)?)),
            _ => return Err(format!("unknown property `{key}`").into()),
        };
    }
    Ok(())
}

fn stream(hero: Single<&Transform, With<Hero>>, mut rooms: Query<(&Room, &mut LoadSubScene)>) {
    for (room, mut load) in &mut rooms {
        let is_near = (hero.translation.x - room.middle).abs() < SIGHT;
        if load.is_enabled() != is_near {
            load.set_enabled(is_near);
        }
    }
}
