use bevy_app::{App, Plugin};

use crate::{
    deferred::DeferredActions,
    flags::{EditorMode, EntityEnabled},
    machine, stage,
};

/// Behaviors, services and the stages after `PostUpdate`. It is one of `LifecyclePlugins`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct BehaviorPlugin;

impl Plugin for BehaviorPlugin {
    fn build(&self, app: &mut App) {
        machine::install(app.world_mut());
        stage::install(app);
        app.init_resource::<EditorMode>()
            .init_resource::<DeferredActions>()
            .register_type::<EntityEnabled>();
    }
}
