//! The versions of the format and of the game that a save states.

use serde::{Deserialize, Deserializer};

use crate::error::{LoadError, LoadErrorKind};

/// The latest version of the save format.
pub(crate) const FORMAT_VERSION: u32 = 2;

/// The fields of a header that decide whether and how the rest is read.
#[derive(Deserialize, Clone, Copy)]
#[serde(rename = "SaveHeader")]
pub(super) struct Versions {
    pub version: u64,
    #[serde(default, deserialize_with = "present")]
    pub game_version: Option<u32>,
}

fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u32>, D::Error> {
    u32::deserialize(from).map(Some)
}

impl Versions {
    /// Reads the header of a text alone, and returns the text before it too.
    pub fn find(text: &str) -> Option<(Self, &str)> {
        text.match_indices("SaveHeader\"").find_map(|(at, name)| {
            let before = &text[..at];
            let is_ours = before.ends_with('"') || before.ends_with("\"bevy_lifespan::");
            let value = text[at + name.len()..].trim_start().strip_prefix(':');
            let mut from = ron::Deserializer::from_str(value.filter(|_| is_ours)?).ok()?;
            Some((Self::deserialize(&mut from).ok()?, before))
        })
    }

    /// The version of the game that wrote the save, if a game of version `own` can read it.
    pub fn check(self, own: u32) -> Result<u32, LoadError> {
        let cause = match (self.version, self.game_version) {
            (1, None) => return Ok(0),
            (1..=2, Some(game)) if game <= own => return Ok(game),
            (1..=2, Some(game)) => format!(
                "this save is from a newer version of the game, {game}. This one is {own} \
                 (`save_version`)"
            ),
            (2, None) => "this save claims format version 2, but has no `game_version`".into(),
            (version, _) => format!(
                "this save has format version {version}, and this release reads versions 1 and \
                 {FORMAT_VERSION}"
            ),
        };
        Err(LoadError::new(LoadErrorKind::WrongFormat, cause))
    }
}
