//! What a binding looks for, and what it has found.

use core::{
    any::type_name,
    fmt,
    hash::{Hash, Hasher},
    sync::atomic::AtomicUsize,
};

use bevy_ecs::{component::ComponentId, entity::EntityIndexSet, prelude::*};
use bevy_lifespan_core::Remains;

/// Where a binding looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BindingKind {
    /// On the behavior's own entity: a `&T` or `&mut T` argument.
    Own,
    /// See [`Ancestor`](super::Ancestor).
    Ancestor,
    /// See [`Descendant`](super::Descendant).
    Descendant,
    /// See [`InScene`](super::InScene).
    InScene,
    /// See [`Tagged`](super::Tagged).
    Tagged,
    /// See [`Service`](super::Service).
    Service,
    /// See [`SceneManager`](super::SceneManager).
    SceneManager,
}

impl BindingKind {
    /// Whether its matches are the same for every entity of a scene, or of the world.
    pub(crate) fn is_indexed(self) -> bool {
        !matches!(self, Self::Own | Self::Ancestor | Self::Descendant)
    }

    pub(crate) fn is_by_scene(self) -> bool {
        matches!(self, Self::InScene | Self::SceneManager)
    }
}

/// What a binding looks for. It reads as a phrase: "a `Health` on an ancestor".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BindingInfo {
    /// Where it looks.
    pub kind: BindingKind,
    /// The type name of the component, or of the tag if it asks for no other.
    pub component: &'static str,
    /// The type name of the tag, for [`BindingKind::Tagged`].
    pub tag: Option<&'static str>,
}

impl fmt::Display for BindingInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let component = self.component;
        match self.kind {
            BindingKind::Own => write!(f, "a `{component}` on its own entity"),
            BindingKind::Ancestor => write!(f, "a `{component}` on an ancestor"),
            BindingKind::Descendant => write!(f, "a `{component}` on a descendant"),
            BindingKind::InScene => write!(f, "a `{component}` on another entity of its scene"),
            BindingKind::Service => write!(f, "the service `{component}`"),
            BindingKind::SceneManager => write!(f, "the scene manager `{component}`"),
            BindingKind::Tagged => match self.tag.filter(|&tag| tag != component) {
                Some(tag) => write!(f, "a `{component}` on another entity tagged `{tag}`"),
                None => write!(f, "another entity tagged `{component}`"),
            },
        }
    }
}

/// A component, with a name that does not depend on Bevy's `debug` feature.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Named {
    pub(crate) id: ComponentId,
    name: &'static str,
}

impl PartialEq for Named {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Hash for Named {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Named {
    pub(crate) fn of<C: Component>(world: &mut World) -> Self {
        Self {
            id: world.register_component::<C>(),
            name: type_name::<C>(),
        }
    }
}

/// What a binding looks for, and where. It has a component, a tag or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub(crate) kind: BindingKind,
    pub(crate) component: Option<Named>,
    pub(crate) tag: Option<Named>,
}

impl Target {
    /// The components that an entity must have.
    pub(crate) fn ids(&self) -> impl Iterator<Item = ComponentId> {
        self.component.iter().chain(&self.tag).map(|named| named.id)
    }

    /// The component whose state matters, if it is a behavior.
    pub(crate) fn main(&self) -> Named {
        (self.component.or(self.tag)).expect("only `Tagged` may go without a component")
    }

    pub(crate) fn matches(&self, entity: EntityRef) -> bool {
        self.ids().all(|id| entity.contains_id(id)) && !entity.contains::<Remains>()
    }

    pub(crate) fn is_on(&self, world: &World, entity: Entity) -> bool {
        (world.get_entity(entity)).is_ok_and(|entity| self.matches(entity))
    }

    pub(crate) fn info(&self) -> BindingInfo {
        BindingInfo {
            kind: self.kind,
            component: self.main().name,
            tag: self.tag.map(|tag| tag.name),
        }
    }
}

/// One binding of a type. The callbacks that name the same target share it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub target: Target,
    pub is_many: bool,
    pub is_required: bool,
    pub is_needed_to_load: bool,
}

/// What a slot resolved to.
#[derive(Debug)]
pub(crate) enum Link {
    One(Option<Entity>),
    Many(Box<ManyLink>),
}

#[derive(Debug)]
pub(crate) struct ManyLink {
    pub entities: EntityIndexSet,
    /// How many at the front are known to be gone, so that no removal tests them again.
    pub gone: AtomicUsize,
}

impl Link {
    pub fn many(entities: impl IntoIterator<Item = Entity>) -> Self {
        Self::Many(Box::new(ManyLink {
            entities: entities.into_iter().collect(),
            gone: AtomicUsize::new(0),
        }))
    }

    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        let (one, many) = match self {
            Self::One(one) => (*one, None),
            Self::Many(many) => (None, Some(many.entities.iter().copied())),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }
}
