//! Reads what the game asks of a subscene from its components, and writes its stage back to them.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{
    DestroyEntity, Enableable, PauseGame, PauseMode, Remains, internal::is_ghost,
};

use super::{memory, outbox};
use crate::{
    events::SubSceneChanged,
    fetch::Fetch,
    progress::{self, Tally},
    record::{Record, Records},
    sections::SubSceneSections,
    settings::SubSceneSettings,
    subscene::{LoadSubScene, SubScene, SubSceneState},
};

/// Whether the subscene should be loaded.
pub(super) fn is_wanted(world: &World, entity: Entity) -> bool {
    let role = world.get_resource().copied().unwrap_or_default();
    (world.get::<SubScene>(entity)).is_some_and(|scene| scene.is_for_role(role))
        && is_switched_on(world, entity)
        && !is_dying(world, entity)
}

pub(super) fn is_switched_on(world: &World, entity: Entity) -> bool {
    (world.get::<LoadSubScene>(entity)).is_some_and(Enableable::is_enabled)
}

pub(super) fn switch_off(world: &mut World, entity: Entity) {
    if let Some(mut load) = world.get_mut::<LoadSubScene>(entity) {
        load.set_if_neq(LoadSubScene::default());
    }
}

pub(super) fn is_dying(world: &World, entity: Entity) -> bool {
    let is_marked = (world.get::<DestroyEntity>(entity)).is_some_and(Enableable::is_enabled);
    (is_marked && !is_ghost(world, entity)) || world.get::<Remains>(entity).is_some()
}

/// The subscene's source as an error names it.
pub(super) fn source_name(world: &World, entity: Entity) -> String {
    let scene = world.get::<SubScene>(entity);
    scene.map_or_else(|| format!("entity {entity}"), |it| it.source.to_string())
}

/// The wanted sections, in order, with whether each is in the world.
fn wanted_sections(world: &World, entity: Entity) -> impl Iterator<Item = (u32, usize, bool)> {
    let known = Record::get(world, entity).map(|record| &record.load.sections);
    (known.into_iter().flatten())
        .filter(move |(index, _)| is_section_wanted(world, entity, **index))
        .map(|(&index, status)| (index, status.entities, status.loaded))
}

pub(super) fn is_section_wanted(world: &World, entity: Entity, section: u32) -> bool {
    let sections = world.get::<SubSceneSections>(entity);
    let request = sections.and_then(|sections| sections.requests.get(&section).copied());
    let by_default = || (world.get::<SubScene>(entity)).is_some_and(|it| !it.sections_on_request);
    section == 0 || request.unwrap_or_else(by_default)
}

/// The sections that are wanted and are not in the world, in order.
pub(super) fn missing(world: &World, entity: Entity) -> impl Iterator<Item = u32> {
    wanted_sections(world, entity).filter_map(|(index, _, is_in)| (!is_in).then_some(index))
}

fn progress(world: &World, entity: Entity, record: &Record) -> f32 {
    let load = &record.load;
    let (mut entered, mut all) = (0.0, 0.0);
    for (index, entities, is_in) in wanted_sections(world, entity) {
        let wait = load.model_waits.iter().find(|wait| wait.section == index);
        // Spawning the models is one more step after loading them.
        let share = wait.map_or(f32::from(is_in), |it| {
            (it.tally + Tally::one(false)).share()
        });
        all += entities as f32;
        entered += entities as f32 * share;
    }
    let assets = (load.fetch.as_ref()).map_or(load.assets, |fetch| fetch.tally);
    let is_read = load.fetch.as_ref().is_none_or(Fetch::is_read);
    let now = progress::combine(assets, is_read, entered / all.max(1.0));
    // A load finds more to do as it goes: sections are requested, and models name others.
    match record.published.state {
        SubSceneState::Loading { progress: before } => now.max(before),
        _ => now,
    }
}

/// Notes that a section has entered or left.
pub(super) fn set_section_loaded(world: &mut World, entity: Entity, section: u32, loaded: bool) {
    let load = &mut Record::get_mut(world, entity).load;
    (load.model_waits).retain(|wait| loaded || wait.section != section);
    let Some(status) = (load.sections.get_mut(&section)).filter(|it| it.loaded != loaded) else {
        return;
    };
    status.loaded = loaded;
    let status = *status;
    if let Some(mut sections) = world.get_mut::<SubSceneSections>(entity) {
        sections.known.insert(section, status);
    }
}

/// Brings the list in `SubSceneSections` up to date.
pub(super) fn publish_sections(world: &mut World, entity: Entity) {
    let both = Record::get(world, entity).zip(world.get::<SubSceneSections>(entity));
    let changed = both.filter(|(record, shown)| record.load.sections != shown.known);
    if let Some(known) = changed.map(|(record, _)| record.load.sections.clone())
        && let Some(mut sections) = world.get_mut::<SubSceneSections>(entity)
    {
        sections.known = known;
    }
}

/// Shows the stage on the subscene's entity and in the pause, and posts the change.
pub(super) fn publish(world: &mut World, entity: Entity) {
    publish_sections(world, entity);
    let Some(record) = Record::get(world, entity) else {
        return;
    };
    let state = record
        .stage()
        .public_state(|| progress(world, entity, record));
    let scene = world.get::<SubScene>(entity);
    // One that was loaded when its entity went has still to be emptied.
    let is_over = scene.is_none() && record.stage().is_at_rest() && !record.stage().is_loaded();
    let pauses = record.stage().is_loading()
        && scene.is_some_and(|it| it.required || (it.wait_for_load && !record.ever_loaded))
        && SubSceneSettings::of(world).pause_for_required;

    let published = &mut Record::get_mut(world, entity).published;
    let before = core::mem::replace(&mut published.state, state.clone());
    if core::mem::replace(&mut published.holds_pause, pauses) != pauses {
        let mut pause = world.get_resource_or_init::<PauseGame>();
        if pauses {
            pause.hold(entity, PauseMode::Full);
        } else {
            pause.release(entity);
        }
    }
    // The end of a load or an unload is told even if there is no component left to show it.
    let is_off =
        |it: &SubSceneState| matches!(it, SubSceneState::Unloaded | SubSceneState::Failed(_));
    let has_ended = is_off(&state) && !is_off(&before);
    if state.publish(world, entity) || has_ended {
        outbox::post(world, move |world| {
            world.trigger(SubSceneChanged { entity, state });
        });
    }
    if is_over && let Some(record) = Records::of(world).all.remove(&entity) {
        memory::subscene_ended(world, &record);
    }
}

/// Whether the loader has more to do for the subscene, even if nothing else changes.
pub(super) fn is_busy(world: &World, entity: Entity) -> bool {
    Record::get(world, entity).is_some_and(|record| {
        !record.stage().is_at_rest()
            || record.load.fetch.is_some()
            || !record.load.model_waits.is_empty()
            || !record.removal.sections.is_empty()
            || missing(world, entity).next().is_some()
    })
}
