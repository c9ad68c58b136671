//! From a request to checked content.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::Enableable;

use super::{LoadGate, Loader, Record, job::Job, missing, resources};
use crate::{
    content::Content,
    error::{LastFailures, LoadError, LoadErrorKind},
    events::SubSceneFailed,
    level::Levels,
    membership::outer_subscenes,
    sections::{SectionStatus, SubSceneSections},
    settings::SubSceneSettings,
    source::{NamedSources, Origin, SceneSource},
    subscene::{LoadSubScene, SubScene},
};

/// Subscenes that were asked to reload.
#[derive(Resource, Default)]
pub(super) struct Reloads(pub Vec<Entity>);

/// Handles that keep a subscene's preloaded assets alive.
#[derive(Default)]
pub(super) struct HeldAssets(#[cfg(feature = "bevy_asset")] Vec<bevy_asset::UntypedHandle>);

/// One reading of a subscene's source.
pub(super) struct Fetch {
    source: SceneSource,
    job: Job<Content>,
    content: Option<Content>,
    assets: HeldAssets,
    /// Whether the content takes the place of what is loaded.
    replaces: bool,
    /// The sections that were in the world when it began, and that its content leaves out.
    skipped: Vec<u32>,
}

impl Loader {
    pub(super) fn advance_fetch(&mut self, world: &mut World, entity: Entity, record: &mut Record) {
        let Some(scene) = world.get::<SubScene>(entity).cloned() else {
            return;
        };
        if let Err(error) = self.try_advance(world, entity, record, &scene) {
            self.fail(world, entity, record, error.in_file(&scene.source));
        }
    }

    fn try_advance(
        &mut self,
        world: &mut World,
        entity: Entity,
        record: &mut Record,
        scene: &SubScene,
    ) -> Result<(), LoadError> {
        let reloads = core::mem::take(&mut record.wants_reload);
        let replaces = reloads || record.fetch.as_ref().is_some_and(|fetch| fetch.replaces);
        // Further sections must fit those that are in the world.
        let accepted = record.source.as_ref().filter(|_| !replaces);
        let source = accepted.unwrap_or(&scene.source);
        let starts = match &record.fetch {
            Some(fetch) => !fetch.source.is_same(source),
            None => lacks_content(world, entity, record),
        };
        if starts || reloads {
            record.fetch = Some(Fetch::start(world, entity, scene, source, replaces)?);
        }
        let Some(fetch) = record.fetch.as_mut().filter(|_| self.entry_follows) else {
            return Ok(());
        };
        if let Some(mut gate) = world.get_resource_mut::<LoadGate>() {
            if let Some(cause) = gate.failing.remove(&entity) {
                return Err(LoadError::new(LoadErrorKind::Source, cause));
            }
            if gate.held.contains(&entity) {
                return Ok(());
            }
        }
        match fetch.finish(world)? {
            Some(content) => self.accept(world, entity, record, content),
            None => Ok(()),
        }
    }

    /// The last check. After it, the old level or the old members go.
    fn accept(
        &mut self,
        world: &mut World,
        entity: Entity,
        record: &mut Record,
        content: Content,
    ) -> Result<(), LoadError> {
        let levels = world
            .get_resource::<Levels>()
            .filter(|l| l.incoming == Some(entity));
        let is_next_level = levels.is_some();
        if !content.resources.is_empty() {
            let replaced = [Some(entity), levels.and_then(Levels::active)];
            let limit = SubSceneSettings::of(world).max_nesting;
            let is_replaced = |&(&other, _): &(&Entity, _)| {
                let around = [other].into_iter().chain(outer_subscenes(world, other));
                around
                    .take(limit)
                    .any(|subscene| replaced.contains(&Some(subscene)))
            };
            let leaving = self
                .records
                .iter()
                .filter(is_replaced)
                .map(|(_, other)| other);
            let leaving = leaving
                .chain([&*record])
                .flat_map(|other| &other.memory.resources);
            resources::check(
                world,
                entity,
                &content.resources,
                &leaving.collect::<Vec<_>>(),
            )?;
        }

        let Some(fetch) = record.fetch.take() else {
            return Ok(());
        };
        if fetch.replaces {
            record.begin_emptying(world, entity);
        }
        record.assets = fetch.assets;
        record.source = Some(fetch.source);
        if let Some(mut sections) = world.get_mut::<SubSceneSections>(entity) {
            let was_skipped = |index| fetch.skipped.binary_search(&index).is_ok();
            sections
                .known
                .retain(|&index, status| status.loaded || was_skipped(index));
            for (&index, section) in &content.sections {
                sections.known.entry(index).or_insert(SectionStatus {
                    entities: section.entities,
                    loaded: false,
                });
            }
        }
        record.drop_content();
        record.content = Some(content);

        if is_next_level && let Some(old) = Levels::activate(world, entity) {
            self.end_level(world, old);
        }
        Ok(())
    }

    /// Gives up what was being loaded, and keeps what is in the world.
    pub(super) fn fail(
        &mut self,
        world: &mut World,
        entity: Entity,
        record: &mut Record,
        error: LoadError,
    ) {
        log::error!("{error}");
        let was_reload = record.fetch.take().is_some_and(|fetch| fetch.replaces);
        if !record.memory.loaded {
            record.drop_content();
            record.begin_emptying(world, entity);
            record.error = Some(error.clone());
            if let Some(mut load) = world.get_mut::<LoadSubScene>(entity) {
                load.disable();
            }
        } else if !was_reload {
            // Or it would be read again in each frame.
            let unreadable: Vec<_> = missing(world, entity).collect();
            if let Some(mut sections) = world.get_mut::<SubSceneSections>(entity) {
                unreadable
                    .into_iter()
                    .for_each(|section| sections.release(section));
            }
        }
        self.later(move |world| {
            world.trigger(SubSceneFailed {
                entity,
                error: error.clone(),
            });
            let is_next_level = Levels::incoming(world.resource()) == Some(entity);
            let is_retried = world
                .get::<LoadSubScene>(entity)
                .is_some_and(Enableable::is_enabled);
            if is_next_level && !is_retried {
                Levels::cancel_incoming(world);
                world.resource_mut::<LastFailures>().swap = Some(error);
            }
        });
    }
}

/// Entering uses a section's content up, so streaming it in again reads the source again.
fn lacks_content(world: &World, entity: Entity, record: &Record) -> bool {
    let has = |section| {
        record
            .content
            .as_ref()
            .is_some_and(|c| c.sections.contains_key(&section))
    };
    let is_unread = world
        .get::<SubSceneSections>(entity)
        .is_some_and(|all| all.known.is_empty());
    is_unread || !missing(world, entity).all(has)
}

impl Fetch {
    fn start(
        world: &World,
        entity: Entity,
        scene: &SubScene,
        source: &SceneSource,
        replaces: bool,
    ) -> Result<Self, LoadError> {
        check_nesting(world, entity, source)?;
        let sections = world.get::<SubSceneSections>(entity).filter(|_| !replaces);
        let loaded: Vec<_> = (sections.into_iter())
            .flat_map(|sections| sections.iter().filter(|&index| sections.is_loaded(index)))
            .collect();
        let assets = HeldAssets::start(world, &scene.preload)?;
        let read = read(world, NamedSources::resolve(world, source)?);
        let skipped = loaded.clone();
        let job = Job::start(world, async move {
            let mut content = read.await?;
            content
                .sections
                .retain(|index, _| loaded.binary_search(index).is_err());
            content.resources.retain(|_| loaded.is_empty());
            Ok(content)
        });
        Ok(Self {
            source: source.clone(),
            skipped,
            job,
            content: None,
            assets,
            replaces,
        })
    }

    /// The content, once it is read and its assets are there.
    fn finish(&mut self, world: &mut World) -> Result<Option<Content>, LoadError> {
        if let Some(result) = self.job.poll() {
            self.content = Some(result?);
        }
        let Some(content) = &mut self.content else {
            return Ok(None);
        };
        let mut is_prepared = |world: &World| {
            let mut sections = content.sections.values_mut();
            let assets_are_loaded = self.assets.are_loaded(world)?;
            sections.try_fold(assets_are_loaded, |all, s| {
                Ok(all & LoadError::catching(|| s.spawner.prepare(world))?)
            })
        };
        #[cfg(feature = "bevy_asset")]
        while SubSceneSettings::of(world).blocking && !is_prepared(world)? {
            crate::assets::advance(world);
        }
        let is_prepared: Result<bool, LoadError> = is_prepared(world);
        Ok(if is_prepared? {
            self.content.take()
        } else {
            None
        })
    }
}

fn read(
    world: &World,
    source: SceneSource,
) -> impl Future<Output = Result<Content, LoadError>> + use<> {
    #[cfg(feature = "bevy_world_serialization")]
    let reader = crate::file::Reader::new(world);
    #[cfg(not(feature = "bevy_world_serialization"))]
    let _ = world;
    async move {
        if let Origin::Code(build) = &source.0 {
            return build();
        }
        #[cfg(feature = "bevy_world_serialization")]
        return reader.scene(&source).await;
        #[cfg(not(feature = "bevy_world_serialization"))]
        Err(needs_feature("bevy_world_serialization"))
    }
}

#[cfg(not(feature = "bevy_world_serialization"))]
fn needs_feature(feature: &str) -> LoadError {
    let cause = format!("this needs the `{feature}` feature of `bevy_lifespan`");
    LoadError::new(LoadErrorKind::NotSetUp, cause)
}

/// Refuses a subscene that is inside one with the same source, or too deep inside any.
fn check_nesting(world: &World, entity: Entity, source: &SceneSource) -> Result<(), LoadError> {
    let limit = SubSceneSettings::of(world).max_nesting;
    for (depth, outer) in outer_subscenes(world, entity).enumerate() {
        if world
            .get::<SubScene>(outer)
            .is_some_and(|outer| outer.source.is_same(source))
        {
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

#[cfg(feature = "bevy_asset")]
impl HeldAssets {
    pub fn start(world: &World, paths: &[String]) -> Result<Self, LoadError> {
        crate::assets::preload(world, paths).map(Self)
    }

    fn are_loaded(&self, world: &World) -> Result<bool, LoadError> {
        (world.get_resource()).map_or(Ok(true), |server| {
            crate::assets::are_loaded(server, &self.0)
        })
    }
}

#[cfg(not(feature = "bevy_asset"))]
impl HeldAssets {
    pub fn start(_: &World, paths: &[String]) -> Result<Self, LoadError> {
        paths
            .is_empty()
            .then_some(Self())
            .ok_or_else(|| needs_feature("bevy_asset"))
    }

    fn are_loaded(&self, _: &World) -> Result<bool, LoadError> {
        Ok(true)
    }
}
