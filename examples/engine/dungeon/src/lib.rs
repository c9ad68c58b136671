//! A small game without a window, on avian's physics and glTF models.
//!
//! A hero walks east through three rooms, smashes the barrels that the sword touches, shoves the
//! others aside, wounds monsters, and sets a chain swinging. Then the hero walks back, and finds the
//! rooms as they were left.

mod autosave;
mod chain;
mod hero;
mod monsters;
mod outcome;
mod props;
mod purse;
mod rooms;

use avian2d::prelude::*;
use bevy::{
    gltf::GltfPlugin,
    image::{CompressedImageFormatSupport, CompressedImageFormats},
    mesh::MeshPlugin,
    prelude::*,
    world_serialization::WorldSerializationPlugin,
};
use bevy_lifespan::prelude::*;
use bevy_lifespan_avian::AvianLifecyclePlugin;

pub use autosave::{Autosaves, Tick};
pub use chain::Link;
pub use hero::{Hero, Sword};
pub use monsters::Monster;
pub use outcome::Outcome;
pub use props::Barrel;
pub use purse::Purse;

/// The folder of the rooms, the monsters, the models and a save of version 1.
pub const ASSETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets");

/// The parts of Bevy and the physics that the game runs on.
pub fn engine(app: &mut App) {
    let assets = AssetPlugin {
        file_path: ASSETS.into(),
        watch_for_changes_override: Some(false),
        ..default()
    };
    app.insert_resource(CompressedImageFormatSupport(CompressedImageFormats::NONE))
        .add_plugins((
            TaskPoolPlugin::default(),
            TransformPlugin,
            assets,
            WorldSerializationPlugin,
            ImagePlugin::default(),
            MeshPlugin,
            GltfPlugin::default(),
            LifecyclePlugins,
            PhysicsPlugins::default(),
            AvianLifecyclePlugin::default(),
        ));
}

/// The whole game.
pub fn plugin(app: &mut App) {
    app.add_plugins(engine)
        // It is seen from above.
        .insert_resource(Gravity::ZERO)
        // Each room then enters in the same step of every run.
        .insert_resource(SubSceneSettings::default().with_blocking_loads())
        .add_plugins((
            autosave::plugin,
            chain::plugin,
            hero::plugin,
            monsters::plugin,
            props::plugin,
            purse::plugin,
            rooms::plugin,
        ));
}
