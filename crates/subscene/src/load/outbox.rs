//! Events that wait until the loader has finished its step, so that observers see a settled world.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::{Activity, catch_and_report};

#[derive(Resource, Default)]
struct Outbox(VecDeque<Box<dyn FnOnce(&mut World) + Send + Sync>>);

pub(super) fn post(world: &mut World, emit: impl FnOnce(&mut World) + Send + Sync + 'static) {
    let mut outbox = world.get_resource_or_init::<Outbox>();
    outbox.0.push_back(Box::new(emit));
}

/// Emits what was posted. An observer that panics costs no other event.
pub(super) fn deliver(world: &mut World) -> Activity {
    let mut activity = Activity::Idle;
    while let Some(emit) = (world.get_resource_mut::<Outbox>()).and_then(|mut it| it.0.pop_front())
    {
        activity = Activity::Worked;
        emit_now(world, emit);
    }
    activity
}

/// Runs `emit`, and the commands of the observers that it triggers.
pub(super) fn emit_now(world: &mut World, emit: impl FnOnce(&mut World)) {
    const WHAT: &str = "an observer of a subscene";
    catch_and_report(world, WHAT, emit);
    catch_and_report(world, WHAT, World::flush);
}
