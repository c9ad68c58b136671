//! Clean-up that runs when an element ends, however it ends.

use core::{
    fmt,
    sync::atomic::{AtomicBool, Ordering},
};
use std::sync::{Arc, Mutex};

use bevy_ecs::{
    prelude::*,
    query::{QueryFilter, ReadOnlyQueryData},
    system::RunSystemError,
};
use bevy_lifespan_core::{LifecycleWorldExt, Subscription, Watch, internal::report};

use crate::{
    cleanups::{Cleanup, Cleanups},
    config::ConfigValue,
    deferred::DeferredActions,
    lock::lock,
    stage::{self, Stage},
    timers::{Repeat, Timers},
};

/// A callback's argument that holds subscriptions and closures until the element ends.
///
/// In `loaded` and `destroyed` it is the scope of the element's life, which ends after
/// `destroyed`. Elsewhere it is that of the attachment, which ends after `detached`, or when the
/// attach is refused or cancelled. A scope runs newest first, and also after a direct `despawn`.
///
/// Switching an element off does not end its scope, so its timers and subscriptions go on.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Boss;
///
/// #[derive(Resource)]
/// struct BossMusic;
///
/// #[behavior]
/// impl Boss {
///     fn start(&self, scope: CleanupScope, mut commands: Commands) {
///         commands.insert_resource(BossMusic);
///         scope.defer(|world| _ = world.remove_resource::<BossMusic>());
///     }
/// }
///
/// let mut game = Harness::default();
/// let boss = game.add_behavior::<Boss>().world_mut().spawn(Boss).id();
/// assert!(game.step().world().contains_resource::<BossMusic>());
///
/// game.world_mut().despawn(boss);
/// assert!(!game.step().world().contains_resource::<BossMusic>());
/// ```
#[derive(Clone, Copy)]
pub struct CleanupScope<'a> {
    pub(crate) cleanups: &'a Cleanups,
    pub(crate) deferred: &'a DeferredActions,
}

impl CleanupScope<'_> {
    /// Runs `cleanup` when the scope ends.
    pub fn defer(&self, cleanup: impl FnOnce(&mut World) + Send + 'static) {
        self.cleanups.push(Cleanup::Run(Box::new(cleanup)));
    }

    /// Cancels `subscription` when the scope ends.
    pub fn hold(&self, subscription: Subscription) {
        self.cleanups.push(Cleanup::Cancel(subscription));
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
        self.deferred.push(move |world| {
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
        self.deferred
            .push(move |world| stage::subscribe(world, stage, priority, system, handle));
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
        self.deferred
            .push(move |world| drop(lock(&uninitialized).initialize(world)));
        let subscription = self.subscription();
        let (handle, deferred) = (subscription.clone(), self.deferred.clone());
        config.listen(subscription.clone(), move |value| {
            let (value, system, handle) = (value.clone(), system.clone(), handle.clone());
            deferred.push(move |world| {
                if !handle.is_cancelled()
                    && let Err(RunSystemError::Failed(error)) = lock(&system).run(value, world)
                {
                    report(world, "a config value's subscriber", error);
                }
            });
        });
        subscription
    }

    /// Runs `system` once, after `seconds` of game time, unless the scope has ended or the
    /// subscription is cancelled by then.
    ///
    /// The time stands still in a pause. Timers run in `BeginSimulationSystemGroup`, earliest
    /// first. A delay that is zero, negative or NaN runs the next time that they do, and an
    /// infinite one never.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// #[derive(Component)]
    /// struct Grenade;
    ///
    /// #[behavior]
    /// impl Grenade {
    ///     fn start(&self, entity: Entity, scope: CleanupScope) {
    ///         scope.every(0.25, || println!("tick"));
    ///         scope.after(1.0, move |mut commands: Commands| {
    ///             commands.entity(entity).destroy();
    ///         });
    ///     }
    /// }
    ///
    /// let mut game = Harness::default();
    /// let grenade = game.add_behavior::<Grenade>().world_mut().spawn(Grenade).id();
    /// game.step_until(100, |world| world.get_entity(grenade).is_err());
    /// ```
    pub fn after<M>(&self, seconds: f32, system: impl IntoSystem<(), (), M>) -> Subscription {
        self.start_timer(seconds, Repeat::Never, system)
    }

    /// Runs `system` each time that `seconds` of game time have passed, until the scope ends or
    /// the subscription is cancelled. See [`Self::after`].
    ///
    /// A frame that spans several intervals runs it once for each, up to 100 times. An interval
    /// that is zero, negative or NaN runs once a frame.
    pub fn every<M>(&self, seconds: f32, system: impl IntoSystem<(), (), M>) -> Subscription {
        self.start_timer(seconds, Repeat::EachInterval, system)
    }

    fn start_timer<M>(
        &self,
        seconds: f32,
        repeat: Repeat,
        system: impl IntoSystem<(), (), M>,
    ) -> Subscription {
        let system = Box::new(IntoSystem::into_system(system));
        let subscription = self.subscription();
        let handle = subscription.clone();
        (self.deferred).push(move |world| Timers::start(world, seconds, repeat, system, handle));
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
