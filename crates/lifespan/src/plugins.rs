use bevy_app::{PluginGroup, PluginGroupBuilder};

use crate::{BehaviorPlugin, LifecyclePlugin, SubScenePlugin};

/// Everything that a game needs from this crate.
///
/// It works on `App::new()` with Bevy's `TimePlugin`, and before or after `DefaultPlugins`.
#[derive(Debug, Default)]
pub struct LifecyclePlugins;

impl PluginGroup for LifecyclePlugins {
    fn build(self) -> PluginGroupBuilder {
        let group = PluginGroupBuilder::start::<Self>()
            .add(LifecyclePlugin::default())
            .add(SubScenePlugin::default())
            .add(BehaviorPlugin::default());
        #[cfg(feature = "bevy_state")]
        let group = group.add(crate::StateScopePlugin);
        group
    }
}
