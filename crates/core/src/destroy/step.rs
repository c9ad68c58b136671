//! Takes a round's deaths through each [`DeathStep`].

use bevy_ecs::prelude::*;

use super::{
    cleanup::Cleanup,
    dispose::Disposers,
    forced::ForcedList,
    plan::{DestroyPlan, OpenGroups},
    remains::Lingering,
    removal,
    request::DestroyRequests,
};
use crate::{
    budget::RoundBudget,
    death::CleanupStatus,
    destroy_flag::DestroyEntity,
    events::RoundEvent,
    initialize::Initializer,
    life::{Pooled, next_serial},
    linger::Remains,
    old_links::LastReuse,
    ownership::is_ghost,
    pause::{PauseGame, PauseHolder},
    phases::Buffer,
    pool::{PooledSpawns, reuse_dead, spawn_waiting},
    presence::Copies,
    slots::Slots,
    stats::LifecycleStats,
    steps::{Activity, DeathStep, UserCode},
    storage::{EntityRow, FlagScan, recycle},
};

pub(crate) struct Destroyer {
    scan: FlagScan<DestroyEntity>,
    marked: Vec<EntityRow>,
    /// The forced deaths that have been taken from the world, and have not happened yet.
    forced: ForcedList,
    plan: DestroyPlan,
    cleanup: Cleanup,
}

impl Destroyer {
    pub fn new(world: &mut World) -> Self {
        Self {
            cleanup: Cleanup::new(world),
            scan: FlagScan::new(world),
            marked: Vec::new(),
            forced: ForcedList::default(),
            plan: DestroyPlan::default(),
        }
    }

    /// A new one, which finds all that is still marked and still owes the forced deaths.
    pub fn recover(&mut self, world: &mut World) {
        Copies::observe(world);
        let forced = core::mem::take(&mut self.forced);
        *self = Self {
            forced,
            ..Self::new(world)
        };
    }

    pub fn buffer(&self) -> &Buffer {
        &self.cleanup.buffer
    }

    pub fn audit(&mut self) {
        self.scan.audit();
    }

    /// Destroys what is marked now. Without an `initializer`, as at the end of shutdown, what still
    /// waits for its birth goes unseen.
    pub fn step(
        &mut self,
        world: &mut World,
        mut initializer: Option<&mut Initializer>,
        budget: &mut RoundBudget,
    ) -> Activity {
        let mut open = OpenGroups {
            initialize: initializer.is_some(),
            destroy: true,
        };
        let mut worked = false;
        let mut since_plan = UserCode::DidNotRun;
        let mut lingering = Lingering::default();
        for step in DeathStep::ALL {
            match step {
                DeathStep::Plan => {
                    self.make_plan(world, open);
                    while self.initialize_first(world, &mut initializer, budget) {
                        // An initialize system may have cancelled a mark, or made new links.
                        worked = true;
                        self.make_plan(world, open);
                    }
                    worked |= !self.plan.entries().is_empty();
                }
                DeathStep::RememberUnloaded => self.remember_unloaded(world, open),
                DeathStep::CleanUp => {
                    if self.run_group(world) == UserCode::Ran {
                        worked = true;
                        self.clean_up_latecomers(world, open, &mut initializer, budget);
                    }
                    open.destroy = false;
                }
                DeathStep::SpawnPooled => {
                    if PooledSpawns::are_waiting(world) {
                        worked = true;
                        spawn_waiting(world);
                    }
                }
                _ if self.plan.entries().is_empty() => {}
                DeathStep::DisqualifyWatches | DeathStep::TearDownBehaviors => {
                    since_plan = since_plan.max(Slots::run_death(world, step, self.plan.entries()));
                }
                DeathStep::FindRemains => {
                    self.revise_after(world, open, &mut since_plan);
                    lingering = Lingering::find(world, &self.plan);
                }
                DeathStep::PlaceRemains | DeathStep::ScopeRemains => {
                    if !lingering.unlinked.is_empty() {
                        Slots::run_death(world, step, &lingering.unlinked);
                    }
                }
                DeathStep::KeepRemains => {
                    if !lingering.is_empty() {
                        lingering.keep(world, &mut self.plan);
                        self.plan.revise(world, open);
                    }
                }
                DeathStep::Dispose => {
                    since_plan = since_plan.max(Disposers::run(world, &self.plan))
                }
                DeathStep::Reuse => {
                    self.revise_after(world, open, &mut since_plan);
                    self.announce_removal(world);
                    if PooledSpawns::are_waiting(world) {
                        self.reuse(world);
                        self.plan.revise(world, open);
                    }
                }
                DeathStep::Despawn => removal::remove(world, &self.plan),
            }
        }
        self.end_step(world);
        Activity::worked_if(worked)
    }

    /// Whether a step would do anything.
    pub fn has_work(&mut self, world: &mut World) -> bool {
        let open = OpenGroups {
            initialize: true,
            destroy: true,
        };
        self.make_plan(world, open);
        let has_work = !self.plan.entries().is_empty() || !self.plan.uninitialized().is_empty();
        self.plan.clear();
        self.scan.rewind();
        has_work
            || Copies::are_waiting(world)
            || PooledSpawns::are_waiting(world)
            || !self.cleanup.buffer.queue.is_empty()
    }

    /// Despawns the marked entities without running either group, and ends every stay.
    pub fn remove_unseen(&mut self, world: &mut World) {
        let open = OpenGroups {
            initialize: false,
            destroy: true,
        };
        self.make_plan(world, open);
        self.remember_unloaded(world, open);
        (self.plan).take_waiting(CleanupStatus::NeverInitialized, |_| {});
        self.announce_removal(world);
        removal::remove(world, &self.plan);
        self.end_step(world);
        Copies::leave_all(world);
        if Copies::are_waiting(world) {
            self.run_group(world);
        }
    }

    fn remember_unloaded(&mut self, world: &mut World, open: OpenGroups) {
        let dying = self.plan.entries();
        if !dying.is_empty() {
            let mut user_code = Slots::run_death(world, DeathStep::RememberUnloaded, dying);
            self.revise_after(world, open, &mut user_code);
        }
    }

    fn revise_after(&mut self, world: &World, open: OpenGroups, user_code: &mut UserCode) {
        if core::mem::take(user_code) == UserCode::Ran {
            self.plan.revise(world, open);
        }
    }

    fn make_plan(&mut self, world: &mut World, open: OpenGroups) {
        DestroyRequests::take_forced(world, &mut self.forced);
        self.scan.scan(world, &mut self.marked);
        self.plan.start(world, open, &self.marked, &self.forced);
        recycle(&mut self.marked);
        if self.plan.leaves_marks() {
            self.scan.rewind();
        }
    }

    /// Initializes those that cannot die before that. Returns whether a pass ran.
    fn initialize_first(
        &self,
        world: &mut World,
        initializer: &mut Option<&mut Initializer>,
        budget: &mut RoundBudget,
    ) -> bool {
        let entities = self.plan.uninitialized();
        match initializer {
            Some(initializer) if !entities.is_empty() && budget.take() => {
                initializer.step_for(world, entities);
                true
            }
            _ => false,
        }
    }

    fn run_group(&mut self, world: &mut World) -> UserCode {
        (self.cleanup).run(world, &mut self.plan, !self.forced.is_empty())
    }

    /// Cleans up what was linked to a dying owner during the pass, while that owner can be read.
    fn clean_up_latecomers(
        &mut self,
        world: &mut World,
        open: OpenGroups,
        initializer: &mut Option<&mut Initializer>,
        budget: &mut RoundBudget,
    ) {
        loop {
            self.plan.revise(world, open);
            if self.initialize_first(world, initializer, budget) {
                continue;
            }
            if self.plan.waiting() == 0 {
                return;
            }
            if !budget.take() {
                let destroy = false;
                return self.plan.revise(world, OpenGroups { destroy, ..open });
            }
            self.run_group(world);
        }
    }

    fn announce_removal(&self, world: &mut World) {
        if !self.plan.entries().is_empty() {
            Slots::emit(world, RoundEvent::Despawning(self.plan.entries()));
        }
    }

    /// Takes the entities that pools reuse out of the plan, and ends all that named their old lives.
    fn reuse(&mut self, world: &mut World) {
        let serial = next_serial();
        world.get_resource_or_init::<LastReuse>().0 = serial;
        // Now, since a hook of the new life may ask for a death or a pause of its own.
        DestroyRequests::take_forced(world, &mut self.forced);
        let holders = (world
            .get_resource()
            .into_iter()
            .flat_map(PauseGame::holders))
        .filter_map(|(holder, _)| match holder {
            PauseHolder::Entity(entity) => Some(*entity),
            PauseHolder::Named(_) => None,
        })
        .collect::<Vec<_>>();
        let was_scanned = self.scan.is_up_to_date(world);
        let reused = (self.plan).give_up(|dead, dying| reuse_dead(world, dead, dying, serial));
        if was_scanned && !reused.may_have_marked {
            // The new flags are all off, so the next round need not read their tables.
            self.scan.skip_writes_so_far(world);
        }
        let reused = reused.entities;
        if reused.is_empty() {
            return;
        }
        let is_reused = |world: &World, entity| Pooled::was_reused_since(world, entity, serial - 1);
        self.forced.retain(|entity, _| !is_reused(world, entity));
        for holder in holders {
            if is_reused(world, holder) {
                world.resource_mut::<PauseGame>().release(holder);
            }
        }
        world.get_resource_or_init::<LifecycleStats>().reuses += reused.len() as u64;
        Slots::emit(world, RoundEvent::Reused(&reused));
    }

    /// Keeps only the requests that wait for a later round.
    fn end_step(&mut self, world: &mut World) {
        self.plan.clear();
        Disposers::forget_ended_requests(world);
        self.forced.retain(|entity, terms| {
            world.entities().contains_spawned(entity)
                && world.get::<removal::DespawnFailed>(entity).is_none()
                && match world.get::<Remains>(entity) {
                    Some(_) => terms.ends_remains,
                    None => terms.ends_ghost || !is_ghost(world, entity),
                }
        });
    }
}
