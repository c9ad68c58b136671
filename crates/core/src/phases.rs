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
///
/// The round that spawns an entity also initializes it, so gameplay never meets it without its
/// set-up. What `Update` records exists from the next frame on. The methods are those of
/// [`PhaseWriter`](crate::PhaseWriter).
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// fn summon(mut buffer: InstantiateCommands) {
///     buffer.spawn((Lifecycle::default(), Name::new("goblin")));
/// }
///
/// let mut game = Harness::default();
/// game.add_systems(Update, summon);
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 0);
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 1);
/// ```
pub type InstantiateCommands<'s> = PhaseCommands<'s, InstantiatePhase>;

/// Commands that play right after `InitializeSystemGroup`.
///
/// Use it in that group to add to what was just set up. What it spawns is initialized in the same
/// frame, so a system that spawns what it also matches runs into the round limit.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Knight;
///
/// fn arm(new: Initializing<Entity, With<Knight>>, mut buffer: EndInitializeCommands) {
///     for knight in &new {
///         buffer.spawn((Lifecycle::default(), Name::new("sword"), ChildOf(knight)));
///     }
/// }
///
/// let mut game = Harness::default();
/// game.add_systems(InitializeSystemGroup, arm);
/// game.world_mut().spawn((Lifecycle::default(), Knight));
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 2);
/// ```
pub type EndInitializeCommands<'s> = PhaseCommands<'s, EndInitializePhase>;

/// Commands that play after `DestroySystemGroup`, before its entities are despawned.
///
/// Use it in that group for loot and debris. What it spawns is initialized in the same frame, but
/// dies in that frame too if you make it a child of a dying entity.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Chest;
///
/// fn spill(dying: Destroying<(), With<Chest>>, mut buffer: DestroyCommands) {
///     for () in dying.killed() {
///         buffer.spawn((Lifecycle::default(), Name::new("coin")));
///     }
/// }
///
/// let mut game = Harness::default();
/// game.add_systems(DestroySystemGroup, spill);
/// game.world_mut().spawn((Lifecycle::default(), Chest)).destroy();
/// let stats = game.step().world().resource::<LifecycleStats>();
/// assert_eq!((stats.births, stats.deaths), (2, 1));
/// ```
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
