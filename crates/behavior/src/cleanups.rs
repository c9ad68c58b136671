//! What a clean-up scope holds.

use std::sync::{Mutex, PoisonError};

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{Subscription, internal::catch_and_report};

use crate::{deferred::DeferredAction, lock::lock};

pub(crate) enum Cleanup {
    Run(DeferredAction),
    Cancel(Subscription),
}

/// Oldest first.
#[derive(Default)]
pub(crate) struct Cleanups(Mutex<Vec<Cleanup>>);

impl Cleanups {
    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub fn push(&self, cleanup: Cleanup) {
        push_and_prune(&mut lock(&self.0), cleanup, |cleanup| match cleanup {
            Cleanup::Run(_) => false,
            Cleanup::Cancel(subscription) => subscription.is_cancelled(),
        });
    }

    pub fn run(self, world: &mut World) {
        let cleanups = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        for cleanup in cleanups.into_iter().rev() {
            match cleanup {
                Cleanup::Run(action) => catch_and_report(world, "a behavior's clean-up", action),
                Cleanup::Cancel(subscription) => subscription.cancel(),
            }
        }
    }
}

/// Pushes `item`. A full list first drops what `has_ended`, so that it does not collect the
/// subscriptions that came and went.
pub(crate) fn push_and_prune<T>(list: &mut Vec<T>, item: T, has_ended: impl Fn(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(|item| !has_ended(item));
        // With room for one more, the next push would search the list again.
        list.reserve(list.len());
    }
    list.push(item);
}
