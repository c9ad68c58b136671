//! The causes that show on a living entity.

use bevy_ecs::{
    archetype::Archetype, component::ComponentInfo, prelude::*, relationship::RelationshipAccessor,
};
use bevy_lifespan_core::{
    DestroyEntity, Enableable, Ghost, IgnorePause, InitializeEntity, InitializeSubSceneEntity,
    OutlivesOwner, PauseGame, PauseMode, WorldRole, internal::is_hidden,
};
use bevy_lifespan_subscene::InSubScene;

use super::{
    Cause,
    countdowns::Timers,
    subscenes::{not_loaded, unload_note},
};

/// What holds for every entity of an archetype, so that a whole world is quick to examine.
pub(super) struct Examiner<'w> {
    world: &'w World,
    pub timers: Timers,
    /// What keeps a flagged entity from being initialized.
    barriers: Vec<Cause>,
    is_ghost: bool,
    has_owner: bool,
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

pub(super) fn contains<T: Component>(world: &World, archetype: &Archetype) -> bool {
    (world.component_id::<T>()).is_some_and(|id| archetype.contains(id))
}

impl<'w> Examiner<'w> {
    pub fn new(world: &'w World, archetype: &Archetype) -> Self {
        let infos =
            || (archetype.iter_components()).filter_map(|id| world.components().get_info(id));
        let is_link = |info: &ComponentInfo| {
            let accessor = info.relationship_accessor();
            matches!(accessor, Some(&RelationshipAccessor::Relationship { linked_spawn, .. }) if linked_spawn)
        };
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
            is_ghost: contains::<Ghost>(world, archetype)
                && world.get_resource() == Some(&WorldRole::Client),
            has_owner: infos().any(is_link),
            despawns_with_state: contains::<DestroyEntity>(world, archetype)
                && infos().any(|info| is_despawn_scope(world, info)),
        }
    }

    /// Reports what is wrong or held up. `is_over_limit` is whether the rounds have just run out.
    pub fn examine(&self, entity: EntityRef, is_over_limit: bool, mut report: impl FnMut(Cause)) {
        if awaits_birth(entity) == Some(true) {
            self.barriers.iter().cloned().for_each(&mut report);
            if is_over_limit && self.barriers.is_empty() {
                report(Cause::RoundLimit);
            }
        } else if is_over_limit && !self.is_ghost && is_marked(entity) {
            report(Cause::RoundLimit);
        }
        if self.is_ghost && is_marked(entity) {
            report(Cause::GhostWaits);
        }
        not_loaded(self.world, entity)
            .into_iter()
            .for_each(&mut report);
        if self.despawns_with_state {
            report(Cause::DespawnsWithState);
        }
        self.timers.examine(entity, &mut report);
    }

    /// Reports what is normal, but may not be what the one who asks expects.
    pub fn add_notes(&self, entity: EntityRef, was_born: bool, mut report: impl FnMut(Cause)) {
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
        if entity.contains::<OutlivesOwner>() {
            report(Cause::OutlivesOwner);
        } else if !self.has_owner {
            report(Cause::NoLink);
        }
        let is_owned = self.has_owner || entity.contains::<InSubScene>();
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
fn is_despawn_scope(world: &World, info: &ComponentInfo) -> bool {
    let is_scope = |path: &str| path.starts_with("bevy_state::state_scoped::Despawn");
    let registered = || {
        let registry = world.get_resource::<AppTypeRegistry>()?.read();
        Some(registry.get_type_info(info.type_id()?)?.type_path())
    };
    is_scope(&info.name()) || registered().is_some_and(is_scope)
}
