//! Reads a source into checked content, away from the world.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bevy_ecs::prelude::*;
use bevy_lifespan_core::Prefab;
use bevy_reflect::TypePath;

use super::{
    authored::{authored_text, parse_authored},
    compact,
    container::is_compact,
    context::ReadContext,
    decode::decode,
    document::{Document, Spot, Value},
    prefab::{PrefabCache, Resolver, expand, into_prefab},
    queue::SaveQueue,
    section::FileSection,
    text::TextFile,
    validate::into_sections,
    world_asset::Nodes,
};
use crate::{
    content::{Content, ResourceClaim, Section},
    error::{LoadError, LoadErrorKind},
    format::SaveHeader,
    source::{Origin, SceneSource},
    subscene::{LoadSubScene, SubScene},
};

pub(crate) struct Reader {
    context: ReadContext,
    saves: Option<SaveQueue>,
    prefabs: PrefabCache,
    watches_prefabs: bool,
}

impl Reader {
    pub fn new(world: &World) -> Self {
        Self {
            context: ReadContext::new(world),
            saves: world.get_resource().cloned(),
            prefabs: world.get_resource().cloned().unwrap_or_default(),
            watches_prefabs: false,
        }
    }

    /// Sets whether the prefab files that it meets are read again when they change.
    pub fn watching(mut self, watches_prefabs: bool) -> Self {
        self.watches_prefabs = watches_prefabs;
        self
    }

    fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.context, &self.prefabs, self.watches_prefabs)
    }

    /// Makes a prefab, and tells which files it is made of. It reads those that are not cached, and
    /// if it `rereads`, that at `path` too.
    pub async fn prefab(
        &self,
        path: &str,
        rereads: bool,
    ) -> Result<(Prefab, Vec<String>), LoadError> {
        let mut files = self.resolver();
        files.prefab(path, rereads).await?;
        Ok((into_prefab(path, &files)?, files.into_paths()))
    }

    /// Reads an authored scene.
    pub async fn scene(&self, source: &SceneSource) -> Result<Content, LoadError> {
        let bytes = self.context.bytes(source).await?;
        let text = authored_text(&bytes)?;
        let file = TextFile::open(&self.context, &text)?;
        let mut document = parse_authored(&file)?;
        let mut prefabs = self.resolver();
        if prefabs.scene(source, Some(&file), &document).await? {
            expand(&mut document, &prefabs)?;
        }
        if let Some(key) = self.find_endless_nesting(source, &document).await {
            let cause = "this subscene leads back to the file that contains it, so it contains \
                         itself";
            let error = LoadError::new(LoadErrorKind::ContainsItself, cause);
            return Err(file.locate(Spot::of::<SubScene>(key), error));
        }

        let claim = |value: &Value| ResourceClaim {
            type_path: value.facts.path,
            line: file.line_of(Spot::resource(value)),
        };
        let resources = document.resources.iter().map(claim).collect();
        let sections = into_sections(document).map_err(|(spot, error)| file.locate(spot, error))?;
        Ok(into_content(sections, resources))
    }

    /// Reads the nodes of the `WorldAsset` that `source` names.
    pub async fn nodes(&self, source: &SceneSource, nodes: Nodes) -> Result<Content, LoadError> {
        let mut document = nodes.into_document()?;
        let mut prefabs = self.resolver();
        if prefabs.scene(source, None, &document).await? {
            expand(&mut document, &prefabs)?;
        }
        let sections = into_sections(document).map_err(|(_, error)| error)?;
        Ok(into_content(sections, Vec::new()))
    }

    /// Reads a save in either form.
    pub async fn save(&self, source: &SceneSource) -> Result<(SaveHeader, FileSection), LoadError> {
        // A quick load must find what the quick save before it wrote.
        if let (Some(saves), Origin::File(_) | Origin::Asset(_)) = (&self.saves, &source.0) {
            saves.run_all();
        }
        let bytes = self.context.bytes(source).await?;
        if is_compact(&bytes) {
            return into_save(compact::parse(&self.context, &bytes)?, |_, error| error);
        }
        let text = decode(&bytes)?;
        let file = TextFile::open(&self.context, &text)?;
        into_save(file.parse()?, |spot, error| file.locate(spot, error))
    }

    /// The entity whose subscene would, by itself or through others, load `source` again.
    ///
    /// The loader would refuse that inner load too, but only after the outer had entered.
    async fn find_endless_nesting(&self, source: &SceneSource, outer: &Document) -> Option<Entity> {
        let mut open: VecDeque<_> = self_loading(outer).collect();
        let mut seen = BTreeSet::new();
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
                && let Ok(bytes) = self.context.bytes(&inner).await
                && let Ok(text) = decode(&bytes)
                && text.contains(&format!("{}\"", SubScene::short_type_path()))
                && let Ok(document) = TextFile::open(&self.context, &text).and_then(|f| f.parse())
            {
                open.extend(self_loading(&document).map(|(_, source)| (key, source)));
            }
        }
        None
    }
}

fn into_content(sections: BTreeMap<u32, FileSection>, resources: Vec<ResourceClaim>) -> Content {
    let sections = sections.into_iter().map(|(index, section)| {
        let entities = section.entities.len();
        let spawner = Box::new(section);
        (index, Section { entities, spawner })
    });
    Content {
        sections: sections.collect(),
        resources,
    }
}

/// A save enters whole, so it is one section.
fn into_save(
    mut document: Document,
    locate: impl Fn(Spot, LoadError) -> LoadError,
) -> Result<(SaveHeader, FileSection), LoadError> {
    let header = document.header.clone().ok_or_else(|| {
        let cause = "this is no save, since it has no `bevy_lifespan::SaveHeader`. Load a scene \
                     as a `SubScene`";
        LoadError::new(LoadErrorKind::WrongFormat, cause)
    })?;
    for entity in &mut document.entities {
        entity.section = 0;
    }
    let mut sections = into_sections(document).map_err(|(spot, error)| locate(spot, error))?;
    Ok((header, sections.remove(&0).unwrap_or_default()))
}

/// The subscenes in `document` that load without being asked, by their entity's key.
fn self_loading(document: &Document) -> impl Iterator<Item = (Entity, SceneSource)> {
    document.entities.iter().filter_map(|entity| {
        let scene = entity.get::<SubScene>()?;
        let loads = scene.load_at_start || entity.get() == Some(&LoadSubScene::ENABLED);
        loads.then(|| (entity.key, scene.source.clone()))
    })
}
