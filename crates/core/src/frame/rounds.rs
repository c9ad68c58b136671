use core::panic::AssertUnwindSafe;

use bevy_ecs::prelude::*;

use super::{LifecycleSettings, ShuttingDown};
use crate::{
    contain::report,
    destroy::{Destroyer, RoundBudget},
    hooks::{Happening, Hooks},
    initialize::Initializer,
    membership::Watchers,
    order::ScheduleSweep,
    phases::{Buffer, InstantiatePhase},
    stats::LifecycleStats,
};

/// Runs rounds. It is taken out of the world while it works.
pub(super) struct Runner {
    pub buffer: Buffer,
    pub initializer: Initializer,
    pub destroyer: Destroyer,
    sweep: ScheduleSweep,
    /// A loop that lasts for many frames is one fault, and gets one warning.
    is_over_limit: bool,
}

#[derive(Resource)]
struct IdleRunner(Option<Box<Runner>>);

#[derive(Debug, thiserror::Error)]
enum RunnerError {
    #[error(
        "the lifecycle is not set up in this world. Add `LifecyclePlugins` to the app, or call \
         `init_lifecycle` on a bare world"
    )]
    NotSetUp,
    #[error(
        "rounds and shutdown cannot start from inside a round. A later round of this frame serves \
         what is spawned and marked here; to shut down from here, write `AppExit`"
    )]
    Nested,
}

impl Runner {
    pub fn install(world: &mut World) {
        let runner = Self {
            buffer: Buffer::serve::<InstantiatePhase>(world),
            initializer: Initializer::new(world),
            destroyer: Destroyer::new(world),
            sweep: ScheduleSweep::default(),
            is_over_limit: false,
        };
        world.insert_resource(IdleRunner(Some(Box::new(runner))));
    }

    pub fn is_busy(world: &World) -> bool {
        world
            .get_resource::<IdleRunner>()
            .is_some_and(|idle| idle.0.is_none())
    }

    pub fn with(world: &mut World, work: impl FnOnce(&mut Self, &mut World)) {
        let runner = (world
            .get_resource_mut::<IdleRunner>()
            .ok_or(RunnerError::NotSetUp))
        .and_then(|mut idle| idle.0.take().ok_or(RunnerError::Nested));
        let mut runner = match runner {
            Ok(runner) => runner,
            Err(error) => return report(world, "a lifecycle round", error.into()),
        };
        world.flush();
        match std::panic::catch_unwind(AssertUnwindSafe(|| work(&mut runner, world))) {
            Ok(()) => {
                if let Some(mut idle) = world.get_resource_mut::<IdleRunner>() {
                    idle.0 = Some(runner);
                }
            }
            Err(payload) => {
                // Its lists are half used. A new one finds all that is still flagged.
                Self::install(world);
                world.remove_resource::<ShuttingDown>();
                std::panic::resume_unwind(payload);
            }
        }
    }

    pub fn budget(world: &World) -> RoundBudget {
        let settings = world
            .get_resource::<LifecycleSettings>()
            .cloned()
            .unwrap_or_default();
        RoundBudget(settings.max_rounds.max(1))
    }

    pub fn adopt_new_schedules(&self, world: &mut World) {
        if let Some(mut schedules) = world.get_resource_mut::<Schedules>() {
            self.sweep.run(&mut schedules);
        }
    }

    pub fn run_rounds(&mut self, world: &mut World) {
        self.adopt_new_schedules(world);
        self.initializer.audit();
        self.destroyer.audit();
        self.spend(world, Self::budget(world));
    }

    /// Rounds, until one has nothing to do or the budget is used up.
    fn spend(&mut self, world: &mut World, mut budget: RoundBudget) {
        while budget.take() {
            if !self.round(world, &mut budget) && budget.0 > 0 {
                self.is_over_limit = false;
                return;
            }
        }
        let has_work = !self.buffer.queue.is_empty()
            || self.initializer.has_work(world)
            || self.destroyer.has_work(world);
        if has_work {
            self.hit_limit(world);
        } else {
            self.is_over_limit = false;
        }
    }

    /// Returns whether there was anything to do.
    pub fn round(&mut self, world: &mut World, budget: &mut RoundBudget) -> bool {
        let worked = self.buffer.play(world)
            | self.initializer.step(world)
            | after_initialize(world)
            | Hooks::run(world, |hooks| &hooks.before_destroy)
            | self.destroyer.step(world, &mut self.initializer, budget)
            | Hooks::run(world, |hooks| &hooks.after_destroy);
        if worked {
            world.get_resource_or_init::<LifecycleStats>().rounds += 1;
        }
        worked
    }

    /// Initialize steps alone, until what they spawn has been served too. Returns the rounds that
    /// are left, unless something has been put off.
    pub fn initialize_pending(&mut self, world: &mut World) -> Option<RoundBudget> {
        // Once the rounds have run out, all that is flagged waits for the next frame's.
        if self.is_over_limit {
            return None;
        }
        let mut budget = Self::budget(world);
        while budget.0 > 0 && (self.initializer.step(world) | after_initialize(world)) {
            budget.take();
        }
        if budget.0 == 0 && self.initializer.has_work(world) {
            self.hit_limit(world);
            return None;
        }
        Some(budget)
    }

    /// Initializes what has just loaded. Rounds follow only if a pass ran and left a spawn or a mark.
    pub fn open_simulation(&mut self, world: &mut World) {
        let births = |world: &World| world.get_resource::<LifecycleStats>().map(|s| s.births);
        let births_before = births(world);
        if let Some(budget) = self.initialize_pending(world)
            && births(world) != births_before
            && (!self.buffer.queue.is_empty() || self.destroyer.has_work(world))
        {
            self.spend(world, budget);
        }
    }

    fn hit_limit(&mut self, world: &mut World) {
        world
            .get_resource_or_init::<LifecycleStats>()
            .round_limit_hits += 1;
        Hooks::tell(world, Happening::RoundLimitHit);
        if !core::mem::replace(&mut self.is_over_limit, true) {
            log::warn!(
                "entities were still being spawned or marked after {} rounds, so the rest wait \
                 for the next frame. Look for an initialize or destroy system that spawns what \
                 it reacts to, or raise `LifecycleSettings::max_rounds`",
                Self::budget(world).0,
            );
        }
    }
}

fn after_initialize(world: &mut World) -> bool {
    Hooks::run(world, |hooks| &hooks.after_initialize) | Watchers::sync(world)
}
