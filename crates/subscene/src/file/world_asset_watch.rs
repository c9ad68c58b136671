//! Notices when the nodes of a subscene's `WorldAsset` change.
//!
//! The server also calls an asset modified when any other part of its file is loaded, as a restore
//! does for each mesh. So the nodes are compared. Meshes and materials change without a reload.

use core::hash::BuildHasher;

use bevy_asset::AssetEvent;
use bevy_ecs::{message::MessageCursor, prelude::*};
use bevy_platform::hash::FixedHasher;
use bevy_world_serialization::WorldAsset;

use super::world_asset::copy_entities;
use crate::{
    error::LoadErrorKind,
    models::Model,
    subscene::{SubScene, SubSceneState},
};

#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(super) struct WatchesNodes {
    model: Model,
    /// Of the nodes as they were last seen.
    hash: Option<u64>,
}

/// Starts or ends the watch, as the entity's `SubScene` asks.
pub(super) fn follow_nodes(world: &mut World, subscene: Entity) {
    let scene = (world.get::<SubScene>(subscene)).filter(|scene| scene.reload_on_change);
    let path = scene.and_then(|scene| scene.source.world_asset_path(world));
    let model = path.and_then(|path| Model::load(world, &path).ok());
    let watches = model.map(|model| WatchesNodes {
        hash: hash_of(world, &model),
        model,
    });
    match (world.get_entity_mut(subscene), watches) {
        (Ok(mut entity), Some(watches)) => _ = entity.insert(watches),
        (Ok(mut entity), None) => _ = entity.remove::<WatchesNodes>(),
        (Err(_), _) => {}
    }
}

#[derive(Default)]
pub(super) struct NodeChanges(MessageCursor<AssetEvent<WorldAsset>>);

impl NodeChanges {
    /// The subscenes whose nodes have changed since the last call.
    pub fn read(&mut self, world: &mut World) -> Vec<Entity> {
        let Some(events) = world.get_resource() else {
            return Vec::new();
        };
        let touched = self.0.read(events).filter_map(|event| match *event {
            AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(id),
            _ => None,
        });
        let touched: Vec<_> = touched.collect();
        if touched.is_empty() {
            return Vec::new();
        }
        let mut watching = world.query::<(Entity, &WatchesNodes)>();
        let mut subscenes: Vec<_> = (watching.iter(world))
            .filter(|(_, it)| touched.iter().any(|&id| id == it.model.id()))
            .map(|(subscene, _)| subscene)
            .collect();
        subscenes.retain(|&subscene| look_again(world, subscene) == Some(true));
        subscenes
    }
}

/// Returns whether the nodes have changed.
fn look_again(world: &mut World, subscene: Entity) -> Option<bool> {
    let hash = hash_of(world, &world.get::<WatchesNodes>(subscene)?.model);
    let mut watches = world.get_mut::<WatchesNodes>(subscene)?;
    Some(match watches.hash.replace(hash?) {
        Some(old) => Some(old) != hash,
        // The file was missing or broken, or this is its first load.
        None => world.get::<SubSceneState>(subscene)?.error()?.kind == LoadErrorKind::Asset,
    })
}

/// `None` while the asset is not there.
fn hash_of(world: &World, model: &Model) -> Option<u64> {
    let registry = world.get_resource::<AppTypeRegistry>()?.read();
    let entities = copy_entities(model.world(world)?, &registry).unwrap_or_default();
    // Most components cannot be hashed or compared, but reflection prints all of them.
    let values = entities.iter().flat_map(|entity| &entity.values);
    Some(values.fold(0, |hash, value| {
        FixedHasher.hash_one((hash, format!("{:?}", value.data)))
    }))
}
