//! Runs the destroy group over a plan, and over the copies of those that were despawned directly.

use bevy_ecs::{prelude::*, schedule::ScheduleLabel, system::SystemState};

use super::{
    group::{DestroySystemGroup, Destroying},
    plan::DestroyPlan,
};
use crate::{
    death::CleanupStatus,
    destroy_flag::DestroyEntity,
    events::{GroupKind, RoundEvent},
    pass::{GroupSchedule, Pass, PassSlot},
    phases::{Buffer, DestroyPhase},
    presence::{Copies, LeavingPass, Presence},
    slots::Slots,
    stats::LifecycleStats,
    steps::UserCode,
};

pub(super) struct Cleanup {
    pub buffer: Buffer,
    deaths: Pass<DestroySystemGroup>,
    deaths_slot: PassSlot<DestroySystemGroup>,
    flags: SystemState<Destroying<'static, 'static, &'static mut DestroyEntity>>,
    leaving: Pass<LeavingPass>,
    leaving_slot: PassSlot<LeavingPass>,
}

impl Cleanup {
    pub fn new(world: &mut World) -> Self {
        Self {
            buffer: Buffer::install::<DestroyPhase>(world),
            deaths: Pass::default(),
            deaths_slot: PassSlot::empty_between_passes(world),
            flags: SystemState::new(world),
            leaving: Pass::default(),
            leaving_slot: PassSlot::failing_between_passes(world),
        }
    }

    /// One pass over the entries and copies that wait, then the buffer. `any_forced` is whether a
    /// root of the plan may lack a mark.
    pub fn run(&mut self, world: &mut World, plan: &mut DestroyPlan, any_forced: bool) -> UserCode {
        let runs = plan.waiting() > 0 || Copies::are_waiting(world);
        if runs {
            // Those that were found by their own mark show their reason already.
            let mut any_unmarked = any_forced;
            self.deaths.reserve(plan.waiting());
            plan.take_waiting(CleanupStatus::CleanedUp, |entry| {
                any_unmarked |= entry.owner.is_some();
                self.deaths.push(entry.row(), entry.death());
            });
            if let Some(presence) = world.get_resource::<Presence>() {
                (self.leaving).select(&self.deaths, |entity| presence.contains(entity));
            }
            self.run_group(world, any_unmarked);
        }
        UserCode::ran_if(self.buffer.play(world) | runs)
    }

    fn run_group(&mut self, world: &mut World, any_unmarked: bool) {
        let group = GroupSchedule::new(world, DestroySystemGroup.intern());
        let deaths = self.deaths_slot.open(&group, &mut self.deaths);
        let leaving = self.leaving_slot.open(&group, &mut self.leaving);
        let (kind, dying) = (GroupKind::Destroy, deaths.entities());
        world.get_resource_or_init::<LifecycleStats>().deaths += dying.len() as u64;
        if any_unmarked && let Ok(mut flags) = self.flags.get_mut(world) {
            (flags.with_deaths_mut())
                .for_each(|(mut flag, death)| flag.reason = Some(death.reason));
        }
        let copied = Copies::begin_pass(world);
        Slots::emit(world, RoundEvent::PassBegan(kind, dying));
        group.run(world, [deaths.rows(), leaving.rows()]);
        if let Some(mut presence) = world.get_resource_mut::<Presence>() {
            (leaving.entities().iter()).for_each(|&entity| presence.remove(entity));
        }
        Slots::emit(world, RoundEvent::PassEnded(kind, dying));
        for left in [&copied, leaving.entities()] {
            if !left.is_empty() {
                Slots::emit(world, RoundEvent::Left(left));
            }
        }
        self.deaths = self.deaths_slot.close(deaths);
        self.leaving = self.leaving_slot.close(leaving);
        Copies::end_pass(world);
    }
}
