//! Saved games.

mod extract;
mod restore;
mod select;
mod write;

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use bevy_ecs::prelude::*;

pub(crate) use restore::Restores;

use crate::{ext::sealed::Sealed, source::SceneSource, subscene::SubScene};

/// The type paths of the resources that belong to a saved game.
#[derive(Resource, Default)]
pub(crate) struct SavedResources(pub BTreeSet<&'static str>);

/// A save in memory. It can be sent to a task, and written there.
#[derive(Clone, Debug)]
pub struct SavedGame {
    text: Arc<str>,
    skipped_components: Vec<String>,
    unmapped_components: Vec<String>,
    cut_references: usize,
}

/// Why nothing was saved. A file that was there is whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The entity has no `SubScene`.
    #[error("entity {entity} is not a subscene")]
    #[non_exhaustive]
    NotASubScene {
        /// The entity.
        entity: Entity,
    },
    /// A value has no form that a file can hold.
    #[error("a value cannot be saved: {cause}")]
    #[non_exhaustive]
    Unwritable {
        /// The fault in words.
        cause: String,
    },
    /// The save is past `SubSceneSettings::max_bytes`, so it could not be restored.
    #[error("the save is larger than the limit of {limit} bytes (`SubSceneSettings::max_bytes`)")]
    #[non_exhaustive]
    TooLarge {
        /// The limit.
        limit: u64,
    },
    /// The file could not be written.
    #[error("{}: cannot be written: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
}

impl SavedGame {
    /// Writes the save to `path`, whole or not at all. It makes the folder if need be.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let path = path.as_ref();
        write::atomically(path, self.text.as_bytes()).map_err(|source| SaveError::Io {
            path: path.to_owned(),
            source,
        })
    }

    /// The save as `.scn.ron` text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The components that were left out because reflection cannot write them. Names
    /// need the `debug` feature; without it, each is told by an entity that has it.
    pub fn skipped_components(&self) -> &[String] {
        &self.skipped_components
    }

    /// The types that hold an `Entity` in a field without `#[entities]`. It will name the wrong
    /// entity after a restore.
    pub fn unmapped_components(&self) -> &[String] {
        &self.unmapped_components
    }

    /// How many references were to living entities outside the save. Such a parent or owner is
    /// left out, and any other reference comes back as `Entity::PLACEHOLDER`.
    pub fn cut_references(&self) -> usize {
        self.cut_references
    }
}

impl From<SavedGame> for SceneSource {
    fn from(save: SavedGame) -> Self {
        Self::text(save.text)
    }
}

/// Saves from a [`World`]. Commands that still wait in a phase buffer are not saved.
pub trait SaveExt: Sealed {
    /// Saves the participating entities, the subscenes with their members, the persistent
    /// entities, all that these own, and the resources named with `save_resource`.
    ///
    /// Services, a client's ghosts and entities with `NotSaved` are left out.
    fn save_game(&self) -> Result<SavedGame, SaveError>;

    /// Saves one subscene: its members, what they own, and the subscenes inside it.
    ///
    /// What would survive its unload, such as a persistent entity, is left out.
    fn save_subscene(&self, subscene: Entity) -> Result<SavedGame, SaveError>;
}

impl SaveExt for World {
    fn save_game(&self) -> Result<SavedGame, SaveError> {
        extract::save(self, &select::game(self), None)
    }

    fn save_subscene(&self, subscene: Entity) -> Result<SavedGame, SaveError> {
        self.get::<SubScene>(subscene)
            .ok_or(SaveError::NotASubScene { entity: subscene })?;
        extract::save(self, &select::subscene(self, subscene), Some(subscene))
    }
}
