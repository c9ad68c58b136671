//! What a comparison finds.

use core::fmt;

use bevy_lifespan_inspect::EntityLabel;

/// The first thing in which a restored game differs from the game that was saved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// How many frames both had played since the restore.
    pub frame: u32,
    /// The entity in the original game, or in the restored one if only that has it. A resource
    /// has none.
    pub entity: Option<EntityLabel>,
    /// The type path of the component or resource, or `None` if a whole entity is missing. Only
    /// Bevy's `debug` feature names a type that is not reflected.
    pub component: Option<String>,
    /// The way to the value inside it, such as `.translation.x`. It is empty for the whole.
    pub field: String,
    /// What the original game has there.
    pub original: String,
    /// What the restored game has there.
    pub restored: String,
    pub(super) advice: &'static str,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in frame {} after the restore, ", self.frame)?;
        match (&self.component, &self.entity) {
            (Some(name), Some(entity)) => write!(f, "`{name}{}` of {entity}", self.field),
            (Some(name), None) => write!(f, "the resource `{name}{}`", self.field),
            (None, Some(entity)) => write!(f, "entity {entity}"),
            (None, None) => write!(f, "something"),
        }?;
        write!(
            f,
            " is {} in the original game and {} in the restored one. {}",
            self.original, self.restored, self.advice,
        )
    }
}

impl core::error::Error for Difference {}
