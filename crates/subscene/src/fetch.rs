//! One reading of a subscene's source, with the assets that it needs.

use bevy_ecs::prelude::*;

use crate::{content::Content, error::LoadError, job::Job, source::SceneSource};

pub(crate) struct Fetch {
    pub source: SceneSource,
    pub purpose: Purpose,
    pub job: Job<Content>,
    /// The job's result, while its assets load.
    pub content: Option<Content>,
    pub assets: HeldAssets,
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

impl Fetch {
    /// The content, once it is read and its assets are there.
    pub fn finish(&mut self, world: &mut World) -> Result<Option<Content>, LoadError> {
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
        while crate::settings::SubSceneSettings::of(world).blocking && !is_prepared(world)? {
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

/// Handles that keep a subscene's preloaded assets alive.
#[derive(Default)]
pub(crate) struct HeldAssets(#[cfg(feature = "bevy_asset")] Vec<bevy_asset::UntypedHandle>);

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
            .ok_or_else(|| LoadError::needs_feature("bevy_asset"))
    }

    fn are_loaded(&self, _: &World) -> Result<bool, LoadError> {
        Ok(true)
    }
}
