//! Joins the loader to the frame.

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use bevy_lifespan_core::{
    SceneSystemGroup,
    internal::{DeathStep, Slots},
};

use crate::{
    error::LastFailures,
    format::register_file_types,
    level::Levels,
    load::{Loader, enter_scene},
    membership::Memberships,
    remains, set,
    settings::SubSceneSettings,
};

/// Subscenes, levels and saves. It is part of `LifecyclePlugins`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct SubScenePlugin;

/// The set in `SceneSystemGroup` in which sections and restored saves enter the world, at
/// priority 0.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubSceneSystems;

impl Plugin for SubScenePlugin {
    fn build(&self, app: &mut App) {
        let world = app.world_mut();
        register_file_types(&mut world.get_resource_or_init::<AppTypeRegistry>().write());
        world.init_resource::<SubSceneSettings>();
        world.init_resource::<Memberships>();
        world.init_resource::<set::Unsettled>();
        world.init_resource::<LastFailures>();
        Levels::ensure_root(world);
        Loader::install(world);
        Slots::fill_death(world, DeathStep::PlaceRemains, remains::place);

        app.add_systems(
            SceneSystemGroup,
            (enter_scene, set::sum_up).chain().in_set(SubSceneSystems),
        );
        #[cfg(feature = "bevy_world_serialization")]
        {
            crate::save::install(app);
            crate::remember::install(app);
            crate::file::install(app.world_mut());
        }
    }

    /// Only now is it certain whether the app has an `AssetServer`.
    #[cfg(feature = "bevy_asset")]
    fn finish(&self, app: &mut App) {
        crate::assets::read_plugin_settings(app);
        #[cfg(feature = "bevy_world_serialization")]
        {
            crate::file::watch_for_changes(app);
            crate::save::watch_for_models(app);
        }
    }
}
