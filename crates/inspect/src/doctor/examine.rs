//! The causes that show on a living entity.

use bevy_ecs::{archetype::Archetype, component::ComponentId, prelude::*};
use bevy_lifespan_core::{
    DestroyEntity, Enableable, IgnorePause, InitializeEntity, InitializeSubSceneEntity,
    OutlivesOwner, PauseGame, PauseMode,
    internal::{is_ghost, is_hidden, owners_of},
};
use bevy_lifespan_subscene::InSubScene;

use super::{
    Cause,
    countdowns::Timers,
    memory, remains,
    subscenes::{bad_streaming, not_loaded, unload_note},
    systems::CleanUpStyle,
};
use crate::{label::component_path, trace::Recorder};

/// What holds for every entity of an archetype, so that a whole world is quick to examine.
pub(super) struct Examiner<'w> {
    world: &'w World,
    pub timers: Timers,
    /// What keeps a flagged entity from being initialized.
    barriers: Vec<Cause>,
    /// `None` unless an entity that was never initialized is a mistake.
    births: Option<&'w Recorder>,
    despawns_with_state: bool,
}

/// Whether the entity's initialize flags have one on. `None` if it has neither.
pub(super) fn awaits_birth(entity: EntityRef) -> Option<bool> {
    let spawned = entity.get().map(InitializeEntity::is_enabled);
    spawned.max(entity.get().map(InitializeSubSceneEntity::is_enabled))
}

fn is_marked(entity: EntityRef) -> bool {
    entity.get().is_some_and(DestroyEntity::is_enabled)
}

fn contains<T: Component>(world: &World, archetype: &Archetype) -> bool {
    (world.component_id::<T>()).is_some_and(|id| archetype.contains(id))
}

impl<'w> Examiner<'w> {
    pub fn new(world: &'w World, archetype: &Archetype, style: CleanUpStyle) -> Self {
        let pause = world.get_resource::<PauseGame>().and_then(PauseGame::mode);
        let is_held = pause == Some(PauseMode::Full) && !contains::<IgnorePause>(world, archetype);
        let barriers = [
            is_hidden(world, archetype).then_some(Cause::Hidden),
            is_held.then_some(Cause::FullPause),
        ];
        Self {
            world,
            timers: Timers::new(world, archetype),
            barriers: barriers.into_iter().flatten().collect(),
            births: Recorder::of(world).filter(|_| style.lacks_entering),
            despawns_with_state: contains::<DestroyEntity>(world, archetype)
                && !style.covers_direct_despawns
                && (archetype.iter_components()).any(|id| is_despawn_scope(world, id)),
        }
    }

    /// Reports what is wrong or held up. `is_over_limit` is whether the rounds have just run out.
    pub fn examine(&self, entity: EntityRef, is_over_limit: bool, mut report: impl FnMut(Cause)) {
        if let Some(body) = entity.get() {
            return (remains::not_released(self.world, entity, body).into_iter()).for_each(report);
        }
        let is_waiting_ghost = is_marked(entity) && is_ghost(self.world, entity.id());
        if awaits_birth(entity) == Some(false)
            && (self.births).is_some_and(|births| !births.was_initialized(entity.id()))
        {
            report(Cause::NoEntering);
        }
        if awaits_birth(entity) == Some(true) {
            self.barriers.iter().cloned().for_each(&mut report);
            if is_over_limit && self.barriers.is_empty() {
                report(Cause::RoundLimit);
            }
        } else if is_over_limit && !is_waiting_ghost && is_marked(entity) {
            report(Cause::RoundLimit);
        }
        if is_waiting_ghost {
            report(Cause::GhostWaits);
        }
        not_loaded(self.world, entity)
            .into_iter()
            .for_each(&mut report);
        bad_streaming(self.world, entity)
            .into_iter()
            .for_each(&mut report);
        memory::faults(self.world, entity).for_each(&mut report);
        if self.despawns_with_state {
            report(Cause::DespawnsWithState);
        }
        self.timers.examine(entity, &mut report);
    }

    /// Reports what is normal, but may not be what the one who asks expects.
    pub fn add_notes(&self, entity: EntityRef, was_born: bool, mut report: impl FnMut(Cause)) {
        memory::references(self.world, entity).for_each(&mut report);
        match awaits_birth(entity) {
            None if !was_born => report(Cause::NoInitializeFlag),
            Some(false) if !was_born => report(Cause::InitializeFlagOff),
            _ => {}
        }
        match entity.get_ref::<DestroyEntity>() {
            None => report(Cause::NoDestroyEntity),
            Some(flag) if flag.is_enabled() => return,
            Some(flag) if flag.last_changed() == flag.added() => report(Cause::NeverMarked),
            Some(_) => report(Cause::MarkCancelled),
        }
        let has_owner = owners_of(self.world, entity.id()).next().is_some();
        if entity.contains::<OutlivesOwner>() {
            report(Cause::OutlivesOwner);
        } else if !has_owner {
            report(Cause::NoLink);
        }
        let is_owned = has_owner || entity.contains::<InSubScene>();
        if is_owned && !entity.contains::<DestroyEntity>() {
            report(Cause::DoesNotParticipate);
        }
        unload_note(self.world, entity.id())
            .into_iter()
            .for_each(report);
    }
}

/// Whether it is Bevy's `DespawnOnExit` or its like. They are generic over the game's states, so
/// only a name tells, from Bevy's `debug` feature or from the type registry.
fn is_despawn_scope(world: &World, id: ComponentId) -> bool {
    component_path(world, id).is_some_and(|p| p.starts_with("bevy_state::state_scoped::Despawn"))
}
