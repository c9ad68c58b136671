use core::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError, RwLock};

use bevy_ecs::{prelude::*, schedule::InternedScheduleLabel};

use super::list::{Group, Pass, Rows};
use crate::errors::assert_same_world;

/// Hands the current pass to systems. A `Res` would conflict with `EntityMut`.
pub(crate) struct PassSlot<G: Group>(Arc<RwLock<Option<Arc<Pass<G>>>>>);

#[derive(Resource)]
struct SlotOf<G: Group>(PassSlot<G>);

/// A pass that systems can read, until it goes to [`PassSlot::close`].
pub(crate) struct OpenPass<G: Group> {
    pass: Arc<Pass<G>>,
    between_passes: Option<Arc<Pass<G>>>,
}

impl<G: Group> OpenPass<G> {
    pub fn entities(&self) -> &[Entity] {
        self.pass.entities()
    }

    pub fn rows(&self) -> &Rows {
        &self.pass.rows
    }
}

impl<G: Group> PassSlot<G> {
    pub fn of(world: &mut World) -> Self {
        let slot = world.get_resource_or_insert_with(|| SlotOf(Self(Arc::default())));
        Self(slot.0.0.clone())
    }

    /// The slot of `G`, for the one who runs its passes. Between passes its queries are empty.
    pub fn empty_between_passes(world: &mut World) -> Self {
        let slot = Self::of(world);
        slot.replace(Some(Arc::default()));
        slot
    }

    /// Like [`Self::empty_between_passes`], but between passes its queries fail.
    pub fn failing_between_passes(world: &mut World) -> Self {
        let slot = Self::of(world);
        slot.replace(None);
        slot
    }

    pub fn current_in(world: &World) -> Option<Arc<Pass<G>>> {
        world.get_resource::<SlotOf<G>>()?.0.current()
    }

    pub(super) fn current(&self) -> Option<Arc<Pass<G>>> {
        let slot = self.0.read().unwrap_or_else(PoisonError::into_inner);
        slot.clone()
    }

    fn replace(&self, pass: Option<Arc<Pass<G>>>) -> Option<Arc<Pass<G>>> {
        let mut slot = self.0.write().unwrap_or_else(PoisonError::into_inner);
        core::mem::replace(&mut slot, pass)
    }

    /// Takes the contents of `pass`, and shows them to the systems of `group`.
    pub fn open(&self, group: &GroupSchedule, pass: &mut Pass<G>) -> OpenPass<G> {
        pass.rows.may_move = group.may_move_rows;
        let pass = Arc::new(core::mem::take(pass));
        OpenPass {
            between_passes: self.replace(Some(pass.clone())),
            pass,
        }
    }

    /// Ends a pass, and hands its lists back empty.
    pub fn close(&self, open: OpenPass<G>) -> Pass<G> {
        self.replace(open.between_passes);
        let mut pass = Arc::into_inner(open.pass).unwrap_or_default();
        pass.clear();
        pass
    }
}

/// The schedule of a group that is about to run.
pub(crate) struct GroupSchedule {
    label: InternedScheduleLabel,
    may_move_rows: bool,
}

impl GroupSchedule {
    pub fn new(world: &World, label: InternedScheduleLabel) -> Self {
        let schedule = (world.get_resource::<Schedules>()).and_then(|all| all.get(label));
        Self {
            label,
            may_move_rows: schedule.is_some_and(may_move_rows),
        }
    }

    /// Runs it over `passes`. If no system can move a row, theirs are checked once, for all.
    pub fn run(&self, world: &mut World, passes: [&Rows; 2]) {
        let id = world.id();
        for rows in passes {
            let are_in_place = !self.may_move_rows && rows.hold_in(world);
            rows.are_in_place.store(are_in_place, Ordering::Relaxed);
        }
        // A user may have removed the schedule. The pass then has no systems.
        let _ = world.try_run_schedule(self.label);
        for rows in passes {
            rows.are_in_place.store(false, Ordering::Relaxed);
        }
        assert_same_world(world, id);
        // What a system queued through `DeferredWorld`, which no sync point applies.
        world.flush();
    }
}

fn may_move_rows(schedule: &Schedule) -> bool {
    let Ok(mut systems) = schedule.systems_with_access() else {
        return true;
    };
    schedule.is_changed()
        || systems.any(|(_, system)| system.has_deferred() || system.access().is_exclusive())
}
