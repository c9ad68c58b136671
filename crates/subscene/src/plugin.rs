//! Joins the loader to the frame.

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use bevy_lifespan_core::{
    SceneSystemGroup,
    internal::{Activity, RoundKind, RoundStep, Slots},
};

use crate::{
    error::LastFailures, format::register_file_types, level::Levels, load::Loader,
    membership::Memberships, set, settings::SubSceneSettings,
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

        Slots::fill_round(world, RoundStep::AnnounceReady, |world, _| {
            Activity::worked_if(announce_ready(world))
        });
        Slots::fill_round(world, RoundStep::AdvanceLoads, |world, kind| {
            Activity::worked_if(update(world, kind))
        });
        Slots::fill_round(world, RoundStep::FinishUnloads, |world, _| {
            Activity::worked_if(finish_unloads(world))
        });

        app.add_systems(
            SceneSystemGroup,
            (enter, set::sum_up).chain().in_set(SubSceneSystems),
        );
        #[cfg(feature = "bevy_world_serialization")]
        crate::save::install(app);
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

fn update(world: &mut World, kind: RoundKind) -> bool {
    Loader::with(world, |loader, world| {
        loader.entry_follows |= kind == RoundKind::BeforeScene;
        #[cfg(feature = "bevy_world_serialization")]
        crate::save::Restores::update(loader, world);
        loader.update(world);
    })
}

fn announce_ready(world: &mut World) -> bool {
    Loader::get(world).is_some_and(Loader::is_busy)
        && Loader::with(world, |loader, world| loader.announce_ready(world))
}

/// The next round would do this, but after shutdown or the last round there is none.
fn finish_unloads(world: &mut World) -> bool {
    Loader::get(world).is_some_and(Loader::is_busy) && Loader::with(world, Loader::update)
}

fn enter(world: &mut World) {
    Loader::with(world, |loader, world| {
        loader.entry_follows = false;
        #[cfg(feature = "bevy_world_serialization")]
        crate::save::Restores::enter(loader, world);
        if loader.is_busy() {
            loader.enter(world);
            // Inner subscenes start now, so that a required one pauses without a gap.
            loader.update(world);
        }
    });
}
