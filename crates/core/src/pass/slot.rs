use std::sync::{Arc, PoisonError, RwLock};

use bevy_ecs::{prelude::*, schedule::InternedScheduleLabel};

use super::{Group, Pass};
use crate::{
    errors::assert_same_world,
    events::{GroupKind, RoundEvent},
    slots::Slots,
};

/// Hands the current pass to systems. A `Res` would conflict with `EntityMut`.
pub(crate) struct PassSlot<G: Group>(Arc<RwLock<Option<Arc<Pass<G>>>>>);

#[derive(Resource)]
struct SlotOf<G: Group>(PassSlot<G>);

impl<G: Group> PassSlot<G> {
    pub fn of(world: &mut World) -> Self {
        let slot = world.get_resource_or_insert_with(|| SlotOf(Self(Arc::default())));
        Self(slot.0.0.clone())
    }

    /// The slot of `G`, for the one who runs its passes. Between passes it holds an empty one.
    pub fn install(world: &mut World) -> Self {
        let slot = Self::of(world);
        slot.replace(Arc::default());
        slot
    }

    /// `None` if nothing runs this group.
    pub(super) fn current(&self) -> Option<Arc<Pass<G>>> {
        self.0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn replace(&self, pass: Arc<Pass<G>>) -> Option<Arc<Pass<G>>> {
        self.0
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .replace(pass)
    }

    /// Opens `pass` for `prepare`, `schedule` and `finish`, tells the listeners, and then empties it.
    pub fn run(
        &self,
        world: &mut World,
        kind: GroupKind,
        schedule: InternedScheduleLabel,
        pass: &mut Pass<G>,
        prepare: impl FnOnce(&mut World),
        finish: impl FnOnce(&mut World),
    ) {
        let schedules = world.get_resource::<Schedules>();
        pass.rows.may_move =
            (schedules.and_then(|all| all.get(schedule))).is_some_and(may_move_rows);
        let shared = Arc::new(core::mem::take(pass));
        let empty = self.replace(shared.clone()).unwrap_or_default();
        prepare(world);
        Slots::emit(world, RoundEvent::PassBegan(kind, shared.entities()));
        let id = world.id();
        // A user may have removed the schedule. The pass then has no systems.
        let _ = world.try_run_schedule(schedule);
        assert_same_world(world, id);
        // What a system queued through `DeferredWorld`, which no sync point applies.
        world.flush();
        finish(world);
        Slots::emit(world, RoundEvent::PassEnded(kind, shared.entities()));
        self.replace(empty);
        *pass = Arc::into_inner(shared).unwrap_or_default();
        pass.clear();
    }
}

fn may_move_rows(schedule: &Schedule) -> bool {
    let Ok(mut systems) = schedule.systems_with_access() else {
        return true;
    };
    schedule.is_changed()
        || systems.any(|(_, system)| system.has_deferred() || system.access().is_exclusive())
}
