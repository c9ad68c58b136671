use bevy_ecs::{prelude::*, schedule::ScheduleLabel};

use crate::{
    budget::RoundBudget,
    destroy::{DestroySystemGroup, Destroyer, release_expired},
    driver::{Driver, DriverError, idle_driver, install_driver, with_driver},
    errors::report,
    events::RoundEvent,
    initialize::{InitializeSystemGroup, Initializer},
    order::ScheduleSweep,
    pass::EarlySetUp,
    phases::{Buffer, InstantiatePhase},
    slots::Slots,
    stats::LifecycleStats,
    steps::{Activity, RoundKind, RoundStep},
};

/// Present while the world shuts down.
#[derive(Resource)]
pub struct ShuttingDown;

/// Runs rounds.
pub(crate) struct Runner {
    pub(super) buffer: Buffer,
    pub(super) initializer: Initializer,
    pub(super) destroyer: Destroyer,
    sweep: ScheduleSweep,
    /// How many schedules the last frame's own rounds found.
    schedules: usize,
    groups: [EarlySetUp; 2],
    /// A loop that lasts for many frames is one fault, and gets one warning.
    is_over_limit: bool,
}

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

impl Driver for Runner {
    const NAME: &'static str = "a lifecycle round";

    /// Its lists are half used. New ones find all that is still flagged.
    fn recover(&mut self, world: &mut World) {
        self.initializer = Initializer::new(world);
        self.destroyer.recover(world);
        world.remove_resource::<ShuttingDown>();
    }
}

impl Runner {
    pub fn install(world: &mut World) {
        let runner = Self {
            buffer: Buffer::install::<InstantiatePhase>(world),
            initializer: Initializer::new(world),
            destroyer: Destroyer::new(world),
            sweep: ScheduleSweep::default(),
            schedules: 0,
            groups: [InitializeSystemGroup.intern(), DestroySystemGroup.intern()]
                .map(EarlySetUp::new),
            is_over_limit: false,
        };
        install_driver(world, runner);
    }

    pub fn is_busy(world: &World) -> bool {
        matches!(idle_driver::<Self>(world), Err(DriverError::Busy))
    }

    /// Runs `work`, or tells Bevy's error handler why it cannot.
    pub fn with(world: &mut World, work: impl FnOnce(&mut Self, &mut World)) {
        let outcome = with_driver(world, |runner, world| {
            world.flush();
            work(runner, world);
        });
        let error = match outcome {
            Ok(()) | Err(DriverError::Panicked) => return,
            Err(DriverError::Missing) => RunnerError::NotSetUp,
            Err(DriverError::Busy) => RunnerError::Nested,
        };
        report(world, Self::NAME, error.into());
    }

    pub fn adopt_new_schedules(&self, world: &mut World) {
        if let Some(mut schedules) = world.get_resource_mut::<Schedules>() {
            self.sweep.run(&mut schedules);
        }
    }

    /// The frame has begun with a look at every schedule, so its own rounds need only count them.
    fn has_new_schedules(&mut self, world: &World) -> bool {
        let schedules = world.get_resource::<Schedules>();
        let count = schedules.map_or(0, |all| all.iter().size_hint().0);
        core::mem::replace(&mut self.schedules, count) != count
    }

    pub fn run_rounds(&mut self, world: &mut World, kind: RoundKind) {
        if kind != RoundKind::BeforeScene || self.has_new_schedules(world) {
            self.adopt_new_schedules(world);
        }
        self.initializer.audit();
        self.destroyer.audit();
        self.run_until_idle(world, kind, RoundBudget::full(world));
    }

    /// Rounds, until one has nothing to do or the budget is used up.
    fn run_until_idle(&mut self, world: &mut World, kind: RoundKind, mut budget: RoundBudget) {
        while budget.take() {
            if self.round(world, kind, &mut budget) == Activity::Idle && budget.0 > 0 {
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

    pub(super) fn round(
        &mut self,
        world: &mut World,
        kind: RoundKind,
        budget: &mut RoundBudget,
    ) -> Activity {
        self.groups.iter_mut().for_each(|group| group.run(world));
        let mut activity = Activity::Idle;
        for step in RoundStep::ALL.into_iter().filter(|step| step.runs_in(kind)) {
            activity = activity.max(match step {
                RoundStep::Instantiate => Activity::worked_if(self.buffer.play(world)),
                RoundStep::Initialize => self.initializer.step(world),
                RoundStep::ExpireRemains => {
                    release_expired(world);
                    Activity::Idle
                }
                RoundStep::Destroy => {
                    (self.destroyer).step(world, Some(&mut self.initializer), budget)
                }
                slot => Slots::run_round(world, slot, kind),
            });
        }
        if activity == Activity::Worked && kind != RoundKind::InitializeOnly {
            world.get_resource_or_init::<LifecycleStats>().rounds += 1;
        }
        activity
    }

    /// Births alone, until what they spawn is initialized too. Returns the rounds that are left,
    /// unless something has been put off.
    pub fn initialize_pending(&mut self, world: &mut World) -> Option<RoundBudget> {
        // Once the rounds have run out, all that is flagged waits for the next frame's.
        if self.is_over_limit {
            return None;
        }
        let mut budget = RoundBudget::full(world);
        while budget.0 > 0
            && self.round(world, RoundKind::InitializeOnly, &mut budget) == Activity::Worked
        {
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
        let passes_before = self.initializer.passes();
        if let Some(budget) = self.initialize_pending(world)
            && self.initializer.passes() != passes_before
            && (!self.buffer.queue.is_empty() || self.destroyer.has_work(world))
        {
            self.run_until_idle(world, RoundKind::Extra, budget);
        }
    }

    fn hit_limit(&mut self, world: &mut World) {
        world
            .get_resource_or_init::<LifecycleStats>()
            .round_limit_hits += 1;
        Slots::emit(world, RoundEvent::RoundLimitHit);
        if !core::mem::replace(&mut self.is_over_limit, true) {
            log::warn!(
                "entities were still being spawned or marked after {} rounds, so the rest wait \
                 for the next frame. Look for an initialize or destroy system that spawns what \
                 it reacts to, or raise `LifecycleSettings::max_rounds`",
                RoundBudget::full(world).0,
            );
        }
    }
}
