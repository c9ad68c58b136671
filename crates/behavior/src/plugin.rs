use bevy_app::{App, Plugin};

use crate::{
    flags::{EditorMode, EntityEnabled},
    machine::Machine,
    mailbox::Mailbox,
    stage,
};

/// Behaviors, services and the stages after `PostUpdate`. It is one of `LifecyclePlugins`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct BehaviorPlugin;

impl Plugin for BehaviorPlugin {
    fn build(&self, app: &mut App) {
        Machine::install(app.world_mut());
        stage::install(app);
        app.init_resource::<EditorMode>()
            .init_resource::<Mailbox>()
            .register_type::<EntityEnabled>();
    }
}
