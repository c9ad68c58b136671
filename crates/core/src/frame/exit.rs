//! Starts shutdown when `AppExit` is written.

use bevy_app::{App, AppExit};
use bevy_ecs::{message::MessageCursor, prelude::*};

use crate::ext::LifecycleWorldExt;

/// How far `AppExit` has been read, so that one exit shuts down once.
#[derive(Resource, Default)]
pub(super) struct SeenExits(MessageCursor<AppExit>);

pub(super) fn shut_down_on_exit(world: &mut World) {
    if take_exits(world) {
        world.shut_down();
        // One that clean-up wrote asks for the shutdown that has just run.
        take_exits(world);
    }
}

/// Returns whether any was written since the last call.
fn take_exits(world: &mut World) -> bool {
    let (Some(exits), Some(seen)) = (
        world.get_resource::<Messages<AppExit>>(),
        world.get_resource::<SeenExits>(),
    ) else {
        return false;
    };
    let any = !seen.0.is_empty(exits);
    if any {
        world.resource_mut::<SeenExits>().0 = exits.get_cursor_current();
    }
    any
}

/// An extract runs after `Main`, and the runner ends the app before another frame could see an
/// exit that is written there. Bevy's renderer writes one when it fails.
pub(super) fn watch_extracts(app: &mut App) {
    for sub_app in app.sub_apps_mut().sub_apps.values_mut() {
        if let Some(mut extract) = sub_app.take_extract() {
            sub_app.set_extract(move |main, sub| {
                extract(main, sub);
                shut_down_on_exit(main);
            });
        }
    }
}
