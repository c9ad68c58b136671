//! Where a subscene's content comes from.

#[cfg(feature = "bevy_scene")]
mod bsn;
mod code;
mod drafts;

use core::fmt;
use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, ReflectDeserialize, ReflectSerialize};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error as _};

pub use code::{SceneBuilder, SceneEntities, SceneEntity};

use crate::{
    content::Content,
    error::{LoadError, LoadErrorKind},
};

/// Where a subscene's content comes from. Cloning is cheap.
///
/// In a file it is written `File("path")`, `Asset("path")`, `WorldAsset("path")`, `Text("…")` or
/// `Named("name")`.
///
/// Making a source reads nothing. That happens on a task pool for each load, so a missing file
/// shows as [`SubSceneFailed`](crate::SubSceneFailed) later. To save a subscene that is built by
/// `code` or `bsn`, give its source a [name](Self::named).
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let row_of_trees = SceneSource::code(|scene| {
///     for _ in 0..3 {
///         scene.spawn((Lifecycle::default(), Name::new("tree")));
///     }
///     Ok(())
/// });
///
/// let mut game = Harness::default();
/// let avenue = game.world_mut().spawn(SubScene::new(row_of_trees)).id();
/// game.load(avenue).unwrap();
/// assert_eq!(game.world().resource::<LifecycleStats>().births, 3);
/// ```
#[derive(Reflect, Clone)]
#[reflect(opaque, Clone, Debug, Serialize, Deserialize)]
#[type_path = "bevy_lifespan"]
pub struct SceneSource(pub(crate) Origin);

#[derive(Clone)]
pub(crate) enum Origin {
    File(PathBuf),
    Asset(String),
    WorldAsset(String),
    Text(Arc<str>),
    Bytes(Arc<[u8]>),
    Named(String),
    Code(Arc<dyn Fn() -> Result<Content, LoadError> + Send + Sync>),
}

impl SceneSource {
    /// Content that `build` describes. It runs on a task pool for each load, and must describe the
    /// same entities each time for sections to find one another.
    pub fn code(build: impl Fn(&mut SceneBuilder) -> Result + Send + Sync + 'static) -> Self {
        Self(Origin::Code(Arc::new(move || {
            let mut builder = SceneBuilder::new();
            build(&mut builder).map_err(|error| LoadError::from_source(&error))?;
            builder.finish()
        })))
    }

    /// The source that `add_scene_source` registered under `name`. Unlike code itself, a name can
    /// stand in a scene file or a save.
    pub fn named(name: impl Into<String>) -> Self {
        Self(Origin::Named(name.into()))
    }

    /// A `.scn.ron` file on disk. A relative path starts at the working directory.
    #[cfg(feature = "bevy_world_serialization")]
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self(Origin::File(path.into()))
    }

    /// A `.scn.ron` file that the `AssetServer` finds by this asset path.
    #[cfg(feature = "bevy_world_serialization")]
    pub fn asset(path: impl Into<String>) -> Self {
        Self(Origin::Asset(path.into()))
    }

    /// The `WorldAsset` at this asset path, such as the glTF scene `"room.gltf#Scene0"`. It needs
    /// Bevy's `AssetPlugin` and `WorldSerializationPlugin`.
    ///
    /// Its nodes become the members, and enter as those of a scene file do. Give them gameplay
    /// components with [`add_node_rule`](crate::SubSceneAppExt::add_node_rule): only a node with an
    /// initialize flag is initialized. A node is known by the names from the root down to it, so a
    /// file that is exported again keeps the memory of each node that has kept those names.
    /// The asset is held while the subscene is loaded. Its resources are ignored.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::prelude::*;
    /// fn start(mut commands: Commands) {
    ///     let hall = SceneSource::world_asset("hall.gltf#Scene0");
    ///     commands.swap_level(SubScene::new(hall).required());
    /// }
    /// # bevy_ecs::system::assert_is_system(start);
    /// ```
    #[cfg(feature = "bevy_world_serialization")]
    pub fn world_asset(path: impl Into<String>) -> Self {
        Self(Origin::WorldAsset(path.into()))
    }

    /// The path of the `WorldAsset` that it is, or that it names.
    #[cfg(feature = "bevy_world_serialization")]
    pub(crate) fn world_asset_path(&self, world: &World) -> Option<String> {
        match NamedSources::resolve(world, self).ok()?.0 {
            Origin::WorldAsset(path) => Some(path),
            _ => None,
        }
    }

    /// A `.scn.ron` document in memory.
    #[cfg(feature = "bevy_world_serialization")]
    pub fn text(text: impl Into<Arc<str>>) -> Self {
        Self(Origin::Text(text.into()))
    }

    /// What a file would hold: a save in either form, or a `.scn.ron` scene.
    #[cfg(feature = "bevy_world_serialization")]
    pub fn bytes(bytes: impl Into<Arc<[u8]>>) -> Self {
        Self(Origin::Bytes(bytes.into()))
    }

    /// The `bsn!` scene that `build` returns, as one section. It needs Bevy's `ScenePlugin`.
    #[cfg(feature = "bevy_scene")]
    pub fn bsn<S: bevy_scene::Scene>(build: impl Fn() -> S + Send + Sync + 'static) -> Self {
        Self(Origin::Code(Arc::new(move || Ok(bsn::content(build())))))
    }

    /// Whether both would load the same thing, as far as can be told without reading.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Origin::File(a), Origin::File(b)) => {
                a == b
                    || a.canonicalize()
                        .is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
            }
            (Origin::Asset(a), Origin::Asset(b))
            | (Origin::WorldAsset(a), Origin::WorldAsset(b))
            | (Origin::Named(a), Origin::Named(b)) => a == b,
            (Origin::Text(a), Origin::Text(b)) => a == b,
            (Origin::Bytes(a), Origin::Bytes(b)) => a == b,
            (Origin::Code(a), Origin::Code(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl fmt::Display for SceneSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Origin::File(path) => path.display().fmt(f),
            Origin::Asset(name) | Origin::WorldAsset(name) | Origin::Named(name) => {
                f.write_str(name)
            }
            Origin::Text(_) => f.write_str("<text>"),
            Origin::Bytes(_) => f.write_str("<bytes>"),
            Origin::Code(_) => f.write_str("<code>"),
        }
    }
}

impl fmt::Debug for SceneSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SceneSource({self})")
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "SceneSource")]
enum Stored {
    File(PathBuf),
    Asset(String),
    Text(String),
    Named(String),
    Bytes(Vec<u8>),
    WorldAsset(String),
}

impl Serialize for SceneSource {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = match self.0.clone() {
            Origin::File(path) => Stored::File(path),
            Origin::Asset(path) => Stored::Asset(path),
            Origin::WorldAsset(path) => Stored::WorldAsset(path),
            Origin::Text(text) => Stored::Text(text.to_string()),
            Origin::Bytes(bytes) => Stored::Bytes(bytes.to_vec()),
            Origin::Named(name) => Stored::Named(name),
            Origin::Code(_) => {
                return Err(S::Error::custom(
                    "a subscene's source is code, which no file can hold. Register it with \
                     `add_scene_source`, and use `SceneSource::named`",
                ));
            }
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SceneSource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match Stored::deserialize(deserializer)? {
            Stored::File(path) => Origin::File(path),
            Stored::Asset(path) => Origin::Asset(path),
            Stored::WorldAsset(path) => Origin::WorldAsset(path),
            Stored::Text(text) => Origin::Text(text.into()),
            Stored::Bytes(bytes) => Origin::Bytes(bytes.into()),
            Stored::Named(name) => Origin::Named(name),
        }))
    }
}

/// The sources that have a name.
#[derive(Resource, Default)]
pub(crate) struct NamedSources(pub BTreeMap<String, SceneSource>);

impl NamedSources {
    /// `source`, or the one that it names.
    pub fn resolve(world: &World, source: &SceneSource) -> Result<SceneSource, LoadError> {
        let Origin::Named(name) = &source.0 else {
            return Ok(source.clone());
        };
        let found = world.get_resource::<Self>().and_then(|all| all.0.get(name));
        let found = found.filter(|found| !matches!(found.0, Origin::Named(_)));
        found.cloned().ok_or_else(|| {
            let cause = "no source has this name. Register one with `add_scene_source`";
            LoadError::new(LoadErrorKind::NotSetUp, cause)
        })
    }
}
