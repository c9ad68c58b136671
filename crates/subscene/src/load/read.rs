//! From a request to checked content, or to a failure.

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};

use super::{outbox, resources, status, swap};
use crate::{
    content::Content,
    error::{LastFailures, LoadError, LoadErrorKind},
    events::SubSceneFailed,
    fetch::{Fetch, HeldAssets, Purpose},
    job::Job,
    level::Levels,
    membership::{InSubScene, outer_subscenes},
    record::{Record, Records},
    request::AskedBy,
    sections::{SectionStatus, SubSceneSections},
    settings::SubSceneSettings,
    source::{NamedSources, Origin, SceneSource},
    stage::Transition,
    subscene::SubScene,
};

/// Lets a test decide when, and how, a load ends.
#[derive(Resource, Default)]
pub struct LoadGate {
    /// These wait, however ready they are.
    pub held: EntityHashSet,
    /// These fail with this cause, once.
    pub failing: EntityHashMap<String>,
}

/// Starts to read a subscene's source again. A reading that is under way may be out of date.
pub(super) fn start_reload(world: &mut World, entity: Entity, asked_by: AskedBy) {
    let is_wanted = status::is_wanted(world, entity);
    if is_wanted && Records::of(world).apply(entity, Transition::SwitchedOn) {
        // So that it has its event even if a swap or shutdown switches it off in this same step.
        status::publish(world, entity);
    }
    let scene = world.get::<SubScene>(entity);
    let can_reload = is_wanted && Record::stage_of(world, entity).is_on();
    if let Some(source) = scene.filter(|_| can_reload).map(|it| it.source.clone()) {
        Records::of(world).wake(entity);
        start(world, entity, source, Purpose::Replace);
    } else if asked_by == AskedBy::Game {
        let cause = "there is nothing to reload: the subscene is off, gone or being restored";
        let error = LoadError::new(LoadErrorKind::Cancelled, cause)
            .in_file(status::source_name(world, entity));
        outbox::post(world, move |world| {
            world.trigger(SubSceneFailed { entity, error });
        });
    }
}

/// Starts to read the source if a wanted section has no content, or if the source was changed.
pub(super) fn keep_reading(world: &mut World, entity: Entity) {
    let (Some(record), Some(scene)) = (Record::get(world, entity), world.get::<SubScene>(entity))
    else {
        return;
    };
    let load = &record.load;
    let replaces = (load.fetch.as_ref()).is_some_and(|fetch| fetch.purpose == Purpose::Replace);
    let accepted = load.source.as_ref().filter(|_| !replaces);
    let source = accepted.unwrap_or(&scene.source);
    // Entering uses a section's content up, so streaming it in again reads the source again.
    let has =
        |section| (load.content.as_ref()).is_some_and(|it| it.sections.contains_key(&section));
    let starts = match &load.fetch {
        Some(fetch) => !fetch.source.is_same(source),
        None => !load.sections.contains_key(&0) || !status::missing(world, entity).all(has),
    };
    if starts {
        let loaded = load.sections.iter().filter(|(_, status)| status.loaded);
        let purpose = if replaces {
            Purpose::Replace
        } else {
            let skipped = loaded.map(|(&index, _)| index).collect();
            Purpose::Fill { skipped }
        };
        let source = source.clone();
        start(world, entity, source, purpose);
    }
}

fn start(world: &mut World, entity: Entity, source: SceneSource, purpose: Purpose) {
    let (skipped, fault) = match &purpose {
        Purpose::Fill { skipped } => (skipped.clone(), Fault::OfSections),
        Purpose::Replace => (Vec::new(), Fault::OfReload),
    };
    let started = check_nesting(world, entity, &source).and_then(|()| {
        #[cfg(feature = "bevy_transform")]
        crate::placement::check(world, entity)?;
        let scene = world.get::<SubScene>(entity);
        let assets = HeldAssets::start(world, scene.map_or(&[], |scene| &scene.preload), &source)?;
        Ok((assets, NamedSources::resolve(world, &source)?))
    });
    let (assets, resolved) = match started {
        Ok(started) => started,
        Err(error) => return fail(world, entity, fault, error.in_file(source)),
    };
    let fetch = Fetch::start(world, source, purpose, assets, move |world| {
        let read = read(world, entity, resolved);
        Job::start(world, async move {
            let mut content = read.await?;
            (content.sections).retain(|index, _| skipped.binary_search(index).is_err());
            content.resources.retain(|_| skipped.is_empty());
            Ok(content)
        })
    });
    Records::of(world).note_progress(entity);
    Record::get_mut(world, entity).load.fetch = Some(fetch);
}

/// Takes the content if it is there. From then on, the old level or the old members go.
pub(super) fn accept_if_read(world: &mut World, entity: Entity) {
    let Some(mut fetch) = Record::get_mut(world, entity).load.fetch.take() else {
        return;
    };
    match checked_content(world, entity, &mut fetch) {
        Ok(Some(content)) => accept(world, entity, fetch, content),
        Ok(None) => Record::get_mut(world, entity).load.fetch = Some(fetch),
        Err(error) => {
            let fault = match fetch.purpose {
                Purpose::Fill { .. } => Fault::OfSections,
                Purpose::Replace => Fault::OfReload,
            };
            fail(world, entity, fault, error.in_file(&fetch.source));
        }
    }
}

fn checked_content(
    world: &mut World,
    entity: Entity,
    fetch: &mut Fetch,
) -> Result<Option<Content>, LoadError> {
    if let Some(mut gate) = world.get_resource_mut::<LoadGate>() {
        if let Some(cause) = gate.failing.remove(&entity) {
            return Err(LoadError::new(LoadErrorKind::Source, cause));
        }
        if gate.held.contains(&entity) {
            return Ok(None);
        }
    }
    let before = fetch.tally;
    let content = fetch.finish(world, |world, section| {
        (world.get::<SubScene>(entity)).is_some_and(|scene| scene.wait_for_models)
            && status::is_section_wanted(world, entity, section)
    })?;
    if fetch.tally != before {
        Records::of(world).note_progress(entity);
    }
    if let Some(content) = content.as_ref().filter(|it| !it.resources.is_empty()) {
        let leaving = replaced_resources(world, entity);
        resources::check(world, entity, &content.resources, &leaving)?;
    }
    Ok(content)
}

/// The resources that go before the content of `entity` enters.
fn replaced_resources(world: &World, entity: Entity) -> Vec<&String> {
    let levels = (world.get_resource::<Levels>()).filter(|_| swap::is_incoming(world, entity));
    let replaced = [Some(entity), levels.and_then(Levels::active)];
    let limit = SubSceneSettings::of(world).max_nesting;
    let is_replaced = |&(&other, record): &(&Entity, &Record)| {
        let around = [other].into_iter().chain(outer_subscenes(world, other));
        !record.resources.is_empty() && around.take(limit).any(|it| replaced.contains(&Some(it)))
    };
    let records = world.resource::<Records>().all.iter().filter(is_replaced);
    records.flat_map(|(_, record)| &record.resources).collect()
}

fn accept(world: &mut World, entity: Entity, fetch: Fetch, content: Content) {
    let (transition, skipped) = match fetch.purpose {
        Purpose::Fill { skipped } => (Transition::SourceRead, skipped),
        Purpose::Replace => (Transition::ReplacementRead, Vec::new()),
    };
    Records::of(world).apply(entity, transition);
    let record = Record::get_mut(world, entity);
    record.assets = fetch.assets;
    let load = &mut record.load;
    load.source = Some(fetch.source);
    load.assets = fetch.tally;
    (load.sections).retain(|index, status| status.loaded || skipped.binary_search(index).is_ok());
    for (&index, section) in &content.sections {
        load.sections.entry(index).or_insert(SectionStatus {
            entities: section.entities,
            loaded: false,
        });
    }
    load.set_content(Some(content));
    status::publish_sections(world, entity);
    if swap::is_incoming(world, entity) {
        swap::activate(world, entity);
    }
}

/// What could not be read, or could not enter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fault {
    OfSections,
    OfReload,
}

/// Fails a load. A subscene that is loaded keeps what it has in the world.
pub(super) fn fail(world: &mut World, entity: Entity, fault: Fault, error: LoadError) {
    log::error!("{error}");
    if Records::of(world).apply(entity, Transition::Fault(error.clone())) {
        status::switch_off(world, entity);
        // The subscene around it must not wait for a retry, which may fail again without end.
        let outer = world.get::<InSubScene>(entity).map(|of| of.subscene);
        if let Some(outer) = outer.and_then(|outer| Records::of(world).all.get_mut(&outer)) {
            outer.load.awaited_inner.retain(|&inner| inner != entity);
        }
    } else if fault == Fault::OfSections {
        // Or they would be read again in each frame.
        let unreadable: Vec<_> = status::missing(world, entity).collect();
        if let Some(mut sections) = world.get_mut::<SubSceneSections>(entity) {
            unreadable.into_iter().for_each(|it| sections.release(it));
        }
    }
    let event = SubSceneFailed {
        entity,
        error: error.clone(),
    };
    outbox::post(world, |world| world.trigger(event));
    outbox::post(world, move |world| {
        if swap::is_incoming(world, entity) && !status::is_switched_on(world, entity) {
            swap::drop_incoming(world);
            world.get_resource_or_init::<LastFailures>().swap = Some(error);
        }
    });
}

fn read(
    world: &World,
    entity: Entity,
    source: SceneSource,
) -> impl Future<Output = Result<Content, LoadError>> + use<> {
    #[cfg(feature = "bevy_world_serialization")]
    let reader = crate::file::Reader::new(world)
        .watching((world.get::<SubScene>(entity)).is_some_and(|scene| scene.reload_on_change));
    #[cfg(feature = "bevy_world_serialization")]
    let nodes = (source.world_asset_path(world)).map(|path| crate::file::Nodes::copy(world, path));
    #[cfg(not(feature = "bevy_world_serialization"))]
    let _ = (world, entity);
    async move {
        if let Origin::Code(build) = &source.0 {
            return build();
        }
        #[cfg(feature = "bevy_world_serialization")]
        return match nodes {
            Some(nodes) => reader.nodes(&source, nodes?).await,
            None => reader.scene(&source).await,
        };
        #[cfg(not(feature = "bevy_world_serialization"))]
        Err(LoadError::needs_feature("bevy_world_serialization"))
    }
}

/// Refuses a subscene that is inside one with the same source, or too deep inside any.
fn check_nesting(world: &World, entity: Entity, source: &SceneSource) -> Result<(), LoadError> {
    let limit = SubSceneSettings::of(world).max_nesting;
    for (depth, outer) in outer_subscenes(world, entity).enumerate() {
        if (world.get::<SubScene>(outer)).is_some_and(|outer| outer.source.is_same(source)) {
            let cause = "this subscene contains itself";
            return Err(LoadError::new(LoadErrorKind::ContainsItself, cause));
        }
        if depth + 1 >= limit {
            let cause = format!("subscenes are nested deeper than the limit of {limit}");
            return Err(LoadError::new(LoadErrorKind::PastLimit, cause));
        }
    }
    Ok(())
}
