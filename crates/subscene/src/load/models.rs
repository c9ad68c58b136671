//! Keeps a section that has entered from being initialized until Bevy has spawned its models.
//!
//! The models that a file names have loaded before it enters. Those that code, hooks or a memory
//! add are known only now, so their section may have to wait in the world.

use std::collections::BTreeMap;

use bevy_app::SpawnScene;
use bevy_ecs::{
    entity::{EntityHashSet, EntityIndexSet},
    prelude::*,
};
use bevy_lifespan_core::internal::{HeldBack, is_hidden};
use bevy_world_serialization::{WorldInstance, WorldInstanceSpawner};

use super::{ready::awaits_birth, status};
use crate::{
    assets,
    error::{LoadError, LoadErrorKind},
    membership::{InSubScene, Memberships},
    models::{self, Model, ModelStatus},
    record::{ModelWait, Record, Records},
    sections::SubSceneSections,
    settings::SubSceneSettings,
    stage::Stage,
    subscene::SubScene,
};

/// The members that are held back, by subscene and section. They stay listed when their load is
/// dropped, since some may outlive it.
#[derive(Resource, Default)]
struct Held(BTreeMap<(Entity, u32), Vec<Entity>>);

fn waits_for_models(world: &World, subscene: Entity) -> bool {
    (world.get::<SubScene>(subscene)).is_some_and(|scene| scene.wait_for_models)
}

/// Has a section that has just entered wait, if its subscene asks for that.
pub(super) fn await_section(world: &mut World, of: InSubScene) {
    if waits_for_models(world, of.subscene) {
        let waits = &mut Record::get_mut(world, of.subscene).load.model_waits;
        waits.push(ModelWait {
            section: of.section,
            ..ModelWait::default()
        });
    }
}

/// Has the sections of a restored subscene wait that may have been waiting when it was saved.
pub(super) fn resume(world: &mut World, subscene: Entity) {
    if !waits_for_models(world, subscene) {
        return;
    }
    let is_entering = *Record::stage_of(world, subscene) == Stage::Entering;
    for section in Vec::from_iter(Memberships::sections(world, subscene)) {
        let of = InSubScene::new(subscene).in_section(section);
        if is_entering || (members(world, of).into_iter()).any(|it| awaits_birth(world, it)) {
            await_section(world, of);
        }
    }
}

fn members(world: &mut World, of: InSubScene) -> Vec<Entity> {
    let mut members = Vec::new();
    Memberships::collect(world, of, &mut members);
    members
}

/// Ends the waits that it can, in the order in which the sections entered, and holds the others back.
pub(super) fn advance(world: &mut World, subscene: Entity) -> Result<(), LoadError> {
    let waits = Record::get(world, subscene).map_or(&[][..], |it| &it.load.model_waits);
    let sections: Vec<_> = waits.iter().map(|wait| wait.section).collect();
    let (mut outcome, mut is_first) = (Ok(()), true);
    for section in sections {
        let of = InSubScene::new(subscene).in_section(section);
        let goes_on = outcome.is_ok()
            && status::is_wanted(world, subscene)
            && status::is_section_wanted(world, subscene, section);
        match goes_on.then(|| spawn_models(world, of)) {
            Some(Ok(status)) if is_first && status.awaited.is_none() => {
                end_wait(world, of);
                let held = world.get_resource_mut::<Held>().map(Mut::into_inner);
                let held = held.and_then(|all| all.0.remove(&(subscene, section)));
                release(world, held.unwrap_or_default());
                continue;
            }
            Some(Ok(status)) => note(world, of, status),
            Some(Err(error)) => {
                outcome = Err(error);
                end_wait(world, of);
                // A subscene that is loaded already loses this section alone.
                if Record::stage_of(world, subscene).is_loaded()
                    && let Some(mut sections) = world.get_mut::<SubSceneSections>(subscene)
                {
                    sections.release(section);
                }
            }
            None => {}
        }
        is_first = false;
        hold(world, of);
    }
    outcome
}

fn end_wait(world: &mut World, of: InSubScene) {
    Records::of(world).note_progress(of.subscene);
    let waits = &mut Record::get_mut(world, of.subscene).load.model_waits;
    waits.retain(|wait| wait.section != of.section);
}

fn note(world: &mut World, of: InSubScene, status: ModelStatus) {
    let waits = &mut Record::get_mut(world, of.subscene).load.model_waits;
    if let Some(wait) = waits.iter_mut().find(|wait| wait.section == of.section) {
        wait.awaited = status.awaited;
        if core::mem::replace(&mut wait.tally, status.tally) != status.tally {
            Records::of(world).note_progress(of.subscene);
        }
    }
}

fn hold(world: &mut World, of: InSubScene) {
    let mut new = members(world, of);
    new.retain(|&member| {
        let member = world.get_entity_mut(member).ok();
        let member = member.filter(|it| !it.contains::<HeldBack>());
        member.map(|mut it| _ = it.insert(HeldBack)).is_some()
    });
    let held = &mut world.get_resource_or_init::<Held>().into_inner().0;
    (held.entry((of.subscene, of.section)).or_default()).extend(new);
}

fn release(world: &mut World, members: Vec<Entity>) {
    for member in members {
        if let Ok(mut member) = world.get_entity_mut(member) {
            member.remove::<HeldBack>();
        }
    }
}

/// Releases those that have outlived a load which ended while they waited. Call it after the
/// frame's unloads, so that the others go unseen.
pub(super) fn release_survivors(world: &mut World) {
    let held = world.get_resource_mut::<Held>();
    let Some(mut held) = held.filter(|it| !it.0.is_empty()) else {
        return;
    };
    for (key @ (subscene, section), members) in core::mem::take(&mut held.0) {
        let waits = Record::get(world, subscene).map_or(&[][..], |it| &it.load.model_waits);
        if waits.iter().any(|wait| wait.section == section) {
            world.resource_mut::<Held>().0.insert(key, members);
        } else {
            release(world, members);
        }
    }
}

/// Has Bevy spawn the section's models if their assets are there. None is awaited once all are in.
fn spawn_models(world: &mut World, of: InSubScene) -> Result<ModelStatus, LoadError> {
    let SubSceneSettings {
        blocking,
        max_nesting,
        ..
    } = SubSceneSettings::of(world);
    let mut tried = EntityHashSet::new();
    // Each turn spawns the models one level further in.
    for _ in 0..=max_nesting {
        let members = members(world, of);
        let (models, unspawned) = find_models(world, members);
        let mut status = models::status(world, &models)?;
        while blocking && status.awaited.is_some() {
            assets::advance(world)?;
            status = models::status(world, &models)?;
        }
        if status.awaited.is_some() || unspawned.is_empty() {
            return Ok(status);
        }
        if let Some((_, model)) = unspawned.iter().find(|(root, _)| !tried.insert(*root)) {
            let fault = "has loaded, but Bevy did not spawn it. Are its types registered?";
            return Err(model.error(LoadErrorKind::Asset, fault));
        }
        // Bevy would run it after `Update`, which would then see members that are not initialized.
        let run = |world: &mut World, schedule: &mut Schedule| {
            LoadError::catching(|| {
                schedule.run(world);
                world.flush();
                Ok(())
            })
        };
        if let Ok(Err(panic)) = world.try_schedule_scope(SpawnScene, run) {
            let fault = format_args!("could not be spawned: {}", panic.cause);
            return Err(unspawned[0].1.error(LoadErrorKind::Source, fault));
        }
    }
    let cause = format!("its models are nested deeper than the limit of {max_nesting}");
    Err(LoadError::new(LoadErrorKind::PastLimit, cause))
}

/// The models of `members` and of the nodes of those, and the roots that have no instance yet.
fn find_models(world: &World, members: Vec<Entity>) -> (Vec<Model>, Vec<(Entity, Model)>) {
    let spawner = world.get_resource::<WorldInstanceSpawner>();
    let (mut models, mut unspawned) = (Vec::new(), Vec::new());
    let mut entities = EntityIndexSet::from_iter(members);
    let mut next = 0;
    while let Some(&id) = entities.get_index(next) {
        next += 1;
        // Bevy spawns nothing for a hidden entity.
        let entity = world.get_entity(id).ok();
        let root = entity.and_then(|it| Some((it, Model::of(it)?)));
        let Some((root, model)) = root.filter(|(it, _)| !is_hidden(world, it.archetype())) else {
            continue;
        };
        match spawner.zip(root.get::<WorldInstance>()) {
            Some((spawner, instance)) if spawner.instance_is_ready(**instance) => {
                entities.extend(spawner.iter_instance_entities(**instance));
            }
            _ => unspawned.push((id, model.clone())),
        }
        models.push(model);
    }
    (models, unspawned)
}
