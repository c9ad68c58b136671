//! Clean-up that runs when an element ends, however it ends.

use core::{
    fmt,
    sync::atomic::{AtomicBool, Ordering},
};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy_ecs::{
    prelude::*,
    query::{QueryFilter, ReadOnlyQueryData},
    system::RunSystemError,
};
use bevy_lifespan_core::{
    LifecycleWorldExt, Subscription, Watch,
    internal::{catch_and_report, report},
};

use crate::{
    config::ConfigValue,
    mailbox::{Letter, Mailbox},
    stage::{self, Stage},
};

/// Locks past a poisoning, since a panic in users' code leaves our lists whole.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a scope holds, oldest first.
#[derive(Default)]
pub(crate) struct Cleanups(Mutex<Vec<Letter>>);

impl Cleanups {
    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub fn run(self, world: &mut World) {
        let cleanups = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        for cleanup in cleanups.into_iter().rev() {
            catch_and_report(world, "a behavior's clean-up", cleanup);
        }
    }
}

/// A callback's argument that holds subscriptions and closures until the element ends.
///
/// In `loaded` and `destroyed` it is the scope of the element's life, which ends after
/// `destroyed`. Elsewhere it is that of the attachment, which ends after `detached`, or when the
/// attach is refused or cancelled. A scope runs newest first, and also after a direct `despawn`.
#[derive(Clone, Copy)]
pub struct CleanupScope<'a> {
    pub(crate) cleanups: &'a Cleanups,
    pub(crate) mailbox: &'a Mailbox,
}

impl CleanupScope<'_> {
    /// Runs `cleanup` when the scope ends.
    pub fn defer(&self, cleanup: impl FnOnce(&mut World) + Send + 'static) {
        lock(&self.cleanups.0).push(Box::new(cleanup));
    }

    /// Cancels `subscription` when the scope ends.
    pub fn hold(&self, subscription: Subscription) {
        self.defer(move |_| subscription.cancel());
    }

    /// Reports the edges of `watch` until the scope ends.
    pub fn watch<D, F>(&self, watch: Watch<D, F>)
    where
        D: ReadOnlyQueryData + 'static,
        F: QueryFilter + 'static,
    {
        let handle = self.subscription();
        let started = Arc::new(Mutex::new(None::<Subscription>));
        let to_cancel = started.clone();
        self.defer(move |_| lock(&to_cancel).iter().for_each(Subscription::cancel));
        self.mailbox.post(move |world| {
            if !handle.is_cancelled() {
                *lock(&started) = Some(world.watch(watch));
            }
        });
    }

    /// Runs `system` in `stage` until the scope ends, or the subscription is cancelled. See
    /// `BehaviorWorldExt::on_stage`.
    pub fn on_stage<M>(
        &self,
        stage: Stage,
        priority: i32,
        system: impl IntoSystem<(), (), M>,
    ) -> Subscription {
        let system = Box::new(IntoSystem::into_system(system));
        let subscription = self.subscription();
        let handle = subscription.clone();
        self.mailbox
            .post(move |world| stage::subscribe(world, stage, priority, system, handle));
        subscription
    }

    /// Runs `system` with each new value of `config`, in the round after it is set, until the
    /// scope ends or the subscription is cancelled.
    pub fn on_change<V: Clone + Send + 'static, M>(
        &self,
        config: &ConfigValue<V>,
        system: impl IntoSystem<In<V>, (), M>,
    ) -> Subscription {
        let system = Arc::new(Mutex::new(IntoSystem::into_system(system)));
        let uninitialized = system.clone();
        self.mailbox
            .post(move |world| drop(lock(&uninitialized).initialize(world)));
        let subscription = self.subscription();
        let (handle, mailbox) = (subscription.clone(), self.mailbox.clone());
        config.listen(subscription.clone(), move |value| {
            let (value, system, handle) = (value.clone(), system.clone(), handle.clone());
            mailbox.post(move |world| {
                if !handle.is_cancelled()
                    && let Err(RunSystemError::Failed(error)) = lock(&system).run(value, world)
                {
                    report(world, "a config value's subscriber", error);
                }
            });
        });
        subscription
    }

    /// A future that is ready once the scope has ended, or its world is gone.
    pub fn ended(&self) -> impl Future<Output = ()> + Send + 'static + use<> {
        let end = Arc::new(End::default());
        let signal = SignalOnDrop(end.clone());
        self.defer(move |_| drop(signal));
        async move {
            let listener = end.event.listen();
            if !end.has_come.load(Ordering::SeqCst) {
                listener.await;
            }
        }
    }

    fn subscription(&self) -> Subscription {
        let subscription = Subscription::default();
        self.hold(subscription.clone());
        subscription
    }
}

impl fmt::Debug for CleanupScope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CleanupScope").finish_non_exhaustive()
    }
}

#[derive(Default)]
struct End {
    has_come: AtomicBool,
    event: event_listener::Event,
}

struct SignalOnDrop(Arc<End>);

impl Drop for SignalOnDrop {
    fn drop(&mut self) {
        self.0.has_come.store(true, Ordering::SeqCst);
        self.0.event.notify(usize::MAX);
    }
}
