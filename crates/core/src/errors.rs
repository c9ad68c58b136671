//! Keeps a game's panic from leaving a step half done.

use core::{any::Any, panic::AssertUnwindSafe};

use bevy_ecs::{error::ErrorContext, prelude::*, world::WorldId};
use bevy_utils::prelude::DebugName;

/// Runs a game's code, and hands a panic to Bevy's error handler, as a schedule would.
#[inline]
pub fn catch_and_report(world: &mut World, what: &'static str, run: impl FnOnce(&mut World)) {
    let id = world.id();
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| run(world)));
    assert_same_world(world, id);
    if let Err(payload) = outcome {
        report_panic(world, what, payload);
    }
}

/// Hands an error from `what` to Bevy's error handler.
#[cold]
pub fn report(world: &World, what: &'static str, error: BevyError) {
    let name = DebugName::borrowed(what);
    world.fallback_error_handler()(error, ErrorContext::Command { name });
}

/// Hands a panic in `what` to Bevy's error handler.
#[cold]
pub fn report_panic(world: &World, what: &'static str, payload: Box<dyn Any + Send>) {
    let error = BevyError::panic(format!("{what} panicked"), payload);
    report(world, what, error);
}

/// Ends a step whose world a game's code has replaced. Its ids would name other things there.
#[inline]
pub(crate) fn assert_same_world(world: &World, id: WorldId) {
    assert!(
        world.id() == id,
        "the world was replaced in the middle of a lifecycle round. Replace it between two \
         updates of the app, or use `restore_game`",
    );
}
