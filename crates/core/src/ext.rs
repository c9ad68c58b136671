//! What users call on worlds and apps.

use bevy_app::App;
use bevy_ecs::{
    bundle::NoBundleEffect,
    prelude::*,
    query::{QueryFilter, ReadOnlyQueryData},
    schedule::ScheduleLabel,
};

use crate::{
    buffer::{Phase, PhaseSender, Queue},
    destroy::{DestroyRequests, DestroySystemGroup, Disposers},
    destroy_flag::DestroyEntity,
    initialize::InitializeSystemGroup,
    order::{OrderLast, add_ordered_schedule},
    ownership::{EditableLists, LinkedEntityGroup, WorldRole},
    pause::{IgnorePause, PauseClock, PauseGame},
    phases::Buffer,
    pool::{NeverReused, OptIns},
    prefab::Prefab,
    round::{self, Runner},
    settings::LifecycleSettings,
    setup::{self, Installed},
    slots::Slots,
    stats::LifecycleStats,
    steps::{Activity, DeathStep, RoundKind, RoundStep, UserCode},
    watch::{Subscription, Watch, Watchers},
};

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_ecs::world::World {}
    impl Sealed for bevy_app::App {}
}

/// Drives the lifecycle from a [`World`].
///
/// These methods act at once. An app runs its rounds and its shutdown by itself, so `run_rounds`
/// and `shut_down` are for a bare world, a test, or an exclusive system that cannot wait.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut world = World::new();
/// world.init_lifecycle();
/// world.spawn(Lifecycle::default());
///
/// world.run_rounds();
/// assert_eq!(world.resource::<LifecycleStats>().births, 1);
/// world.shut_down();
/// assert_eq!(world.resource::<LifecycleStats>().deaths, 1);
/// ```
pub trait LifecycleWorldExt: sealed::Sealed {
    /// Sets up the groups and buffers on a bare world. The plugins do this for an app.
    fn init_lifecycle(&mut self) -> &mut Self;

    /// Runs rounds until one has nothing to do, from any schedule or from none.
    ///
    /// Inside a round, or without the set-up, it hands an error to Bevy's error handler.
    fn run_rounds(&mut self);

    /// Sends every participating entity through `DestroySystemGroup`, as `AppExit` does.
    ///
    /// It ends even if destroy systems keep spawning, and the world can be used again afterwards.
    fn shut_down(&mut self);

    /// Plays the buffer of `P` now, and initializes what it spawned.
    fn play_phase<P: Phase>(&mut self);

    /// A handle that records into the buffer of `P` from any thread.
    fn phase_sender<P: Phase>(&mut self) -> PhaseSender;

    /// Spawns an instance of `prefab` now, and returns its root. `overrides` adds to or replaces
    /// the root's components.
    fn instantiate(&mut self, prefab: &Prefab, overrides: impl Bundle) -> Entity;

    /// Spawns an instance for each of `overrides` now, and returns their roots.
    fn instantiate_batch<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        prefab: &Prefab,
        overrides: impl IntoIterator<Item = B>,
    ) -> Vec<Entity>;

    /// Starts reporting the edges of a [`Watch`].
    fn watch<D, F>(&mut self, watch: Watch<D, F>) -> Subscription
    where
        D: ReadOnlyQueryData + 'static,
        F: QueryFilter + 'static;

    /// Makes the destruction of many members of the relationship `T` take linear time.
    ///
    /// Destruction follows every `linked_spawn` relationship without this. `Children` and
    /// `LinkedEntityGroup` are registered already.
    fn register_ownership<T: RelationshipTarget>(&mut self) -> &mut Self;

    /// Lets the pools whose entities have the components of `B` reuse them, though they have add,
    /// remove or despawn hooks or observers, or have gained components.
    ///
    /// Those hooks and observers do not run for the components that stay. The new bundle is written
    /// as `insert` would. The components of `Kept` are left as they are, unless the bundle names
    /// them. All others that the entity has gained are removed, and the required ones are made anew.
    ///
    /// Each removal moves the row, so keep the derived state that its plugin brings up to date by
    /// itself. For sprites, `Kept` must have `RenderEntity`, `SyncToRenderWorld`, `VisibilityClass` and
    /// `Mesh2d`, and the bundle must name `Sprite`.
    fn reuse_despite_hooks<B: Bundle, Kept: Bundle>(&mut self) -> &mut Self;

    /// Keeps every pool from reusing an entity that has a `C`, even after
    /// [`reuse_despite_hooks`](Self::reuse_despite_hooks). It is for a plugin that must see each
    /// despawn, as one that replicates entities does.
    fn never_reuse<C: Component>(&mut self) -> &mut Self;

    /// Registers what releases the resources that a `T` holds.
    ///
    /// It runs for entities that are disposed of, not for those that are only destroyed. That is
    /// after the destroy group, and it is handed the component.
    fn add_disposer<T: Component>(
        &mut self,
        dispose: impl FnMut(T, &mut World) + Send + Sync + 'static,
    ) -> &mut Self;
}

impl LifecycleWorldExt for World {
    fn init_lifecycle(&mut self) -> &mut Self {
        if self.contains_resource::<Installed>() {
            return self;
        }
        self.insert_resource(Installed);
        setup::register_without_warning::<DestroyEntity>(self);
        self.init_resource::<LifecycleSettings>();
        self.init_resource::<LifecycleStats>();
        self.init_resource::<PauseGame>();
        self.init_resource::<PauseClock>();
        self.init_resource::<WorldRole>();
        self.init_resource::<DestroyRequests>();
        Slots::fill_round(self, RoundStep::ReportWatches, |world, _| {
            Activity::worked_if(Watchers::sync(world))
        });
        Slots::fill_death(self, DeathStep::DisqualifyWatches, |world, dying| {
            UserCode::ran_if(Watchers::disqualify_dying(world, dying))
        });
        add_ordered_schedule(self, InitializeSystemGroup);
        add_ordered_schedule(self, DestroySystemGroup);
        Runner::install(self);
        self.register_ownership::<Children>()
            .register_ownership::<LinkedEntityGroup>()
    }

    fn run_rounds(&mut self) {
        Runner::with(self, |runner, world| {
            runner.run_rounds(world, RoundKind::Extra)
        });
    }

    fn shut_down(&mut self) {
        Runner::with(self, round::shut_down);
    }

    fn play_phase<P: Phase>(&mut self) {
        // Inside a round, a later one initializes them.
        if Buffer::install::<P>(self).play(self) && !Runner::is_busy(self) {
            Runner::with(self, |runner, world| _ = runner.initialize_pending(world));
        }
    }

    fn phase_sender<P: Phase>(&mut self) -> PhaseSender {
        Queue::of::<P>(self).phase_sender()
    }

    fn instantiate(&mut self, prefab: &Prefab, overrides: impl Bundle) -> Entity {
        prefab.instantiate(self, overrides)
    }

    fn instantiate_batch<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        prefab: &Prefab,
        overrides: impl IntoIterator<Item = B>,
    ) -> Vec<Entity> {
        prefab.instantiate_batch(self, overrides.into_iter().collect())
    }

    fn watch<D, F>(&mut self, watch: Watch<D, F>) -> Subscription
    where
        D: ReadOnlyQueryData + 'static,
        F: QueryFilter + 'static,
    {
        Watchers::start(self, watch)
    }

    fn register_ownership<T: RelationshipTarget>(&mut self) -> &mut Self {
        EditableLists::register::<T>(self);
        self
    }

    fn reuse_despite_hooks<B: Bundle, Kept: Bundle>(&mut self) -> &mut Self {
        OptIns::add::<B, Kept>(self);
        self
    }

    fn never_reuse<C: Component>(&mut self) -> &mut Self {
        NeverReused::add::<C>(self);
        self
    }

    fn add_disposer<T: Component>(
        &mut self,
        dispose: impl FnMut(T, &mut World) + Send + Sync + 'static,
    ) -> &mut Self {
        self.get_resource_or_init::<Disposers>().add(dispose);
        self
    }
}

/// Sets the lifecycle up from an [`App`].
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Voice(u32);
///
/// #[derive(Resource, Default)]
/// struct FreeVoices(Vec<u32>);
///
/// let mut game = Harness::default();
/// game.init_resource::<FreeVoices>().add_disposer(|voice: Voice, world: &mut World| {
///     world.resource_mut::<FreeVoices>().0.push(voice.0);
/// });
/// game.world_mut().spawn(Voice(1)).dispose();
/// game.world_mut().spawn(Voice(2)).destroy(); // This runs no disposer.
/// assert_eq!(game.step().world().resource::<FreeVoices>().0, [1]);
/// ```
pub trait LifecycleAppExt: sealed::Sealed {
    /// Adds a phase of your own, whose buffer plays in the [`OrderLast`] set of `schedule`.
    fn add_phase<P: Phase>(&mut self, schedule: impl ScheduleLabel) -> &mut Self;

    /// See [`LifecycleWorldExt::register_ownership`].
    fn register_ownership<T: RelationshipTarget>(&mut self) -> &mut Self;

    /// See [`LifecycleWorldExt::reuse_despite_hooks`].
    fn reuse_despite_hooks<B: Bundle, Kept: Bundle>(&mut self) -> &mut Self;

    /// See [`LifecycleWorldExt::never_reuse`].
    fn never_reuse<C: Component>(&mut self) -> &mut Self;

    /// See [`LifecycleWorldExt::add_disposer`].
    fn add_disposer<T: Component>(
        &mut self,
        dispose: impl FnMut(T, &mut World) + Send + Sync + 'static,
    ) -> &mut Self;
}

impl LifecycleAppExt for App {
    fn add_phase<P: Phase>(&mut self, schedule: impl ScheduleLabel) -> &mut Self {
        Queue::install::<P>(self.world_mut());
        self.add_systems(
            schedule,
            World::play_phase::<P>.in_set(OrderLast).in_set(IgnorePause),
        )
    }

    fn register_ownership<T: RelationshipTarget>(&mut self) -> &mut Self {
        self.world_mut().register_ownership::<T>();
        self
    }

    fn reuse_despite_hooks<B: Bundle, Kept: Bundle>(&mut self) -> &mut Self {
        self.world_mut().reuse_despite_hooks::<B, Kept>();
        self
    }

    fn never_reuse<C: Component>(&mut self) -> &mut Self {
        self.world_mut().never_reuse::<C>();
        self
    }

    fn add_disposer<T: Component>(
        &mut self,
        dispose: impl FnMut(T, &mut World) + Send + Sync + 'static,
    ) -> &mut Self {
        self.world_mut().add_disposer(dispose);
        self
    }
}
