use core::time::Duration;

use bevy_ecs::{
    message::{MessageRegistry, ShouldUpdateMessages},
    prelude::*,
};
use bevy_time::{Time, Virtual};

use super::{PauseGame, PauseHolder};
use crate::{events::RoundEvent, slots::Slots};

/// Makes Bevy's virtual time follow [`PauseGame`].
#[derive(Resource, Default)]
pub(crate) struct PauseClock {
    /// False if the game had stopped virtual time by itself, which is then not ours to restart.
    stopped_time: bool,
    last_seen: PauseGame,
}

impl PauseClock {
    pub fn sync(world: &mut World) {
        let (Some(pause), Some(clock)) = (
            world.get_resource::<PauseGame>(),
            world.get_resource::<Self>(),
        ) else {
            return;
        };
        if !pause.is_paused() && !clock.last_seen.is_paused() {
            return;
        }
        release_dead_holders(world);
        let pause = world.resource::<PauseGame>();
        let is_paused = pause.is_paused();
        if *pause != world.resource::<Self>().last_seen {
            let pause = pause.clone();
            world.resource_mut::<Self>().last_seen = pause;
            Slots::emit(world, RoundEvent::PauseChanged);
        }
        if is_paused {
            let was_running = stop_time(world);
            world.resource_mut::<Self>().stopped_time |= was_running;
            keep_messages_rotating(world);
        } else if core::mem::take(&mut world.resource_mut::<Self>().stopped_time)
            && let Some(mut time) = world.get_resource_mut::<Time<Virtual>>()
        {
            time.unpause();
        }
    }
}

fn release_dead_holders(world: &mut World) {
    let first_dead = |world: &World| {
        let mut holders = world.resource::<PauseGame>().holders();
        holders.find_map(|(holder, _)| match *holder {
            PauseHolder::Entity(entity) if !world.entities().contains(entity) => Some(entity),
            _ => None,
        })
    };
    while let Some(dead) = first_dead(world) {
        world.resource_mut::<PauseGame>().release(dead);
    }
}

/// Returns whether time was running.
fn stop_time(world: &mut World) -> bool {
    let Some(mut time) = world
        .get_resource_mut::<Time<Virtual>>()
        .filter(|t| !t.is_paused())
    else {
        return false;
    };
    time.pause();
    // This frame's delta may be set already, and would still drive fixed steps.
    time.advance_by(Duration::ZERO);
    let stopped = time.as_generic();
    if let Some(mut time) = world.get_resource_mut::<Time>() {
        *time = stopped;
    }
    true
}

/// Bevy drops old messages only after a fixed step, so they would pile up during a pause.
fn keep_messages_rotating(world: &mut World) {
    if let Some(mut registry) = world.get_resource_mut::<MessageRegistry>()
        && registry.should_update == ShouldUpdateMessages::Waiting
    {
        registry.should_update = ShouldUpdateMessages::Ready;
    }
}
