//! From a save back into the world.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{
    Remains,
    internal::{DespawnFailed, EntityDraft, play_instantiate_buffer},
};

use super::{outbox, ready, resources, status, swap, unload};
use crate::{
    content::Anchors,
    error::{LastFailures, LoadError, LoadErrorKind},
    events::{RestoreFailed, Restored},
    fetch::HeldAssets,
    file::{FileSection, Reader},
    format::{LevelPlace, SaveHeader, SubSceneMemory, SubSceneRequests},
    job::Job,
    level::{Level, Levels, Persistent},
    lookup::entities_with,
    membership::Memberships,
    record::{Record, Records},
    save::{SavedResources, select},
    sections::SubSceneSections,
    source::{NamedSources, SceneSource},
    stage::{Stage, Transition},
    subscene::{LoadSubScene, SubScene},
};

/// The saves that are being read or wait to enter, oldest first. They take turns, so none mix.
#[derive(Resource, Default)]
pub(super) struct Restores(pub VecDeque<Restore>);

pub(super) struct Restore {
    /// `None` for a whole game.
    pub target: Option<Entity>,
    pub source: SceneSource,
    pub asked_in_frame: u32,
    job: Job<(SaveHeader, FileSection)>,
    /// The job's result, from when the target begins to empty.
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
        job,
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
    let at = (queue.iter()).position(|it| it.target == target && it.save.is_none())?;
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

/// Changes the stage of a subscene, or of the whole game.
fn apply(world: &mut World, target: Option<Entity>, transition: Transition) {
    let records = Records::of(world);
    if let Some(subscene) = target {
        records.apply(subscene, transition);
    } else if let Some(next) = records.game.after(transition) {
        records.game = next;
    }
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
    while let Some(restore) = oldest(world).filter(|restore| restore.save.is_none()) {
        let target = restore.target;
        match check_target(world, target).and_then(|()| restore.job.poll().transpose()) {
            Ok(None) => return,
            Ok(save) => {
                queue(world)[0].save = save;
                apply(world, target, Transition::SaveRead);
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
        apply(world, None, found);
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
        apply(world, target, Transition::MemberFound);
        unload::cut_short(world, subscene);
    } else {
        let (root, old) = old_game(world);
        unload::remove_leftovers(world, root, old);
        apply(world, None, Transition::Emptied);
    }
    true
}

/// Puts the oldest save into its target, which is empty.
pub(super) fn enter(world: &mut World) {
    let Some(restore) = queue(world).front_mut() else {
        return;
    };
    let (target, Some((header, save))) = (restore.target, restore.save.take()) else {
        return;
    };
    // Out of the queue, where a request from one of its hooks would take it for unread.
    let source = restore.source.clone();
    queue(world).pop_front();
    match check_target(world, target).and_then(|()| write(world, target, &header, save)) {
        Ok(restored) => outbox::post(world, |world| world.trigger(restored)),
        Err(error) => {
            let error = error.in_file(source);
            let stage = Stage::Failed(error.clone());
            apply(world, target, Transition::RestoreEnded(stage));
            if let Some(subscene) = target {
                status::switch_off(world, subscene);
            }
            post_failure(world, target, error);
        }
    }
}

fn fail_oldest(world: &mut World, error: LoadError) {
    if let Some(restore) = queue(world).pop_front() {
        if restore.save.is_some() {
            let ended = Transition::RestoreEnded(Stage::Unloaded);
            apply(world, restore.target, ended);
        }
        post_failure(world, restore.target, error.in_file(&restore.source));
    }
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

/// What a save says about one subscene, beside its components.
struct SavedSubScene {
    entity: Entity,
    switch: LoadSubScene,
    memory: SubSceneMemory,
    requests: SubSceneRequests,
}

/// Puts a save into the world whole, or takes out again what had entered.
fn write(
    world: &mut World,
    target: Option<Entity>,
    header: &SaveHeader,
    mut save: FileSection,
) -> Result<Restored, LoadError> {
    let existing = |key| target.filter(|_| Some(key) == header.subscene);
    let mut entities: Vec<_> = (save.entities.iter())
        .map(|saved| existing(saved.key).unwrap_or_else(|| world.spawn_empty().id()))
        .collect();
    let mut new_resources: Vec<_> = save.resources.iter().map(|it| it.facts.path).collect();
    new_resources.retain(|path| !resources::exists(world, path));
    let saved = world.get_resource::<SavedResources>();
    let is_saved = |path: &&String| saved.is_some_and(|saved| saved.0.contains(path.as_str()));
    let absent: Vec<_> = header.absent_resources.iter().filter(is_saved).collect();
    absent
        .iter()
        .for_each(|path| resources::remove(world, path));

    let skipped = core::mem::take(&mut save.skipped);
    let root = Levels::ensure_root(world);
    let mut subscenes = Vec::new();
    let outcome = LoadError::catching(|| {
        let adjust = |world: &mut World, entity: Entity, draft: &mut EntityDraft| {
            subscenes.extend(take_saved_subscene(entity, draft));
            let is_incoming = (subscenes.last())
                .is_some_and(|it| it.entity == entity && it.requests.level == LevelPlace::Incoming);
            let is_level = draft.get::<Level>().is_some() && !is_incoming;
            if (is_level || draft.get::<Persistent>().is_some()) && !draft.adds::<ChildOf>(world) {
                draft.push(world, ChildOf(root));
            }
        };
        save.write(world, &entities, &mut Anchors::default(), adjust);
        Ok(())
    });
    entities.retain(|&entity| Some(entity) != target);
    if let Err(error) = outcome {
        unload::discard(world, root, entities);
        for path in new_resources {
            resources::remove(world, path);
        }
        return Err(error);
    }

    for saved in &subscenes {
        resume(world, saved);
    }
    if target.is_none() {
        apply(world, None, Transition::RestoreEnded(Stage::Ready));
        place_levels(world, subscenes);
    }
    Ok(Restored {
        subscene: target,
        entities,
        skipped,
    })
}

fn take_saved_subscene(entity: Entity, draft: &mut EntityDraft) -> Option<SavedSubScene> {
    draft.get::<SubScene>()?;
    Some(SavedSubScene {
        entity,
        switch: draft.get().copied().unwrap_or_default(),
        memory: draft.take().unwrap_or_default(),
        requests: draft.take().unwrap_or_default(),
    })
}

/// Takes a restored subscene up where the save left it.
fn resume(world: &mut World, saved: &SavedSubScene) {
    let SavedSubScene { entity, memory, .. } = saved;
    let entity = *entity;
    // As saved, whatever `load_at_start` has just done to it.
    if let Some(mut switch) = world.get_mut::<LoadSubScene>(entity) {
        *switch = saved.switch;
    }
    let sections = world.get::<SubSceneSections>(entity);
    let sections = sections.map(|all| all.known.clone()).unwrap_or_default();
    let stage = match memory {
        SubSceneMemory { emptying: true, .. } => Stage::Unloaded.once_empty(),
        SubSceneMemory { ready: true, .. } => Stage::Ready,
        SubSceneMemory { loaded: true, .. } => Stage::Initializing,
        _ if sections.is_empty() => Stage::Unloaded,
        _ => Stage::Entering,
    };
    let is_on = stage.is_on();
    // The restored members do not wait for these, so a failure is the server's to report.
    let scene = world.get::<SubScene>(entity).filter(|_| is_on);
    let assets = scene.and_then(|scene| HeldAssets::start(world, &scene.preload).ok());

    apply(world, Some(entity), Transition::RestoreEnded(stage));
    let record = Record::get_mut(world, entity);
    record.ever_loaded = memory.ever_loaded;
    record.resources.clone_from(&memory.resources);
    record
        .removal
        .sections
        .clone_from(&memory.emptying_sections);
    record.assets = assets.unwrap_or_default();
    if is_on {
        record.load.sections = sections;
        record.load.anchors.clone_from(&memory.anchors);
        let members = Memberships::all_members(world, entity).collect();
        ready::await_members(world, entity, members);
    }
    if saved.requests.reloads {
        crate::request::file_changed(world, entity);
    }
}

fn place_levels(world: &mut World, mut levels: Vec<SavedSubScene>) {
    levels.retain(|saved| world.get::<Level>(saved.entity).is_some());
    // A save of format 1 may hold two levels and not say which is active: it is the one that is on.
    levels.sort_by_key(|saved| saved.switch == LoadSubScene::ENABLED);
    for saved in levels {
        match saved.requests.level {
            LevelPlace::Active => swap::activate(world, saved.entity),
            LevelPlace::Incoming => swap::await_level(world, saved.entity),
            LevelPlace::Outgoing => swap::end_level(world, saved.entity),
        }
    }
}
