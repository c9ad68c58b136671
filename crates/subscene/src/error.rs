//! Why a load failed.

use core::{any::Any, fmt};

use bevy_ecs::prelude::*;

/// Why a load or a restore failed. It prints as `file:line: cause`.
///
/// It comes with [`SubSceneFailed`](crate::SubSceneFailed) and
/// [`RestoreFailed`](crate::RestoreFailed). Check for [`LoadErrorKind::Cancelled`] before you show
/// it to a player, since nothing was wrong then.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// use bevy_lifespan::LoadErrorKind;
///
/// let mut game = Harness::default();
/// let source = SceneSource::code(|_| Err("the seed is missing".into()));
/// let cave = game.world_mut().spawn(SubScene::new(source)).id();
///
/// let error = game.load(cave).unwrap_err();
/// assert_eq!(error.kind, LoadErrorKind::Source);
/// assert!(error.cause.contains("the seed is missing"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct LoadError {
    /// The file's path, or a description of a source that is no file.
    pub file: String,
    /// Counts from 1, where the fault has a line.
    pub line: Option<usize>,
    /// The kind of fault.
    pub kind: LoadErrorKind,
    /// The fault in words.
    pub cause: String,
}

/// The kinds of [`LoadError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LoadErrorKind {
    /// The file is missing, is a folder, or cannot be read.
    Unreadable,
    /// The file is larger, or nested deeper, than `SubSceneSettings` allows.
    PastLimit,
    /// The text is not a scene: bad encoding or syntax, empty, cut off, or followed by junk.
    Malformed,
    /// A type is not registered as a reflected component or resource.
    UnknownType,
    /// A value lacks a field that has no default.
    MissingField,
    /// Two entities have the same key.
    DuplicateEntity,
    /// A parent or owner is missing, is its own ancestor, or is in a section out of reach.
    BadReference,
    /// The subscene would load itself without end, or a prefab contains itself.
    ContainsItself,
    /// The file would overwrite a resource that exists.
    LiveResource,
    /// An asset to preload, a model, or the `WorldAsset` that is the source failed to load.
    Asset,
    /// The file is of another kind than was asked for, or from a later version of the format or
    /// the game.
    WrongFormat,
    /// The load needs a feature, a plugin or a named source that the app lacks.
    NotSetUp,
    /// The source's own code returned an error or panicked, or a hook or observer panicked while
    /// its entities entered.
    Source,
    /// A migration of an older save returned an error or panicked.
    Migration,
    /// Nothing was wrong with the source. A newer request, a restore or shutdown has overtaken the
    /// request, or there was nothing to reload.
    Cancelled,
    /// A browser cannot do this: read a file on disk, or wait for an asset in a blocking load.
    Unsupported,
}

/// The failures that leave no entity to carry them, until the next request of their kind.
#[derive(Resource, Default)]
pub struct LastFailures {
    /// Of `swap_level`.
    pub swap: Option<LoadError>,
    /// Of `restore_game` or `restore_subscene`.
    pub restore: Option<LoadError>,
}

impl LoadError {
    /// An error whose file is filled in by [`Self::in_file`].
    pub(crate) fn new(kind: LoadErrorKind, cause: impl fmt::Display) -> Self {
        Self {
            file: String::new(),
            line: None,
            kind,
            cause: cause.to_string().trim_end().to_owned(),
        }
    }

    #[cfg(not(feature = "bevy_world_serialization"))]
    pub(crate) fn needs_feature(feature: &str) -> Self {
        let cause = format!("this needs the `{feature}` feature of `bevy_lifespan`");
        Self::new(LoadErrorKind::NotSetUp, cause)
    }

    pub(crate) fn cannot_block() -> Self {
        let cause = "a blocking load cannot wait for an asset in a browser. Turn \
                     `SubSceneSettings::blocking` off";
        Self::new(LoadErrorKind::Unsupported, cause)
    }

    /// Names the file, unless the fault is in another that is named already.
    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        if self.file.is_empty() {
            self.file = file.to_string();
        }
        self
    }

    /// Puts the error on the line on which `text` ends.
    #[cfg(feature = "bevy_world_serialization")]
    pub(crate) fn after(self, text: &[u8]) -> Self {
        let line = Some(text.iter().filter(|&&byte| byte == b'\n').count() + 1);
        Self { line, ..self }
    }

    /// Runs users' code, in which a panic counts as a failed load.
    pub(crate) fn catching<T>(run: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        let outcome = std::panic::catch_unwind(core::panic::AssertUnwindSafe(run));
        outcome.unwrap_or_else(|payload| Err(Self::from_panic(payload)))
    }

    pub(crate) fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        let cause = format!("the loader panicked: {}", text.unwrap_or("no message"));
        Self::new(LoadErrorKind::Source, cause)
    }

    /// For a source's own error. Its `Display` would add a backtrace.
    pub(crate) fn from_source(error: &BevyError) -> Self {
        let text = error.to_string();
        Self::new(
            LoadErrorKind::Source,
            text.lines().next().unwrap_or_default(),
        )
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}
