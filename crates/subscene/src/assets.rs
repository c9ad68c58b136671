//! What subscenes need from the `AssetServer`.

use bevy_asset::{AssetPath, AssetServer, RecursiveDependencyLoadState, UntypedHandle};
use bevy_ecs::prelude::*;

use crate::error::{LoadError, LoadErrorKind};

pub(crate) fn server(server: Option<&AssetServer>) -> Result<&AssetServer, LoadError> {
    server.ok_or_else(|| {
        let cause = "assets need an `AssetServer`. Add Bevy's `AssetPlugin` to the app";
        LoadError::new(LoadErrorKind::NotSetUp, cause)
    })
}

/// Parses an asset path, where the server would panic or refuse without a word to us.
pub(crate) fn parse_path(path: &str) -> Result<AssetPath<'static>, LoadError> {
    let refuse = |why: &dyn core::fmt::Display| {
        LoadError::new(
            LoadErrorKind::Unreadable,
            format!("the asset path {path:?} {why}"),
        )
    };
    match AssetPath::try_parse(path) {
        Ok(parsed) if parsed.is_unapproved() => Err(refuse(&"leads out of the asset folder")),
        Ok(parsed) if parsed.path().as_os_str().is_empty() => Err(refuse(&"names no file")),
        Ok(parsed) => Ok(parsed.into_owned()),
        Err(error) => Err(refuse(&format_args!("is not valid: {error}"))),
    }
}

/// Starts loading `paths`.
pub(crate) fn preload(world: &World, paths: &[String]) -> Result<Vec<UntypedHandle>, LoadError> {
    let load = |path: &String| {
        let builder = server(world.get_resource())?.load_builder();
        Ok(builder.load_untyped(parse_path(path)?).untyped())
    };
    paths.iter().map(load).collect()
}

pub(crate) fn are_loaded(server: &AssetServer, all: &[UntypedHandle]) -> Result<bool, LoadError> {
    let mut loaded = true;
    for handle in all {
        match server.get_recursive_dependency_load_state(handle) {
            Some(RecursiveDependencyLoadState::Failed(error)) => {
                let cause = format!("an asset that it needs failed to load: {error}");
                return Err(LoadError::new(LoadErrorKind::Asset, cause));
            }
            Some(RecursiveDependencyLoadState::Loaded) | None => {}
            Some(_) => loaded = false,
        }
    }
    Ok(loaded)
}

/// Lets asset loads go on while a blocking load keeps the frame from doing so.
pub(crate) fn advance(world: &mut World) {
    #[cfg(not(target_arch = "wasm32"))]
    bevy_tasks::tick_global_task_pools_on_main_thread();
    bevy_asset::handle_internal_asset_events(world);
    std::thread::yield_now();
}
