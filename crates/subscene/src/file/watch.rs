//! Reloads a subscene or a prefab when the `AssetServer` sees its file change.
//!
//! The server tells nobody that a file has changed. It only loads the assets of that path again, so
//! each attempt to load a stand-in asset, after the first, means a change. An attempt need not end
//! in an asset: the file may be missing, or its `.meta` may name another loader.

use std::collections::{BTreeMap, HashSet};

use bevy_app::App;
use bevy_asset::{
    Asset, AssetApp, AssetLoadFailedEvent, AssetLoader, AssetPath, AssetServer, Handle,
    LoadContext, io::Reader,
};
use bevy_ecs::{message::MessageCursor, prelude::*};
use bevy_lifespan_core::internal::{Activity, FlagWrites, RoundStep, Slots, flag_writes};
use bevy_reflect::TypePath;
use crossbeam_channel::{Receiver, Sender};

use super::{
    prefab::PrefabCache,
    prefab_files::{self, PrefabFiles},
    world_asset_watch::{NodeChanges, WatchesNodes, follow_nodes},
};
use crate::{
    assets::AssetAccess,
    lookup::entities_with,
    request,
    source::Origin,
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
#[component(clone_behavior = Ignore)]
struct Watches(Handle<WatchedScene>);

#[derive(Resource)]
struct Watcher {
    changed: FlagWrites,
    /// The subscenes that were spawned before `changed` began to look.
    earlier: Vec<Entity>,
    failures: MessageCursor<AssetLoadFailedEvent<WatchedScene>>,
    nodes: NodeChanges,
    /// Gets the path of each attempt that comes as far as a loader's settings.
    sender: Sender<AssetPath<'static>>,
    attempts: Receiver<AssetPath<'static>>,
    /// The paths whose first attempt is still to come.
    starting: HashSet<AssetPath<'static>>,
    /// A handle outlasts its watch, since the server may not load a path again that was just dropped.
    prefabs: BTreeMap<String, Handle<WatchedScene>>,
}

pub(crate) fn install(world: &mut World) {
    world.init_resource::<PrefabCache>();
    world.init_resource::<PrefabFiles>();
    Slots::fill_round(world, RoundStep::NoticeFileChanges, |world, _| {
        world.try_resource_scope(|world, mut watcher: Mut<Watcher>| {
            watcher.follow_subscenes(world);
            watcher.follow_prefabs(world);
            watcher.reload_changed(world);
        });
        if prefab_files::announce(world) {
            let mut watching =
                world.query_filtered::<Entity, Or<(With<Watches>, With<WatchesNodes>)>>();
            for subscene in watching.iter(world).collect::<Vec<_>>() {
                retry_if_failed(world, subscene);
            }
        }
        // The steps that act on all this follow in this same round.
        Activity::Idle
    });
}

pub(crate) fn watch_for_changes(app: &mut App) {
    if !app.world().contains_resource::<AssetServer>() {
        return;
    }
    app.init_asset::<WatchedScene>()
        .register_asset_loader(WatchedSceneLoader);
    let world = app.world_mut();
    let (sender, attempts) = crossbeam_channel::unbounded();
    let watcher = Watcher {
        changed: flag_writes::<SubScene>(world),
        earlier: entities_with::<SubScene>(world).collect(),
        failures: MessageCursor::default(),
        nodes: NodeChanges::default(),
        sender,
        attempts,
        starting: HashSet::new(),
        prefabs: BTreeMap::new(),
    };
    world.insert_resource(watcher);
}

impl Watcher {
    fn follow_subscenes(&mut self, world: &mut World) {
        let mut changed = core::mem::take(&mut self.earlier);
        (self.changed)(world, &mut changed);
        let changed = changed
            .into_iter()
            .filter_map(|it| Some((it, world.get(it)?)));
        let path_of = |(entity, scene): (Entity, &SubScene)| match &scene.source.0 {
            Origin::Asset(path) if scene.reload_on_change => (entity, Some(path.clone())),
            _ => (entity, None),
        };
        for (entity, path) in changed.map(path_of).collect::<Vec<_>>() {
            follow_nodes(world, entity);
            let handle = path.and_then(|path| self.watch(world, &path));
            match (world.get_entity_mut(entity), handle) {
                (Ok(mut entity), Some(handle)) => _ = entity.insert(Watches(handle)),
                (Ok(mut entity), None) => _ = entity.remove::<Watches>(),
                (Err(_), _) => {}
            }
        }
    }

    fn follow_prefabs(&mut self, world: &World) {
        let new = world.get_resource().map(PrefabCache::take_newly_watched);
        for path in new.unwrap_or_default() {
            let handle = self.watch(world, &path);
            self.prefabs.extend(handle.map(|handle| (path, handle)));
        }
    }

    fn watch(&mut self, world: &World, path: &str) -> Option<Handle<WatchedScene>> {
        let assets = AssetAccess::of(world);
        let (server, path) = (assets.server().ok()?, assets.parse_path(path).ok()?);
        // To ask again for one that has failed would be another attempt.
        Some(server.get_handle(&path).unwrap_or_else(|| {
            self.starting.insert(path.clone());
            let (sender, own) = (self.sender.clone(), path.clone());
            let report = move |_: &mut ()| _ = sender.send(own.clone());
            server.load_builder().with_settings(report).load(path)
        }))
    }

    fn reload_changed(&mut self, world: &mut World) {
        for subscene in self.nodes.read(world) {
            file_changed(world, subscene);
        }
        let Some(failures) = world.get_resource() else {
            return;
        };
        let failed = self.failures.read(failures).map(|one| one.path.clone());
        let attempts = failed.chain(self.attempts.try_iter());
        let changed: HashSet<_> = attempts
            .filter(|path| !self.starting.remove(path))
            .collect();
        if changed.is_empty() {
            return;
        }
        let is_changed = |file: &Handle<_>| file.path().is_some_and(|it| changed.contains(it));
        for (path, _) in self.prefabs.iter().filter(|(_, file)| is_changed(file)) {
            if (world.get_resource::<PrefabCache>()).is_some_and(|it| it.is_watched(path)) {
                prefab_files::reload(world, path.clone(), true);
            }
        }
        let mut watching = world.query::<(Entity, &Watches)>();
        let subscenes = (watching.iter(world)).filter_map(|(e, w)| is_changed(&w.0).then_some(e));
        for subscene in subscenes.collect::<Vec<_>>() {
            file_changed(world, subscene);
        }
    }
}

fn file_changed(world: &mut World, subscene: Entity) {
    retry_if_failed(world, subscene);
    request::file_changed(world, subscene);
}

/// The edit may be the mend.
fn retry_if_failed(world: &mut World, subscene: Entity) {
    let state = world.get::<SubSceneState>(subscene);
    if state.is_some_and(|state| state.error().is_some())
        && let Some(mut load) = world.get_mut(subscene)
    {
        *load = LoadSubScene::ENABLED;
    }
}
