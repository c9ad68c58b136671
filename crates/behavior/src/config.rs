//! Values that tell their subscribers when they change.

use core::{fmt, ops::Deref};
use std::sync::Mutex;

use bevy_lifespan_core::Subscription;

use crate::{cleanups::push_and_prune, lock::lock};

type Listener<V> = (Subscription, Box<dyn FnMut(&V) + Send>);

/// A setting of a service that notifies on change. It derefs to its value.
///
/// [`Self::subscribe`] tells a closure at once. `CleanupScope::on_change` runs a system in the
/// next round.
///
/// Change it with [`Self::set`]. Assigning a new `ConfigValue` to the field drops the subscribers.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut volume = ConfigValue::new(10);
/// let (sender, heard) = std::sync::mpsc::channel();
/// volume.subscribe(move |&volume| sender.send(volume).unwrap());
///
/// volume.set(10); // No change.
/// volume.set(5);
/// assert!(heard.try_iter().eq([5]));
/// ```
#[derive(Default)]
pub struct ConfigValue<V> {
    value: V,
    listeners: Mutex<Vec<Listener<V>>>,
}

impl<V> ConfigValue<V> {
    /// A value with no subscribers.
    pub fn new(value: V) -> Self {
        Self {
            value,
            listeners: Mutex::default(),
        }
    }

    /// Sets the value. If it differs, tells the subscribers, oldest first, and returns `true`.
    pub fn set(&mut self, value: V) -> bool
    where
        V: PartialEq,
    {
        if self.value == value {
            return false;
        }
        self.value = value;
        lock(&self.listeners).retain_mut(|(subscription, listener)| {
            if !subscription.is_cancelled() {
                listener(&self.value);
            }
            !subscription.is_cancelled()
        });
        true
    }

    /// Calls `listener` from inside each [`Self::set`] that changes the value.
    pub fn subscribe(&self, listener: impl FnMut(&V) + Send + 'static) -> Subscription {
        let subscription = Subscription::default();
        self.listen(subscription.clone(), listener);
        subscription
    }

    pub(crate) fn listen(&self, handle: Subscription, listener: impl FnMut(&V) + Send + 'static) {
        let listener: Listener<V> = (handle, Box::new(listener));
        push_and_prune(&mut lock(&self.listeners), listener, |(other, _)| {
            other.is_cancelled()
        });
    }
}

impl<V> Deref for ConfigValue<V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.value
    }
}

impl<V> From<V> for ConfigValue<V> {
    fn from(value: V) -> Self {
        Self::new(value)
    }
}

/// The clone has no subscribers.
impl<V: Clone> Clone for ConfigValue<V> {
    fn clone(&self) -> Self {
        Self::new(self.value.clone())
    }
}

impl<V: fmt::Debug> fmt::Debug for ConfigValue<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ConfigValue").field(&self.value).finish()
    }
}
