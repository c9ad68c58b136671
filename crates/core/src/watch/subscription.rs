use core::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

/// A handle that can end a subscription. Dropping it does not.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let watch = Watch::<(), With<Name>>::new();
/// let named = watch.matches();
/// let mut game = Harness::default();
/// let subscription = game.world_mut().watch(watch);
/// game.world_mut().spawn(Name::new("hero"));
/// game.step();
/// assert!(!named.is_empty());
///
/// subscription.cancel();
/// assert!(named.is_empty());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Subscription(Arc<AtomicBool>);

impl Subscription {
    /// Ends the subscription at once, even from inside its own callback.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether it has been ended.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
