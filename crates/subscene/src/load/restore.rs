//! From a save back into the world.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{
    Remains,
    internal::{DespawnFailed, play_instantiate_buffer},
};

use super::{outbox, resume, status, swap, unload};
use crate::{
    error::{LastFailures, LoadError, LoadErrorKind},
    events::RestoreFailed,
    file::{FileSection, Reader},
    format::SaveHeader,
    job::Job,
    level::Levels,
    lookup::entities_with,
    record::Records,
    save::select,
    source::{NamedSources, SceneSource},
    stage::{Stage, Transition},
    subscene::SubScene,
};

/// The saves that are being read or wait to enter, oldest first. They take turns, so none mix.
#[derive(Resource, Default)]
pub(super) struct Restores(pub VecDeque<Restore>);

pub(super) struct Restore {
    /// `None` for a whole game.
    pub target: Option<Entity>,
    pub source: SceneSource,
    pub asked_in_frame: u32,
    /// Until the target begins to empty.
    job: Option<Job<(SaveHeader, FileSection)>>,
    /// The job's result, until it enters.
    save: Option<(SaveHeader, FileSection)>,
}

/// Starts a restore, in place of one for the same target that is still being read.
pub(crate) fn request(world: &mut World, target: Option<Entity>, source: SceneSource) {
    world.flush();
    if let Some(older) = take_unread(world, target) {
        let cause = "a newer restore has taken its place";
        let error = LoadError::new(LoadErrorKind::Cancelled, cause).in_file(&older.source);
        let subscene = target;
        outbox::emit_now(world, |world| {
            world.trigger(RestoreFailed { subscene, error })
        });
        // An observer that answers each failure with an older save would never let a restore end.
        take_unread(world, target);
    }
    world.get_resource_or_init::<LastFailures>().restore = None;
    let reader = Reader::new(world);
    let resolved = NamedSources::resolve(world, &source);
    let job = Job::start(world, async move {
        let (header, save) = reader.save(&resolved?).await?;
        check_kind(&header, &save, target.is_some())?;
        Ok((header, save))
    });
    let asked_in_frame = Records::of(world).frame;
    queue(world).push_back(Restore {
        target,
        source,
        asked_in_frame,
        job: Some(job),
        save: None,
    });
}

fn queue(world: &mut World) -> &mut VecDeque<Restore> {
    &mut world.get_resource_or_init::<Restores>().into_inner().0
}

fn oldest(world: &World) -> Option<&Restore> {
    world.get_resource::<Restores>()?.0.front()
}

fn take_unread(world: &mut World, target: Option<Entity>) -> Option<Restore> {
    let queue = queue(world);
    let at = (queue.iter()).position(|it| it.target == target && it.job.is_some())?;
    queue.remove(at)
}

pub(super) fn is_asked_for(world: &World, subscene: Entity) -> bool {
    let all = world.get_resource::<Restores>();
    all.is_some_and(|all| all.0.iter().any(|it| it.target == Some(subscene)))
}

fn check_kind(
    header: &SaveHeader,
    save: &FileSection,
    wants_subscene: bool,
) -> Result<(), LoadError> {
    let has_subscene =
        |key| (save.entities.iter()).any(|e| e.key == key && e.get::<SubScene>().is_some());
    let cause = match header.subscene {
        None if wants_subscene => "this is a whole game. Open it with `restore_game`",
        Some(_) if !wants_subscene => "this is one subscene. Open it with `restore_subscene`",
        Some(key) if !has_subscene(key) => "the subscene that the header names is not in the file",
        _ => return Ok(()),
    };
    Err(LoadError::new(LoadErrorKind::WrongFormat, cause))
}

fn check_target(world: &World, target: Option<Entity>) -> Result<(), LoadError> {
    let Some(target) = target.filter(|&target| world.get_entity(target).is_err()) else {
        return Ok(());
    };
    let cause = format!("entity {target}, which it was to be restored into, is gone");
    Err(LoadError::new(LoadErrorKind::BadReference, cause))
}

/// Fails all restores, since the world shuts down.
pub(super) fn cancel_all(world: &mut World) {
    while oldest(world).is_some() {
        let cause = "the game has shut down";
        fail_oldest(world, LoadError::new(LoadErrorKind::Cancelled, cause));
    }
}

/// Begins to empty the target of the oldest restore, once its save is read.
pub(super) fn accept_if_read(world: &mut World) {
    while let Some((target, job)) = oldest(world).and_then(|it| Some((it.target, it.job.as_ref()?)))
    {
        match check_target(world, target).and_then(|()| job.poll().transpose()) {
            Ok(None) => return,
            Ok(save) => {
                let restore = &mut queue(world)[0];
                (restore.job, restore.save) = (None, save);
                Records::of(world).apply_to(target, Transition::SaveRead);
                if let Some(level) = target.filter(|&it| swap::is_incoming(world, it)) {
                    swap::activate(world, level);
                }
            }
            Err(error) => fail_oldest(world, error),
        }
    }
}

/// Requests the death of all that a save would hold, if the whole game is being restored.
pub(super) fn empty_game(world: &mut World) {
    if Records::of(world).game.is_restoring() {
        let (root, old) = old_game(world);
        let found = match old.is_empty() {
            true => Transition::Emptied,
            false => Transition::MemberFound,
        };
        Records::of(world).apply_to(None, found);
        unload::force_destroy(world, root, old);
    }
}

/// The scene root, and all that a restore of the game removes.
fn old_game(world: &mut World) -> (Entity, Vec<Entity>) {
    swap::cancel(world, "`restore_game` has replaced the game");
    let root = Levels::ensure_root(world);
    let mut remains: Vec<_> = entities_with::<Remains>(world).collect();
    remains.retain(|&entity| world.get::<DespawnFailed>(entity).is_none());
    remains.sort_unstable_by_key(|entity| entity.index_u32());
    (root, [select::game(world), remains].concat())
}

/// Removes what the rounds have left in the way of a save. Returns whether one enters now.
pub(super) fn clear_way(world: &mut World) -> bool {
    let Some(target) = oldest(world).and_then(|it| it.save.is_some().then_some(it.target)) else {
        return false;
    };
    // What the last clean-up has spawned this way would otherwise join the restored game.
    play_instantiate_buffer(world);
    if let Some(subscene) = target {
        Records::of(world).apply_to(target, Transition::MemberFound);
        unload::cut_short(world, subscene);
    } else {
        let (root, old) = old_game(world);
        unload::remove_leftovers(world, root, old);
        Records::of(world).apply_to(None, Transition::Emptied);
    }
    true
}

/// Puts the oldest save into its target, which is empty.
pub(super) fn enter(world: &mut World) {
    let oldest = queue(world).front_mut();
    let Some((target, (header, save))) = oldest.and_then(|it| Some((it.target, it.save.take()?)))
    else {
        return;
    };
    match check_target(world, target).and_then(|()| resume::write(world, target, &header, save)) {
        Ok(restored) => {
            queue(world).pop_front();
            outbox::post(world, |world| world.trigger(restored));
        }
        Err(error) => fail_oldest(world, error),
    }
}

/// Fails a restore that a panic has interrupted while its save entered.
pub(super) fn recover(world: &mut World) {
    if oldest(world).is_some_and(|it| it.job.is_none() && it.save.is_none()) {
        let cause = "a hook or observer panicked while the save entered";
        fail_oldest(world, LoadError::new(LoadErrorKind::Source, cause));
    }
}

fn fail_oldest(world: &mut World, error: LoadError) {
    let Some(Restore {
        target,
        source,
        job,
        ..
    }) = queue(world).pop_front()
    else {
        return;
    };
    let error = error.in_file(source);
    // One that had begun has emptied its target.
    if job.is_none() {
        let stage = match error.kind {
            LoadErrorKind::Cancelled => Stage::Unloaded,
            _ => Stage::Failed(error.clone()),
        };
        Records::of(world).apply_to(target, Transition::RestoreEnded(stage));
        if let Some(subscene) = target {
            status::switch_off(world, subscene);
        }
    }
    post_failure(world, target, error);
}

fn post_failure(world: &mut World, subscene: Option<Entity>, error: LoadError) {
    if error.kind != LoadErrorKind::Cancelled {
        log::error!("{error}");
        world.get_resource_or_init::<LastFailures>().restore = Some(error.clone());
    }
    outbox::post(world, move |world| {
        world.trigger(RestoreFailed { subscene, error });
    });
}
