//! Rooms that load as the hero comes near, and unload behind.

use bevy::prelude::*;
use bevy_lifespan::prelude::*;

use crate::hero::Hero;

const ROOMS: [&str; 3] = ["cellar", "hall", "vault"];
const WIDTH: f32 = 20.0;
/// How far from its middle a room is loaded.
const SIGHT: f32 = 26.0;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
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
        let room = SubScene::new(SceneSource::asset(format!("rooms/{name}.scn.ron")));
        commands.spawn((Name::new(name), Room { middle }, room));
    }
}

fn stream(hero: Single<&Transform, With<Hero>>, mut rooms: Query<(&Room, &mut LoadSubScene)>) {
    for (room, mut load) in &mut rooms {
        let is_near = (hero.translation.x - room.middle).abs() < SIGHT;
        if load.is_enabled() != is_near {
            load.set_enabled(is_near);
        }
    }
}
