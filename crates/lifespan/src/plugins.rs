use bevy_app::{PluginGroup, PluginGroupBuilder};
use bevy_reflect::TypeRegistry;

use crate::{BehaviorPlugin, EntityEnabled, LifecyclePlugin, SubScenePlugin};

/// Everything that a game needs from this crate.
///
/// It works on `App::new()` with Bevy's `TimePlugin`, and before or after `DefaultPlugins`.
///
/// It adds the rounds and their schedules, subscenes and behaviors, and with the feature
/// `bevy_state` the components that follow a state. Each `DestroyTimer`, the doctor and the trace
/// are plugins that you add yourself.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut app = App::new();
/// app.add_plugins((bevy_time::TimePlugin, LifecyclePlugins));
/// app.world_mut().spawn(Lifecycle::default());
///
/// app.update();
/// assert_eq!(app.world().resource::<LifecycleStats>().births, 1);
/// ```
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

/// Registers our types that a scene file or a save can hold, for a tool that reads such files with
/// Bevy alone. The plugins do this for a game.
///
/// Generic ones, such as `BehaviorEnabled<T>`, need registering for each of your types.
pub fn register_file_types(registry: &mut TypeRegistry) {
    bevy_lifespan_subscene::internal::register_file_types(registry);
    registry.register::<EntityEnabled>();
}
