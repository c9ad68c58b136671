use bevy_app::{PluginGroup, PluginGroupBuilder};

use crate::LifecyclePlugin;

/// Everything that a game needs from this crate.
///
/// It works on `App::new()` with Bevy's `TimePlugin`, and before or after `DefaultPlugins`.
#[derive(Debug, Default)]
pub struct LifecyclePlugins;

impl PluginGroup for LifecyclePlugins {
    fn build(self) -> PluginGroupBuilder {
        PluginGroupBuilder::start::<Self>().add(LifecyclePlugin::default())
    }
}
