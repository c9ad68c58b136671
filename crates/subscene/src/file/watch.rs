//! Reloads a subscene when the `AssetServer` sees its file change.

use bevy_app::App;
use bevy_asset::{
    Asset, AssetApp, AssetEvent, AssetLoader, AssetServer, Handle, LoadContext, io::Reader,
};
use bevy_ecs::prelude::*;
use bevy_lifespan_core::{BeforeSceneSystemGroup, Priority};
use bevy_reflect::TypePath;

use crate::{
    assets,
    load::Loader,
    source::{Origin, SceneSource},
    subscene::{LoadSubScene, SubScene, SubSceneState},
};

/// An empty asset that stands for a scene file, only so that the server watches it.
#[derive(Asset, TypePath)]
struct WatchedScene;

#[derive(TypePath)]
struct WatchedSceneLoader;

impl AssetLoader for WatchedSceneLoader {
    type Asset = WatchedScene;
    type Settings = ();
    type Error = core::convert::Infallible;

    async fn load(
        &self,
        _: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> Result<WatchedScene, Self::Error> {
        Ok(WatchedScene)
    }
}

#[derive(Component)]
struct Watches(Handle<WatchedScene>);

pub(crate) fn watch_for_changes(app: &mut App) {
    if app.world().contains_resource::<AssetServer>() {
        let systems = (start_watching, reload_changed).chain_ignore_deferred();
        app.init_asset::<WatchedScene>()
            .register_asset_loader(WatchedSceneLoader)
            .add_systems(BeforeSceneSystemGroup, systems.in_set(Priority(-2)));
    }
}

fn start_watching(
    subscenes: Query<(Entity, &SubScene), Changed<SubScene>>,
    server: Res<AssetServer>,
    mut commands: Commands,
) {
    for (entity, scene) in &subscenes {
        if let SceneSource(Origin::Asset(path)) = &scene.source
            && scene.reload_on_change
            && let Ok(path) = assets::parse_path(path)
        {
            commands
                .entity(entity)
                .try_insert(Watches(server.load(path)));
        } else {
            commands.entity(entity).try_remove::<Watches>();
        }
    }
}

fn reload_changed(
    mut events: MessageReader<AssetEvent<WatchedScene>>,
    mut subscenes: Query<(Entity, &Watches, &SubSceneState, &mut LoadSubScene)>,
    mut commands: Commands,
) {
    for event in events.read() {
        for (entity, watches, state, mut load) in &mut subscenes {
            if !event.is_modified(&watches.0) {
                continue;
            }
            if state.error().is_some() {
                // The edit may be the mend.
                *load = LoadSubScene::ENABLED;
            }
            commands.queue(move |world: &mut World| Loader::request_reload(world, entity));
        }
    }
}
