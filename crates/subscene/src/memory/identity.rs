//! What a member of a source is known by, so that it is found again after the source was edited.

use serde::{Deserialize, Serialize};

use crate::stable_id::StableHasher;

/// A member as its source described it.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    pub key: u64,
    /// Its `StableName`, or else its `Name`.
    pub name: Option<String>,
    /// Hashes of its components' type paths, sorted.
    pub types: Vec<u16>,
    /// A hash of its values, and of those of its owners.
    pub content: u64,
}

/// The short form of an [`Identity`]. It is all that is kept of a member that has not changed.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark(pub u16, pub u16, pub u16);

impl Identity {
    pub fn type_hash(path: &str) -> u16 {
        StableHasher::of_text(path) as u16
    }

    pub fn mark(&self) -> Mark {
        let kind = match &self.name {
            Some(name) => StableHasher::of_text(name) as u16 | 1,
            None => StableHasher::of_numbers(self.types.iter().map(|&ty| ty.into())) as u16 & !1,
        };
        let key = StableHasher::of_numbers([self.key]);
        Mark(key as u16, kind, self.content as u16)
    }

    /// What a report calls it.
    pub fn label(&self) -> String {
        (self.name.clone()).unwrap_or_else(|| format!("the member with the key {}", self.key))
    }
}

impl Mark {
    pub fn key(self) -> u16 {
        self.0
    }

    /// From the name, or else from the types.
    pub fn kind(self) -> u16 {
        self.1
    }

    pub fn content(self) -> u16 {
        self.2
    }

    pub fn is_named(self) -> bool {
        self.kind() & 1 != 0
    }
}
