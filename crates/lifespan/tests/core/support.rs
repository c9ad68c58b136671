//! A game that records its passes, and the components that the tests share.

use core::{
    cell::RefCell,
    ops::{Deref, DerefMut},
    panic::AssertUnwindSafe,
};
use std::sync::{Arc, Mutex};

pub use bevy_app::prelude::*;
use bevy_ecs::system::RunSystemOnce;
pub use bevy_ecs::{entity_disabling::Disabled, prelude::*};
pub use bevy_lifespan::{Harness, prelude::*};

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Value(pub u32);

#[derive(Component, Clone, Copy)]
pub struct Tag;

#[derive(Component, Countdown, Clone, Copy, Debug, PartialEq)]
pub struct Fuse(pub f32);

#[derive(Component, Enableable, Clone, Copy)]
pub struct Stunned(pub bool);

/// Registered as a disabling component, it leaves queries no slices to walk.
#[derive(Component, Clone)]
#[component(storage = "SparseSet")]
pub struct SparselyHidden;

/// A list that systems share without conflicting.
pub struct List<T>(Arc<Mutex<Vec<T>>>);

impl<T> List<T> {
    /// Two handles to one list: one for the test, and one to move into a system.
    pub fn pair() -> (Self, Self) {
        let list = Self::default();
        (list.clone(), list)
    }

    pub fn push(&self, item: T) {
        self.0.lock().unwrap().push(item);
    }

    pub fn extend(&self, items: impl IntoIterator<Item = T>) {
        self.0.lock().unwrap().extend(items);
    }

    pub fn take(&self) -> Vec<T> {
        core::mem::take(&mut self.0.lock().unwrap())
    }
}

impl List<&'static str> {
    /// A system that notes `word`, and has no access.
    pub fn say(&self, word: &'static str) -> impl Fn() + Send + Sync + use<> {
        let list = self.clone();
        move || list.push(word)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A [`Harness`] that records what both groups see.
pub struct Game {
    harness: Harness,
    pub birth_passes: List<Vec<Entity>>,
    pub death_passes: List<Vec<(Entity, Death)>>,
    hides_sparsely: bool,
}

/// Runs `test` where queries have slices, and again where they must go row by row.
pub fn on_both_paths(test: impl Fn(&mut Game)) {
    for hides_sparsely in [false, true] {
        println!("with a sparse disabling component: {hides_sparsely}");
        test(&mut Game::new(hides_sparsely));
    }
}

impl Game {
    pub fn new(hides_sparsely: bool) -> Self {
        let (birth_passes, births) = List::pair();
        let (death_passes, deaths) = List::pair();
        let mut harness = Harness::new((
            move |app: &mut App| {
                if hides_sparsely {
                    app.register_disabling_component::<SparselyHidden>();
                }
            },
            LifecyclePlugins,
            DestroyTimer::<Fuse>::default(),
        ));
        let note_births = move |new: Initializing<Entity>| births.push(new.iter().collect());
        let note_deaths =
            move |dying: Destroying<Entity>| deaths.push(dying.with_deaths().collect());
        harness
            .add_systems(InitializeSystemGroup, note_births.in_set(OrderFirst))
            .add_systems(DestroySystemGroup, note_deaths.in_set(OrderFirst));
        Self {
            harness,
            birth_passes,
            death_passes,
            hides_sparsely,
        }
    }

    pub fn step(&mut self) -> &mut Self {
        self.harness.step();
        self
    }

    /// Spawns an entity that takes part in the lifecycle.
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.spawn_plain((Lifecycle::default(), bundle))
    }

    pub fn spawn_plain(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    pub fn mark(&mut self, entity: Entity) -> &mut Self {
        self.entity(entity).destroy();
        self
    }

    pub fn cancel(&mut self, entity: Entity) -> &mut Self {
        self.get_mut::<DestroyEntity>(entity).disable();
        self
    }

    pub fn hide(&mut self, entity: Entity) -> &mut Self {
        if self.hides_sparsely {
            self.entity(entity).insert(SparselyHidden);
        } else {
            self.entity(entity).insert(Disabled);
        }
        self
    }

    pub fn show(&mut self, entity: Entity) -> &mut Self {
        self.entity(entity).remove::<(SparselyHidden, Disabled)>();
        self
    }

    pub fn pause(&mut self) -> Mut<'_, PauseGame> {
        self.world_mut().resource_mut()
    }

    pub fn settings(&mut self) -> Mut<'_, LifecycleSettings> {
        self.world_mut().resource_mut()
    }

    pub fn stats(&self) -> &LifecycleStats {
        self.world().resource()
    }

    pub fn run<T: 'static, M>(&mut self, system: impl IntoSystem<(), T, M>) -> T {
        self.world_mut().run_system_once(system).unwrap()
    }

    pub fn exists(&self, entity: Entity) -> bool {
        self.world().get_entity(entity).is_ok()
    }

    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.world().get(entity)
    }

    pub fn get_mut<T>(&mut self, entity: Entity) -> Mut<'_, T>
    where
        T: Component<Mutability = bevy_ecs::component::Mutable>,
    {
        self.world_mut().get_mut(entity).unwrap()
    }

    /// Every shown [`Value`], in table order.
    pub fn values(&mut self) -> Vec<u32> {
        self.run(|all: Query<&Value>| all.iter().map(|value| value.0).collect::<Vec<_>>())
    }

    /// What was initialized since the last call.
    pub fn born(&self) -> Vec<Entity> {
        self.birth_passes.take().concat()
    }

    /// What went through the destroy group since the last call.
    pub fn died(&self) -> Vec<Entity> {
        let deaths = self.death_passes.take().concat();
        deaths.into_iter().map(|(entity, _)| entity).collect()
    }

    /// Like [`Self::died`], with each reason and origin.
    pub fn deaths(&self) -> Vec<(Entity, DestroyReason, Entity)> {
        let deaths = self.death_passes.take().concat().into_iter();
        deaths.map(|(e, d)| (e, d.reason, d.origin)).collect()
    }
}

impl Deref for Game {
    type Target = Harness;

    fn deref(&self) -> &Harness {
        &self.harness
    }
}

impl DerefMut for Game {
    fn deref_mut(&mut self) -> &mut Harness {
        &mut self.harness
    }
}

/// Asserts that two lists hold the same items equally often.
#[track_caller]
pub fn assert_same<T: Ord + core::fmt::Debug>(found: Vec<T>, wanted: impl IntoIterator<Item = T>) {
    let mut lists = [found, wanted.into_iter().collect()];
    lists.iter_mut().for_each(|list| list.sort());
    assert_eq!(lists[0], lists[1]);
}

/// Gives a world an error handler that goes on, and returns the [`List`] of what it is handed.
/// A macro, because a handler is a plain function and so needs a static of its own.
macro_rules! collect_errors {
    ($world:expr) => {{
        static ERRORS: std::sync::LazyLock<List<String>> = std::sync::LazyLock::new(List::default);
        $world.insert_resource(bevy_ecs::error::FallbackErrorHandler(|error, _| {
            ERRORS.push(error.to_string());
        }));
        &*ERRORS
    }};
}
pub(crate) use collect_errors;

#[track_caller]
pub fn assert_says(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "no {part:?} in {message:?}");
    }
}

#[track_caller]
pub fn panic_message(run: impl FnOnce()) -> String {
    let payload = std::panic::catch_unwind(AssertUnwindSafe(run)).expect_err("it must panic");
    let text = payload.downcast_ref::<&str>().map(|&text| text.to_owned());
    text.unwrap_or_else(|| *payload.downcast().unwrap())
}

thread_local! {
    static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// The warnings that `run` logs on this thread.
pub fn warnings(run: impl FnOnce()) -> Vec<String> {
    struct Logger;
    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            WARNINGS.with_borrow_mut(|all| all.push(record.args().to_string()));
        }
        fn flush(&self) {}
    }
    let _ = log::set_logger(&Logger);
    log::set_max_level(log::LevelFilter::Warn);
    WARNINGS.take();
    run();
    WARNINGS.take()
}
