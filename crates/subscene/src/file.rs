//! Reads `.scn.ron` text into checked content, away from the world.

mod decode;
mod document;
mod facts;
mod outline;
mod parse;
mod read;
mod validate;
mod value;
mod watch;

use std::collections::{BTreeMap, VecDeque};

use bevy_asset::AssetServer;
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;

pub(crate) use {
    document::{Document, FileSection, Role, Value, map_entities},
    outline::check_nesting,
    watch::watch_for_changes,
};

use crate::{
    content::{Content, ResourceClaim, Section},
    error::{LoadError, LoadErrorKind},
    format::SaveHeader,
    settings::SubSceneSettings,
    source::{Origin, SceneSource},
    subscene::{LoadSubScene, SubScene},
};
use document::Spot;

/// The version of the save format that this release writes, and the latest that it reads.
pub(crate) const FORMAT_VERSION: u32 = 1;

/// Options whose own limit lies safely behind that of [`check_nesting`].
pub(crate) fn ron_options(settings: &SubSceneSettings) -> ron::Options {
    ron::Options::default().with_recursion_limit(settings.max_nesting.saturating_mul(4))
}

/// What reading needs from the world, so that it can go on without it.
pub(crate) struct Reader {
    registry: AppTypeRegistry,
    server: Option<AssetServer>,
    settings: SubSceneSettings,
}

impl Reader {
    pub fn new(world: &World) -> Self {
        Self {
            registry: world.get_resource().cloned().unwrap_or_default(),
            server: world.get_resource().cloned(),
            settings: SubSceneSettings::of(world),
        }
    }

    /// Reads an authored scene.
    pub async fn scene(&self, source: &SceneSource) -> Result<Content, LoadError> {
        let text = self.text(source).await?;
        let mut document = self.parse(&text)?;
        if document.header.is_some() {
            let cause = "this is a save. Open it with `restore_game` or `restore_subscene`";
            return Err(LoadError::new(LoadErrorKind::WrongFormat, cause));
        }
        document.drop_runtime_state();
        if let Some(key) = self.find_endless_nesting(source, &document).await {
            let cause = "this subscene leads back to the file that contains it, so it contains \
                         itself";
            let error = LoadError::new(LoadErrorKind::ContainsItself, cause);
            return Err(self.locate(&text, Spot::of::<SubScene>(key), error));
        }

        let claim = |value: &Value| ResourceClaim {
            type_path: value.facts.path,
            line: self.line_of(&text, Spot::resource(value)),
        };
        let resources = document.resources.iter().map(claim).collect();
        let sections = self
            .validate(&text, document)?
            .into_iter()
            .map(|(index, section)| {
                let entities = section.entities.len();
                let spawner = Box::new(section);
                (index, Section { entities, spawner })
            });
        Ok(Content {
            sections: sections.collect(),
            resources,
        })
    }

    /// Reads a save. It enters whole, so it is one section.
    pub async fn save(&self, source: &SceneSource) -> Result<(SaveHeader, FileSection), LoadError> {
        let text = self.text(source).await?;
        let mut document = self.parse(&text)?;
        let header = document.header.take().ok_or_else(|| {
            let cause = "this is no save, since it has no `bevy_lifespan::SaveHeader`. Load a \
                         scene as a `SubScene`";
            LoadError::new(LoadErrorKind::WrongFormat, cause)
        })?;
        for entity in &mut document.entities {
            entity.section = 0;
        }
        Ok((
            header,
            self.validate(&text, document)?
                .remove(&0)
                .unwrap_or_default(),
        ))
    }

    fn validate(
        &self,
        text: &str,
        document: Document,
    ) -> Result<BTreeMap<u32, FileSection>, LoadError> {
        validate::into_sections(document).map_err(|(spot, error)| self.locate(text, spot, error))
    }

    /// The entity whose subscene would, by itself or through others, load `source` again.
    ///
    /// The loader would refuse that inner load too, but only after the outer had entered.
    async fn find_endless_nesting(&self, source: &SceneSource, outer: &Document) -> Option<Entity> {
        let mut open: VecDeque<_> = self_loading(outer).collect();
        let mut seen = std::collections::BTreeSet::new();
        while let Some((key, inner)) = open.pop_front() {
            if inner.is_same(source) {
                return Some(key);
            }
            let name = match &inner.0 {
                Origin::File(path) => path.canonicalize().ok().filter(|path| path.is_file()),
                Origin::Asset(path) => Some(path.into()),
                _ => None,
            };
            // Any other fault in it is for its own load to report.
            if name.is_some_and(|name| seen.insert(name))
                && let Ok(text) = self.text(&inner).await
                && text.contains(&format!("{}\"", SubScene::short_type_path()))
                && let Ok(document) = self.parse(&text)
            {
                open.extend(self_loading(&document).map(|(_, source)| (key, source)));
            }
        }
        None
    }
}

/// The subscenes in `document` that load without being asked, by their entity's key.
fn self_loading(document: &Document) -> impl Iterator<Item = (Entity, SceneSource)> {
    document.entities.iter().filter_map(|entity| {
        let scene = entity.get::<SubScene>()?;
        let loads = scene.load_at_start || entity.get() == Some(&LoadSubScene::ENABLED);
        loads.then(|| (entity.key, scene.source.clone()))
    })
}
