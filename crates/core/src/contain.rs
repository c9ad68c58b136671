//! Keeps a user's panic from tearing a step in half.

use core::panic::AssertUnwindSafe;

use bevy_ecs::{error::ErrorContext, prelude::*};
use bevy_utils::prelude::DebugName;

/// Runs users' code, and hands a panic to Bevy's error handler, as a schedule would.
#[inline]
pub fn contain(world: &mut World, what: &'static str, run: impl FnOnce(&mut World)) {
    if let Err(payload) = std::panic::catch_unwind(AssertUnwindSafe(|| run(world))) {
        report(
            world,
            what,
            BevyError::panic(format!("{what} panicked"), payload),
        );
    }
}

/// Hands an error from `what` to Bevy's error handler.
#[cold]
pub fn report(world: &World, what: &'static str, error: BevyError) {
    let name = DebugName::borrowed(what);
    world.fallback_error_handler()(error, ErrorContext::Command { name });
}
