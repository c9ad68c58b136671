//! Runs the destroy group over a plan.

use bevy_ecs::{prelude::*, schedule::ScheduleLabel, system::SystemState};

use super::{
    group::{DestroySystemGroup, Destroying},
    plan::DestroyPlan,
};
use crate::{
    death::CleanupStatus,
    destroy_flag::DestroyEntity,
    events::GroupKind,
    pass::{Pass, PassSlot},
    phases::{Buffer, DestroyPhase},
    stats::LifecycleStats,
    steps::UserCode,
};

pub(super) struct Cleanup {
    pub buffer: Buffer,
    slot: PassSlot<DestroySystemGroup>,
    flags: SystemState<Destroying<'static, 'static, &'static mut DestroyEntity>>,
    pass: Pass<DestroySystemGroup>,
}

impl Cleanup {
    pub fn new(world: &mut World) -> Self {
        Self {
            buffer: Buffer::install::<DestroyPhase>(world),
            slot: PassSlot::install(world),
            flags: SystemState::new(world),
            pass: Pass::default(),
        }
    }

    /// One pass over the entries that wait, then the buffer. `any_forced` is whether a root of the
    /// plan may lack a mark.
    pub fn run(&mut self, world: &mut World, plan: &mut DestroyPlan, any_forced: bool) -> UserCode {
        let deaths = plan.waiting();
        if deaths > 0 {
            // Those that were found by their own mark show their reason already.
            let mut any_unmarked = any_forced;
            self.pass.reserve(deaths);
            plan.take_waiting(CleanupStatus::CleanedUp, |entry| {
                any_unmarked |= entry.owner.is_some();
                self.pass.push(entry.row(), entry.death());
            });
            world.get_resource_or_init::<LifecycleStats>().deaths += deaths as u64;
            let prepare = |world: &mut World| {
                if any_unmarked && let Ok(mut flags) = self.flags.get_mut(world) {
                    (flags.with_deaths_mut())
                        .for_each(|(mut flag, death)| flag.reason = Some(death.reason));
                }
            };
            let (kind, group) = (GroupKind::Destroy, DestroySystemGroup.intern());
            (self.slot).run(world, kind, group, &mut self.pass, prepare, |_| {});
        }
        UserCode::ran_if(self.buffer.play(world) | (deaths > 0))
    }
}
