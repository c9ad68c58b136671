//! One level in place of another.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::catch_and_report;

use super::{outbox, rescue::rescue_persistent, status, unload};
use crate::{
    error::{LastFailures, LoadError, LoadErrorKind},
    events::SubSceneFailed,
    level::{Level, Levels},
    record::{Record, Records},
    stage::Transition,
    subscene::{LoadSubScene, SubScene, SubSceneState},
};

/// Spawns the next level, in place of one that still waits.
pub(crate) fn request(world: &mut World, level: SubScene) {
    cancel(world, "a newer `swap_level` has taken its place");
    world.get_resource_or_init::<LastFailures>().swap = None;
    let level = world.spawn((level, LoadSubScene::ENABLED, Level)).id();
    await_level(world, level);
}

/// Makes `level` the incoming one.
pub(super) fn await_level(world: &mut World, level: Entity) {
    // An observer of its spawn may have asked for yet another.
    drop_incoming(world);
    Levels::ensure_root(world);
    if world.entities().contains_spawned(level) {
        world.resource_mut::<Levels>().incoming = Some(level);
    }
    // So that the swap has its event even if it is switched off before a round has seen it.
    Record::get_mut(world, level).published.state = SubSceneState::Loading { progress: 0.0 };
}

pub(super) fn is_incoming(world: &World, level: Entity) -> bool {
    world.get_resource::<Levels>().and_then(Levels::incoming) == Some(level)
}

fn take_incoming(world: &mut World) -> Option<Entity> {
    world.get_resource_mut::<Levels>()?.incoming.take()
}

/// Despawns the level that waits, with no failure event.
pub(super) fn drop_incoming(world: &mut World) {
    if let Some(level) = take_incoming(world) {
        unload::discard(world, level, vec![level]);
    }
}

/// Fails the swap that waits, if there is one.
pub(super) fn cancel(world: &mut World, cause: &str) {
    world.flush();
    let Some(entity) = take_incoming(world) else {
        return;
    };
    // One that has failed, or was switched off, has its event already.
    if status::is_switched_on(world, entity) {
        let error = LoadError::new(LoadErrorKind::Cancelled, cause)
            .in_file(status::source_name(world, entity));
        outbox::emit_now(world, |world| {
            world.trigger(SubSceneFailed { entity, error })
        });
        // An observer that answers each failure with a fallback level would never let a swap end.
        drop_incoming(world);
    }
    unload::discard(world, entity, vec![entity]);
}

/// Makes `level` the active one, and unloads the one that was.
pub(super) fn activate(world: &mut World, level: Entity) {
    let old = Levels::set_active(world, level);
    catch_and_report(world, "a hook of a level", |world| {
        Levels::attach(world, level);
    });
    if let Some(old) = old.filter(|&old| old != level) {
        end_level(world, old);
    }
}

/// Unloads a level that has been replaced, and removes its entity.
pub(super) fn end_level(world: &mut World, level: Entity) {
    status::switch_off(world, level);
    Records::of(world).apply(level, Transition::SwitchedOff);
    unload::advance(world, level);
    rescue_persistent(world, &[level]);
    unload::force_destroy(world, level, [level]);
}
