use bevy_ecs::prelude::*;

use super::runner::{Runner, ShuttingDown};
use crate::{
    budget::RoundBudget,
    death::DestroyReason,
    destroy::{DestroyRequests, ForcedDestroy},
    destroy_flag::DestroyEntity,
    linger::Remains,
    pool::PooledSpawns,
    slots::Slots,
    steps::{Activity, RoundKind, RoundStep},
    storage::hidden,
};

/// Shutdown leaves this entity until nothing else is left.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct EndsLast;

/// Destroys every participating entity, and ends even if destroy systems keep spawning.
pub(crate) fn shut_down(runner: &mut Runner, world: &mut World) {
    runner.adopt_new_schedules(world);
    let mut participants = Participants(hidden::including_hidden(world, QueryState::new));
    world.insert_resource(ShuttingDown);

    // What clean-up spawns is initialized and destroyed in turn, as far as the rounds go.
    let mut budget = RoundBudget::full(world);
    while budget.take() {
        runner.buffer.play(world);
        let any_left = participants.force(world, false) || participants.force(world, true);
        if runner.round(world, RoundKind::Shutdown, &mut budget) == Activity::Idle && !any_left {
            break;
        }
    }

    // With no more births, one pass for each rank cleans up every entity that had one.
    for also_last in [false, true] {
        participants.force(world, also_last);
        runner.destroyer.step(world, None, &mut RoundBudget(0));
    }
    participants.force(world, true);
    runner.destroyer.remove_unseen(world);
    for step in RoundStep::ALL
        .into_iter()
        .filter(|&step| step > RoundStep::Destroy)
    {
        Slots::run_round(world, step, RoundKind::Shutdown);
    }

    let destroy_buffer = runner.destroyer.buffer();
    for buffer in [&runner.buffer, &runner.initializer.buffer, destroy_buffer] {
        buffer.queue.clear();
    }
    PooledSpawns::clear(world);
    world.remove_resource::<ShuttingDown>();
}

struct Participants(QueryState<(Entity, Has<EndsLast>), Or<(With<DestroyEntity>, With<Remains>)>>);

impl Participants {
    /// Requests their deaths, and returns whether there were any.
    fn force(&mut self, world: &mut World, also_last: bool) -> bool {
        let forced: Vec<_> = (self.0.iter(world))
            .filter(|&(_, ends_last)| also_last || !ends_last)
            .map(|(entity, _)| ForcedDestroy::new(entity, DestroyReason::Shutdown, entity))
            .map(ForcedDestroy::even_if_ghost)
            .collect();
        let any = !forced.is_empty();
        world
            .get_resource_or_init::<DestroyRequests>()
            .extend(forced);
        any
    }
}
