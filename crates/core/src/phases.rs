//! The three phases of a round.

use core::any::type_name;

use bevy_ecs::prelude::*;

use crate::{
    buffer::{Phase, PhaseCommands, Played, Queue},
    events::RoundEvent,
    pool::spawn_waiting,
    slots::Slots,
    stats::LifecycleStats,
};

/// The phase that opens a round, before `InitializeSystemGroup`.
#[derive(Debug)]
#[non_exhaustive]
pub struct InstantiatePhase;

/// The phase after `InitializeSystemGroup`.
#[derive(Debug)]
#[non_exhaustive]
pub struct EndInitializePhase;

/// The phase after `DestroySystemGroup`, while the dying entities still exist.
#[derive(Debug)]
#[non_exhaustive]
pub struct DestroyPhase;

impl Phase for InstantiatePhase {}
impl Phase for EndInitializePhase {}
impl Phase for DestroyPhase {}

/// Commands that play at the start of the next round. Gameplay spawns through this.
pub type InstantiateCommands<'s> = PhaseCommands<'s, InstantiatePhase>;

/// Commands that play right after `InitializeSystemGroup`.
pub type EndInitializeCommands<'s> = PhaseCommands<'s, EndInitializePhase>;

/// Commands that play after `DestroySystemGroup`, before its entities are despawned.
pub type DestroyCommands<'s> = PhaseCommands<'s, DestroyPhase>;

/// A phase's buffer, played with counting and tracing.
pub(crate) struct Buffer {
    pub queue: Queue,
    phase: &'static str,
}

impl Buffer {
    pub fn install<P: Phase>(world: &mut World) -> Self {
        Self {
            queue: Queue::install::<P>(world),
            phase: type_name::<P>(),
        }
    }

    /// Returns whether there was anything to play.
    pub fn play(&self, world: &mut World) -> bool {
        if self.queue.is_empty() {
            return false;
        }
        Slots::emit(world, RoundEvent::PlaybackBegan);
        let Played { commands, dropped } = self.queue.play(world);
        world
            .get_resource_or_init::<LifecycleStats>()
            .dropped_commands += dropped as u64;
        let ended = RoundEvent::PlaybackEnded {
            phase: self.phase,
            commands,
            dropped,
        };
        Slots::emit(world, ended);
        true
    }
}

/// Plays `InstantiateCommands` now, and leaves what it spawns uninitialized.
pub fn play_instantiate_buffer(world: &mut World) {
    Buffer::install::<InstantiatePhase>(world).play(world);
    spawn_waiting(world);
}
