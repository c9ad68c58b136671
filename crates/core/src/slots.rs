//! Where the crates above the core join a round.

use bevy_ecs::{prelude::*, world::DeferredWorld};

use crate::{
    death::DestroyEntry,
    events::RoundEvent,
    steps::{Activity, DeathStep, Listener, RoundKind, RoundStep, UserCode},
};

type RoundSlot = fn(&mut World, RoundKind) -> Activity;
type DeathSlot = fn(&mut World, &[DestroyEntry]) -> UserCode;
type ListenerSlot = fn(DeferredWorld, &RoundEvent);

/// One function for each named step, so that the order of plugins cannot change that of a round.
#[derive(Resource, Default)]
pub struct Slots {
    round: [Option<RoundSlot>; RoundStep::ALL.len()],
    death: [Option<DeathSlot>; DeathStep::ALL.len()],
    listeners: [Option<ListenerSlot>; Listener::ALL.len()],
}

impl Slots {
    /// Has `run` do `step` of each round.
    pub fn fill_round(world: &mut World, step: RoundStep, run: RoundSlot) {
        world.get_resource_or_init::<Self>().round[step as usize] = Some(run);
    }

    /// Has `run` do `step` of each death, with every entity that is about to be removed.
    pub fn fill_death(world: &mut World, step: DeathStep, run: DeathSlot) {
        world.get_resource_or_init::<Self>().death[step as usize] = Some(run);
    }

    /// Has `listen` told what happens. It must not queue commands.
    pub fn listen(world: &mut World, listener: Listener, listen: ListenerSlot) {
        world.get_resource_or_init::<Self>().listeners[listener as usize] = Some(listen);
    }

    pub(crate) fn run_round(world: &mut World, step: RoundStep, kind: RoundKind) -> Activity {
        let slot = (world.get_resource::<Self>()).and_then(|slots| slots.round[step as usize]);
        slot.map_or(Activity::Idle, |run| run(world, kind))
    }

    pub(crate) fn run_death(world: &mut World, step: DeathStep, all: &[DestroyEntry]) -> UserCode {
        let slot = (world.get_resource::<Self>()).and_then(|slots| slots.death[step as usize]);
        slot.map_or(UserCode::DidNotRun, |run| run(world, all))
    }

    pub(crate) fn emit(world: &mut World, event: RoundEvent) {
        let listeners = world.get_resource::<Self>().map(|slots| slots.listeners);
        for listen in listeners.into_iter().flatten().flatten() {
            listen(world.into(), &event);
        }
    }
}
