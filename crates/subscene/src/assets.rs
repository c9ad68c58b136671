//! What subscenes need from the `AssetServer`.

use bevy_app::App;
use bevy_asset::{
    AssetPath, AssetPlugin, AssetServer, RecursiveDependencyLoadState, UnapprovedPathMode,
    UntypedHandle,
};
use bevy_ecs::prelude::*;

use crate::{
    error::{LoadError, LoadErrorKind},
    platform::IS_WEB,
    progress::Tally,
};

/// Present if asset paths may lead out of the asset folder. The server keeps that to itself.
#[derive(Resource)]
struct AllowsUnapprovedPaths;

/// Call it once all plugins have been added.
pub(crate) fn read_plugin_settings(app: &mut App) {
    let allows =
        |plugin: &&AssetPlugin| matches!(plugin.unapproved_path_mode, UnapprovedPathMode::Allow);
    if app.get_added_plugins().iter().any(allows) {
        app.insert_resource(AllowsUnapprovedPaths);
    }
}

/// The app's `AssetServer`, if it has one, and the paths that it takes.
pub(crate) struct AssetAccess {
    server: Option<AssetServer>,
    allows_unapproved: bool,
}

impl AssetAccess {
    pub fn of(world: &World) -> Self {
        Self {
            server: world.get_resource().cloned(),
            allows_unapproved: world.contains_resource::<AllowsUnapprovedPaths>(),
        }
    }

    pub fn server(&self) -> Result<&AssetServer, LoadError> {
        self.server.as_ref().ok_or_else(|| {
            let cause = "assets need an `AssetServer`. Add Bevy's `AssetPlugin` to the app";
            LoadError::new(LoadErrorKind::NotSetUp, cause)
        })
    }

    /// Parses an asset path, where the server would panic or refuse without a word to us.
    pub fn parse_path(&self, path: &str) -> Result<AssetPath<'static>, LoadError> {
        let refuse = |why: &dyn core::fmt::Display| {
            LoadError::new(
                LoadErrorKind::Unreadable,
                format!("the asset path {path:?} {why}"),
            )
        };
        match AssetPath::try_parse(path) {
            Ok(parsed) if parsed.is_unapproved() && !self.allows_unapproved => Err(refuse(
                &"leads out of the asset folder, which only `UnapprovedPathMode::Allow` permits",
            )),
            Ok(parsed) if parsed.path().as_os_str().is_empty() => Err(refuse(&"names no file")),
            Ok(parsed) => Ok(parsed.into_owned()),
            Err(error) => Err(refuse(&format_args!("is not valid: {error}"))),
        }
    }
}

/// Starts loading `paths`.
pub(crate) fn preload(world: &World, paths: &[String]) -> Result<Vec<UntypedHandle>, LoadError> {
    let load = |path: &String| {
        let assets = AssetAccess::of(world);
        let builder = assets.server()?.load_builder();
        Ok(builder.load_untyped(assets.parse_path(path)?).untyped())
    };
    paths.iter().map(load).collect()
}

pub(crate) fn count_loaded(
    server: &AssetServer,
    all: &[UntypedHandle],
) -> Result<Tally, LoadError> {
    let mut done = 0;
    for handle in all {
        match server.get_recursive_dependency_load_state(handle) {
            Some(RecursiveDependencyLoadState::Failed(error)) => {
                let cause = format!("an asset that it needs failed to load: {error}");
                return Err(LoadError::new(LoadErrorKind::Asset, cause));
            }
            Some(RecursiveDependencyLoadState::Loaded) | None => done += 1,
            Some(_) => {}
        }
    }
    Ok(Tally {
        done,
        all: all.len(),
    })
}

/// Lets asset loads go on while a blocking load keeps the frame from doing so.
pub(crate) fn advance(world: &mut World) -> Result<(), LoadError> {
    if IS_WEB {
        return Err(LoadError::cannot_block());
    }
    #[cfg(not(target_arch = "wasm32"))]
    bevy_tasks::tick_global_task_pools_on_main_thread();
    bevy_asset::handle_internal_asset_events(world);
    std::thread::yield_now();
    Ok(())
}
