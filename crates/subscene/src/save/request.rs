//! What to save, in which form, and where to.

use std::path::PathBuf;

use bevy_ecs::prelude::*;

/// The two forms of a save. A restore recognises either.
///
/// See [`SaveRequest`] for an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SaveFormat {
    /// Binary, compressed, and with a checksum.
    #[default]
    Compact,
    /// Bevy's `.scn.ron` text, for reading and editing.
    Text,
}

/// Describes a save for `save_with` or `save_in_background`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let game = Harness::default();
/// let for_a_bug_report = SaveRequest::game().with_format(SaveFormat::Text);
/// let save = game.world().save_with(for_a_bug_report)?;
/// assert!(str::from_utf8(save.bytes()).unwrap().contains("SaveHeader"));
/// # Ok::<(), bevy_lifespan::SaveError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SaveRequest {
    pub(super) subscene: Option<Entity>,
    pub(super) format: SaveFormat,
    pub(super) path: Option<PathBuf>,
}

impl SaveRequest {
    /// What `save_game` saves, in the compact form, as bytes alone.
    pub fn game() -> Self {
        Self {
            subscene: None,
            format: SaveFormat::default(),
            path: None,
        }
    }

    /// What `save_subscene` saves, in the compact form, as bytes alone.
    pub fn subscene(subscene: Entity) -> Self {
        Self {
            subscene: Some(subscene),
            ..Self::game()
        }
    }

    /// Also writes the save to `path`, whole or not at all.
    #[must_use]
    pub fn to_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.path = Some(path.into());
        self
    }

    /// Chooses the form.
    #[must_use]
    pub fn with_format(mut self, format: SaveFormat) -> Self {
        self.format = format;
        self
    }
}
