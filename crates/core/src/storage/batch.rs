//! Bevy's batch spawn, for bundles whose `Clone`, hooks or observers may panic.

use core::panic::AssertUnwindSafe;

use bevy_ecs::{bundle::NoBundleEffect, prelude::*};

/// Spawns all that it can, and then passes the first panic on. Bevy's own loop would spawn the rest
/// while that unwinds, and a second panic would abort the process.
///
/// `bundles` must move past an item at which it panics.
pub(crate) fn spawn_all<B: Bundle<Effect: NoBundleEffect>>(
    world: &mut World,
    bundles: impl IntoIterator<Item = B>,
) -> Vec<Entity> {
    let mut batch = world.spawn_batch(bundles);
    let (mut spawned, mut first_panic) = (Vec::with_capacity(batch.size_hint().0), None);
    while let Err(payload) =
        std::panic::catch_unwind(AssertUnwindSafe(|| spawned.extend(&mut batch)))
    {
        first_panic.get_or_insert(payload);
    }
    drop(batch);
    match first_panic {
        Some(payload) => std::panic::resume_unwind(payload),
        None => spawned,
    }
}
