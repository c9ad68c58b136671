//! One reading of a subscene's source, with the assets that it needs.

use bevy_ecs::prelude::*;

#[cfg(feature = "bevy_world_serialization")]
use crate::models::{self, Model};
use crate::{content::Content, error::LoadError, job::Job, progress::Tally, source::SceneSource};

pub(crate) struct Fetch {
    pub source: SceneSource,
    pub purpose: Purpose,
    pub assets: HeldAssets,
    reading: Reading,
    /// How many of the assets were there at the last look.
    pub tally: Tally,
    /// The first model that was not.
    pub awaited_model: Option<String>,
}

/// What a source is read for.
#[derive(PartialEq)]
pub(crate) enum Purpose {
    /// The sections that are not in the world.
    Fill {
        /// Those that were in it when the reading began, and that the content leaves out.
        skipped: Vec<u32>,
    },
    /// All sections, in place of what is loaded.
    Replace,
}

type StartJob = Box<dyn FnOnce(&World) -> Job<Content> + Send + Sync>;

enum Reading {
    /// The source is an asset, which must load before it can be read.
    Waiting(StartJob),
    Running(Job<Content>),
    /// The job's result, while its assets load.
    Read(Content),
    Over,
}

impl Fetch {
    /// Calls `start_job` as soon as there is something to read.
    pub fn start(
        world: &World,
        source: SceneSource,
        purpose: Purpose,
        assets: HeldAssets,
        start_job: impl FnOnce(&World) -> Job<Content> + Send + Sync + 'static,
    ) -> Self {
        let reading = match assets.holds_source() {
            true => Reading::Waiting(Box::new(start_job)),
            false => Reading::Running(start_job(world)),
        };
        Self {
            source,
            purpose,
            assets,
            reading,
            tally: Tally::default(),
            awaited_model: None,
        }
    }

    pub fn is_read(&self) -> bool {
        matches!(self.reading, Reading::Read(_))
    }

    /// The content, once it is read and its assets are there. That includes the models of the
    /// sections for which `awaits_models` holds.
    pub fn finish(
        &mut self,
        world: &mut World,
        awaits_models: impl Fn(&World, u32) -> bool,
    ) -> Result<Option<Content>, LoadError> {
        #[cfg(feature = "bevy_asset")]
        while crate::settings::SubSceneSettings::of(world).blocking
            && !self.advance(world, &awaits_models)?
        {
            crate::assets::advance(world)?;
        }
        if self.advance(world, &awaits_models)?
            && let Reading::Read(content) = core::mem::replace(&mut self.reading, Reading::Over)
        {
            return Ok(Some(content));
        }
        Ok(None)
    }

    /// Returns whether nothing is left to wait for.
    fn advance(
        &mut self,
        world: &World,
        awaits_models: impl Fn(&World, u32) -> bool,
    ) -> Result<bool, LoadError> {
        self.tally = self.assets.preloads(world)?;
        self.awaited_model = None;
        #[cfg(feature = "bevy_world_serialization")]
        self.count_models(world, &Vec::from_iter(self.assets.source.clone()))?;
        self.reading = match core::mem::replace(&mut self.reading, Reading::Over) {
            Reading::Waiting(start) if self.awaited_model.is_none() => {
                Reading::Running(start(world))
            }
            other => other,
        };
        if let Reading::Running(job) = &self.reading
            && let Some(result) = job.poll()
        {
            self.reading = Reading::Read(result?);
        }
        let Reading::Read(content) = &mut self.reading else {
            return Ok(false);
        };
        let mut is_prepared = true;
        for section in content.sections.values_mut() {
            is_prepared &= LoadError::catching(|| section.spawner.prepare(world))?;
        }
        #[cfg(feature = "bevy_world_serialization")]
        {
            let sections = content.sections.iter();
            let sections = sections.filter(|&(&index, _)| awaits_models(world, index));
            let models: Vec<_> = sections.flat_map(|(_, it)| it.spawner.models()).collect();
            self.count_models(world, &models)?;
        }
        #[cfg(not(feature = "bevy_world_serialization"))]
        let _ = awaits_models;
        Ok(is_prepared && self.tally.is_complete())
    }

    #[cfg(feature = "bevy_world_serialization")]
    fn count_models(&mut self, world: &World, models: &[Model]) -> Result<(), LoadError> {
        let status = models::status(world, models)?;
        self.tally = self.tally + status.tally;
        self.awaited_model = self.awaited_model.take().or(status.awaited);
        Ok(())
    }
}

/// Handles that keep a subscene's preloaded assets alive, and its source if that is an asset.
#[derive(Default)]
pub(crate) struct HeldAssets {
    #[cfg(feature = "bevy_asset")]
    preloads: Vec<bevy_asset::UntypedHandle>,
    #[cfg(feature = "bevy_world_serialization")]
    source: Option<Model>,
}

impl HeldAssets {
    #[cfg_attr(
        not(feature = "bevy_world_serialization"),
        allow(unused_variables, reason = "no source is an asset then")
    )]
    pub fn start(world: &World, paths: &[String], source: &SceneSource) -> Result<Self, LoadError> {
        #[cfg(not(feature = "bevy_asset"))]
        if !paths.is_empty() {
            return Err(LoadError::needs_feature("bevy_asset"));
        }
        Ok(Self {
            #[cfg(feature = "bevy_asset")]
            preloads: crate::assets::preload(world, paths)?,
            #[cfg(feature = "bevy_world_serialization")]
            source: (source.world_asset_path(world))
                .map(|path| Model::load(world, &path))
                .transpose()?,
        })
    }

    fn holds_source(&self) -> bool {
        #[cfg(feature = "bevy_world_serialization")]
        return self.source.is_some();
        #[cfg(not(feature = "bevy_world_serialization"))]
        false
    }

    #[cfg(feature = "bevy_asset")]
    fn preloads(&self, world: &World) -> Result<Tally, LoadError> {
        (world.get_resource()).map_or(Ok(Tally::default()), |server| {
            crate::assets::count_loaded(server, &self.preloads)
        })
    }

    #[cfg(not(feature = "bevy_asset"))]
    fn preloads(&self, _: &World) -> Result<Tally, LoadError> {
        Ok(Tally::default())
    }
}
