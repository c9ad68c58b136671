//! How messages name entities.

use core::fmt::{self, Write};

use bevy_ecs::{component::ComponentId, prelude::*};

/// A message lists this many things, and counts the rest.
const LISTED: usize = 10;

/// An entity with the [`Name`] that it had. It displays as `12v0 "Grenade"`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct EntityLabel {
    /// The entity, which may be gone.
    pub entity: Entity,
    /// Its name, if it had one.
    pub name: Option<String>,
}

impl EntityLabel {
    /// Labels `entity` with its present name.
    pub fn new(world: &World, entity: Entity) -> Self {
        Self::named(entity, world.get::<Name>(entity).map(Name::as_str))
    }

    pub(crate) fn named(entity: Entity, name: Option<&str>) -> Self {
        let name = name.map(str::to_owned);
        Self { entity, name }
    }
}

impl fmt::Display for EntityLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{} {name:?}", self.entity),
            None => write!(f, "{}", self.entity),
        }
    }
}

/// The first few of `items` with commas between them, and how many more there are.
pub fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let mut items = items.into_iter();
    let first: Vec<_> = (items.by_ref().take(LISTED))
        .map(|item| item.to_string())
        .collect();
    let mut text = first.join(", ");
    if let more @ 1.. = items.count() {
        _ = write!(text, " and {more} more");
    }
    text
}

/// The path of a component's type, from Bevy's `debug` feature or from the type registry.
pub(crate) fn component_path(world: &World, id: ComponentId) -> Option<String> {
    let info = world.components().get_info(id)?;
    let registered = || {
        let registry = world.get_resource::<AppTypeRegistry>()?.read();
        Some(registry.get_type_info(info.type_id()?)?.type_path().into())
    };
    // Without the feature, every name is the same sentence.
    let has_name = info.name().contains("::");
    has_name
        .then(|| info.name().to_string())
        .or_else(registered)
}

/// A type's name without the path in front of it.
pub(crate) fn without_module(type_name: &str) -> &str {
    let outer = type_name.split('<').next().unwrap_or_default();
    &type_name[outer.rfind("::").map_or(0, |at| at + 2)..]
}

/// A type's name without any path, such as `(Shot, Fuse)`.
pub(crate) fn without_modules(type_name: &str) -> String {
    let parts = type_name.split_inclusive(['<', '>', '(', ')', '[', ']', ' ', '&']);
    (parts.map(|part| part.rsplit("::").next().unwrap_or(part))).collect()
}
