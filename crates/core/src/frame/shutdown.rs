use bevy_ecs::prelude::*;

use super::rounds::Runner;
use crate::{
    death::DestroyReason,
    destroy::{EndsLast, RoundBudget, Sentence, Sentences},
    destroy_flag::DestroyEntity,
    hidden,
    hooks::Hooks,
};

/// Destroys every participating entity, and ends even if destroy systems keep spawning.
pub(super) fn shut_down(runner: &mut Runner, world: &mut World) {
    runner.adopt_new_schedules(world);
    let mut participants = Participants(hidden::including_hidden(world, QueryState::new));
    world.insert_resource(ShuttingDown);

    // What clean-up spawns is initialized and destroyed in turn, as far as the rounds go.
    let mut budget = Runner::budget(world);
    while budget.take() {
        runner.buffer.play(world);
        let any_left = participants.sentence(world, false) || participants.sentence(world, true);
        if !runner.round(world, &mut budget) && !any_left {
            break;
        }
    }

    // With no more births, one pass for each rank serves every entity that had one.
    let Runner {
        buffer,
        initializer,
        destroyer,
        ..
    } = runner;
    destroyer.without_births(|destroyer| {
        for ends_last in [false, true] {
            participants.sentence(world, ends_last);
            destroyer.step(world, initializer, &mut RoundBudget(0));
        }
        participants.sentence(world, true);
        destroyer.remove_unseen(world);
    });
    Hooks::run(world, |hooks| &hooks.after_destroy);
    for buffer in [&*buffer, &initializer.buffer, &destroyer.buffer] {
        buffer.queue.clear();
    }
    world.remove_resource::<ShuttingDown>();
}

/// Present while the world shuts down.
#[derive(Resource)]
pub struct ShuttingDown;

struct Participants(QueryState<(Entity, Has<EndsLast>), With<DestroyEntity>>);

impl Participants {
    /// Returns whether there was anyone to sentence.
    fn sentence(&mut self, world: &mut World, also_last: bool) -> bool {
        let sentences: Vec<_> = (self.0.iter(world))
            .filter(|&(_, ends_last)| also_last || !ends_last)
            .map(|(entity, _)| Sentence::even_for_ghost(entity, DestroyReason::Shutdown))
            .collect();
        let any = !sentences.is_empty();
        world.get_resource_or_init::<Sentences>().extend(sentences);
        any
    }
}
