//! Behaviors that write down each callback that they get.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use bevy_app::App;
use bevy_ecs::{error::FallbackErrorHandler, prelude::*};
use bevy_lifespan::{BehaviorStatus, Harness, prelude::*};

pub const UP: [&str; 4] = ["loaded", "attached", "enabled", "start"];
pub const DOWN: [&str; 4] = ["stop", "disabled", "detached", "destroyed"];
pub const NOTHING: [&str; 0] = [];

pub struct Call {
    pub entity: Entity,
    pub behavior: &'static str,
    pub step: &'static str,
}

#[derive(Resource, Default)]
pub struct Log(pub Vec<Call>);

impl Log {
    pub fn note(&mut self, entity: Entity, behavior: &'static str, step: &'static str) {
        self.0.push(Call {
            entity,
            behavior,
            step,
        });
    }
}

/// Declares a behavior that logs the eight steps, and the stages that are listed. `attached` takes
/// the arguments that are given, so they are its bindings.
macro_rules! probe {
    ($name:ident $(($($options:tt)*))? $(, binds [$($binding:ty),+])? $(; $($stage:ident),*)?) => {
        $crate::probe::probe!(
            @impl $name [$($($options)*)?] [$($($binding),+)?]
            loaded enabled start stop disabled detached destroyed $($($stage)*)?
        );
    };
    (@impl $name:ident [$($options:tt)*] [$($binding:ty),*] $($step:ident)*) => {
        #[derive(Component, Clone, Default)]
        struct $name;

        #[behavior($($options)*)]
        impl $name {
            fn attached(&self, entity: Entity, mut log: ResMut<Log>, $(_: $binding),*) {
                log.note(entity, stringify!($name), "attached");
            }

            $(fn $step(&self, entity: Entity, mut log: ResMut<Log>) {
                log.note(entity, stringify!($name), stringify!($step));
            })*
        }
    };
}
pub(crate) use probe;

pub fn game(set_up: impl FnOnce(&mut App) -> &mut App) -> Harness {
    let mut game = Harness::default();
    set_up(game.init_resource::<Log>());
    game
}

pub trait Probing {
    fn spawn(&mut self, bundle: impl Bundle) -> Entity;
    fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_>;
    fn switch<T: Enableable>(&mut self, entity: Entity, enabled: bool);
    fn status<T: Behavior>(&self, entity: Entity) -> &BehaviorStatus;
    fn hold<T: Behavior>(&self, entity: Entity) -> Option<HoldReason>;
    /// Empties the log.
    fn calls(&mut self) -> Vec<Call>;
    /// Empties the log, and gives its steps.
    fn steps(&mut self) -> Vec<&'static str>;
    /// Empties the log, and gives it as `Type.step Type.step`.
    fn story(&mut self) -> String;
    /// Runs frames until background work has had an effect.
    fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool);
    /// Collects errors for [`errors_with`] instead of panicking.
    fn collect_errors(&mut self);
}

impl Probing for Harness {
    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    fn switch<T: Enableable>(&mut self, entity: Entity, enabled: bool) {
        let mut flag = self.world_mut().get_mut::<T>(entity).unwrap();
        flag.set_enabled(enabled);
    }

    fn status<T: Behavior>(&self, entity: Entity) -> &BehaviorStatus {
        let all = self.world().get::<Behaviors>(entity).unwrap();
        all.get::<T>().unwrap()
    }

    fn hold<T: Behavior>(&self, entity: Entity) -> Option<HoldReason> {
        self.status::<T>(entity).hold().cloned()
    }

    fn calls(&mut self) -> Vec<Call> {
        std::mem::take(&mut self.world_mut().resource_mut::<Log>().0)
    }

    fn steps(&mut self) -> Vec<&'static str> {
        self.calls().iter().map(|call| call.step).collect()
    }

    fn story(&mut self) -> String {
        let words = self.calls().into_iter();
        let words = words.map(|call| format!("{}.{}", call.behavior, call.step));
        words.collect::<Vec<_>>().join(" ")
    }

    fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self.step()) {
            assert!(start.elapsed() < Duration::from_secs(60), "it never ended");
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn collect_errors(&mut self) {
        self.insert_resource(FallbackErrorHandler(|error, _| {
            ERRORS.lock().unwrap().push(error.to_string());
        }));
    }
}

/// The errors of every test, since a handler is a plain function.
static ERRORS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn errors_with(text: &str) -> usize {
    let errors = ERRORS.lock().unwrap();
    let first_lines = errors.iter().filter_map(|error| error.lines().next());
    first_lines.filter(|line| line.contains(text)).count()
}

/// The story in which each of `steps` runs for all of `behaviors` before the next.
pub fn batch(behaviors: &[&str], steps: &[&str]) -> String {
    let words =
        (steps.iter()).flat_map(|step| behaviors.iter().map(move |b| format!("{b}.{step}")));
    words.collect::<Vec<_>>().join(" ")
}
