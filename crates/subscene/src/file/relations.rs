//! Reads and changes both sides of a relationship, whatever its types are.

use core::{any::TypeId, ptr::NonNull};
use std::sync::OnceLock;

use bevy_ecs::{
    component::{ComponentCloneBehavior, ComponentInfo, Components},
    prelude::*,
    ptr::Ptr,
    relationship::RelationshipAccessor,
};
use bevy_reflect::{PartialReflect, ReflectMut, ReflectRef};

use super::shape::{field, field_mut, fields};

/// What a component is to a file.
pub(crate) enum Role {
    Plain,
    /// A relationship, such as `ChildOf`.
    Link(Link),
    /// Its other side, such as `Children`. The links fill it, and it gives their order.
    List(List),
    /// Bevy derives it at run time, and skips it when it loads a file.
    Derived,
}

pub(crate) struct Link {
    /// Where in the component its owner is.
    offset: usize,
}

pub(crate) struct List {
    /// The type of the links that fill it.
    pub link: TypeId,
    own_type: TypeId,
    iter: for<'a> unsafe fn(Ptr<'a>) -> Box<dyn Iterator<Item = Entity> + 'a>,
    /// Which field holds the members. Bevy does not tell, so a list with members has to.
    field: OnceLock<usize>,
}

impl Role {
    pub fn of(info: &ComponentInfo, components: &Components) -> Self {
        match info.relationship_accessor() {
            Some(&RelationshipAccessor::Relationship {
                entity_field_offset: offset,
                ..
            }) => Self::Link(Link { offset }),
            Some(&RelationshipAccessor::RelationshipTarget {
                iter, relationship, ..
            }) => {
                let link = components.get_info(relationship).and_then(|i| i.type_id());
                link.zip(info.type_id())
                    .map_or(Self::Plain, |(link, own_type)| {
                        Self::List(List {
                            link,
                            own_type,
                            iter,
                            field: OnceLock::new(),
                        })
                    })
            }
            None => match Link::without_list(info) {
                Some(link) => Self::Link(link),
                None if matches!(info.clone_behavior(), ComponentCloneBehavior::Ignore) => {
                    Self::Derived
                }
                None => Self::Plain,
            },
        }
    }
}

impl Link {
    /// A link whose list is not reflected, and so cannot be registered by us. Until it is, Bevy
    /// shows the link as a relationship in its debug text alone.
    fn without_list(info: &ComponentInfo) -> Option<Self> {
        let text = format!("{info:?}");
        let (_, rest) = text.split_once("Relationship { entity_field_offset: ")?;
        let offset = rest.split_once(',')?.0.parse().ok()?;
        Some(Self { offset })
    }

    pub fn owner(&self, link: &dyn PartialReflect) -> Option<Entity> {
        let place = core::ptr::from_ref(link).addr() + self.offset;
        let entities = || fields(link).filter_map(|field| field.try_downcast_ref::<Entity>());
        let at_place = entities().find(|&entity| core::ptr::from_ref(entity).addr() == place);
        // A dynamic value has no layout.
        at_place.or_else(|| entities().next()).copied()
    }
}

impl List {
    pub fn members(&self, list: &dyn PartialReflect) -> Vec<Entity> {
        let any = list.try_as_reflect().map(|list| list.as_any());
        let Some(any) = any.filter(|&any| any.type_id() == self.own_type) else {
            return Vec::new();
        };
        #[expect(unsafe_code, reason = "Bevy has no safe way to read any list")]
        // SAFETY: `iter` is Bevy's own for `own_type`, and `any` is a live value of that type.
        let members: Vec<_> = unsafe { (self.iter)(Ptr::new(NonNull::from(any).cast())) }.collect();
        if self.field.get().is_none()
            && !members.is_empty()
            && let Some(index) = fields(list).position(|field| holds_exactly(field, &members))
        {
            _ = self.field.set(index);
        }
        members
    }

    /// Returns whether the list now has just these members. Its other fields stay.
    pub fn set_members(&self, list: &mut dyn PartialReflect, members: &[Entity]) -> bool {
        (list.try_as_reflect().is_some() && self.members(list) == members)
            || (self.field.get())
                .and_then(|&index| field_mut(list, index))
                .is_some_and(|collection| fill(collection, members))
    }

    /// Whether it holds anything besides its members.
    pub fn has_other_fields(list: &dyn PartialReflect) -> bool {
        field(list, 1).is_some()
    }
}

fn holds_exactly(collection: &dyn PartialReflect, members: &[Entity]) -> bool {
    let expected = members.iter().map(Some);
    match collection.reflect_ref() {
        ReflectRef::List(all) => all.iter().map(|e| e.try_downcast_ref()).eq(expected),
        ReflectRef::Set(all) => all.iter().map(|e| e.try_downcast_ref()).eq(expected),
        _ => match field(collection, 0) {
            Some(inner) => holds_exactly(inner, members),
            None => expected.eq([collection.try_downcast_ref()]),
        },
    }
}

fn fill(collection: &mut dyn PartialReflect, members: &[Entity]) -> bool {
    match collection.reflect_mut() {
        ReflectMut::List(all) => {
            all.drain();
            members.iter().for_each(|&one| all.push(Box::new(one)));
        }
        ReflectMut::Set(all) => {
            all.drain();
            (members.iter()).for_each(|&one| _ = all.insert_boxed(Box::new(one)));
        }
        _ => match collection.try_downcast_mut() {
            Some(only) => *only = members.first().copied().unwrap_or(Entity::PLACEHOLDER),
            None => return field_mut(collection, 0).is_some_and(|inner| fill(inner, members)),
        },
    }
    true
}
