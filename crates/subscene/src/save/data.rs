//! A finished save, in memory.

use core::fmt;
use std::{path::Path, sync::Arc};

use super::{error::SaveError, report::SaveReport, write::Ticket};
use crate::source::SceneSource;

/// A save in memory, as text. It can be sent to a task, and written there.
#[derive(Clone, Debug)]
pub struct SavedGame {
    pub(super) text: Arc<str>,
    pub(super) report: SaveReport,
}

impl SavedGame {
    /// Writes the save to `path`, whole or not at all. It makes the folder if need be.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        Ticket::take().write(path.as_ref(), self.text.as_bytes())
    }

    /// The save as `.scn.ron` text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// All that the save has left out.
    pub fn report(&self) -> &SaveReport {
        &self.report
    }

    /// See [`SaveReport::skipped_components`].
    pub fn skipped_components(&self) -> &[String] {
        &self.report.skipped_components
    }

    /// See [`SaveReport::unmapped_components`].
    pub fn unmapped_components(&self) -> &[String] {
        &self.report.unmapped_components
    }

    /// See [`SaveReport::cut_references`].
    pub fn cut_references(&self) -> usize {
        self.report.cut_references
    }
}

impl From<SavedGame> for SceneSource {
    fn from(save: SavedGame) -> Self {
        Self::text(save.text)
    }
}

/// A save in memory, in either form. Cloning does not copy the bytes.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// let save = game.world().save_with(SaveRequest::game())?;
/// let in_the_browsers_storage: Vec<u8> = save.bytes().to_vec();
/// let latecomer = game.world_mut().spawn(Lifecycle::default()).id();
///
/// game.world_mut().restore_game(SceneSource::bytes(in_the_browsers_storage));
/// assert!(game.step().world().get_entity(latecomer).is_err());
/// # Ok::<(), bevy_lifespan::SaveError>(())
/// ```
#[derive(Clone)]
pub struct SaveData {
    pub(super) bytes: Arc<[u8]>,
    pub(super) report: SaveReport,
}

impl SaveData {
    /// What a file of this save holds. `SceneSource::bytes` reads it back.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Writes the save to `path`, whole or not at all. It makes the folder if need be.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        Ticket::take().write(path.as_ref(), &self.bytes)
    }

    /// All that the save has left out.
    pub fn report(&self) -> &SaveReport {
        &self.report
    }
}

impl fmt::Debug for SaveData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SaveData")
            .field("len", &self.bytes.len())
            .field("report", &self.report)
            .finish()
    }
}

impl From<SaveData> for SceneSource {
    fn from(save: SaveData) -> Self {
        Self::bytes(save.bytes)
    }
}
