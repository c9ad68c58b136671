//! Puts a save into the world, and takes its subscenes up where it left them.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::EntityDraft;

use super::{ready, resources, swap, unload};
use crate::{
    content::Anchors,
    error::LoadError,
    events::Restored,
    fetch::HeldAssets,
    file::FileSection,
    format::{LevelPlace, SaveHeader, SubSceneMemory, SubSceneRequests},
    level::{Level, Levels, Persistent},
    membership::Memberships,
    record::{Record, Records},
    remember::{RestoredMemories, choose_memory},
    save::SavedResources,
    sections::SubSceneSections,
    stage::{Stage, Transition},
    subscene::{LoadSubScene, SubScene},
};

/// What a save says about one subscene, beside its components.
struct SavedSubScene {
    entity: Entity,
    switch: LoadSubScene,
    memory: SubSceneMemory,
    requests: SubSceneRequests,
}

/// Puts a save into the world whole, or takes out again what had entered.
pub(super) fn write(
    world: &mut World,
    target: Option<Entity>,
    header: &SaveHeader,
    mut save: FileSection,
) -> Result<Restored, LoadError> {
    let memories = RestoredMemories::take(world, &mut save, target.zip(header.subscene));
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
        let insert = |world: &mut World, _, entity: Entity, draft: &mut EntityDraft| {
            subscenes.extend(take_saved_subscene(entity, draft));
            let is_incoming = (subscenes.last())
                .is_some_and(|it| it.entity == entity && it.requests.level == LevelPlace::Incoming);
            let is_level = draft.get::<Level>().is_some() && !is_incoming;
            if (is_level || draft.get::<Persistent>().is_some()) && !draft.adds::<ChildOf>(world) {
                draft.push(world, ChildOf(root));
            }
            draft.insert(world, entity);
        };
        for order in save.write(world, &entities, &mut Anchors::default(), insert) {
            order.apply(world);
        }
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

    memories.put_in_place(world);
    for saved in &subscenes {
        resume(world, saved);
    }
    if target.is_none() {
        Records::of(world).apply_to(None, Transition::RestoreEnded(Stage::Ready));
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
    let assets =
        scene.and_then(|scene| HeldAssets::start(world, &scene.preload, &scene.source).ok());

    Records::of(world).apply(entity, Transition::RestoreEnded(stage));
    // One that has never entered gets its id when it does, since its source's may be in use until then.
    if world.get::<crate::stable_id::StableId>(entity).is_some() {
        choose_memory(world, entity);
    }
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
        super::models::resume(world, entity);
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
