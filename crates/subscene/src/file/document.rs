//! The content of a file or a save, apart from any world.

use core::any::TypeId;
use std::{collections::BTreeSet, sync::Arc};

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_reflect::{PartialReflect, Reflect, TypeRegistry};

use super::{
    facts::{ComponentFacts, Form},
    references::FoundBy,
    relations::Role,
    shape::copy,
    stored::Codec,
};
use crate::format::SaveHeader;

#[derive(Default)]
pub(crate) struct Document {
    pub header: Option<SaveHeader>,
    pub resources: Vec<Value>,
    pub entities: Vec<FileEntity>,
    /// Where each key is in `entities`.
    pub positions: EntityHashMap<u32>,
    /// What a lenient restore has passed over.
    pub skipped: BTreeSet<String>,
}

pub(crate) struct FileEntity {
    pub key: Entity,
    pub section: u32,
    pub values: Vec<Value>,
    /// The flags and markers of an entity that was read from a compact save, which are not in `values`.
    /// Neighbors with equal ones share them: they would be a quarter of a large save's memory.
    pub(super) flags: Option<Arc<Vec<Value>>>,
}

/// One component or resource.
pub(crate) struct Value {
    /// Of its real type, unless that needs a world to be built.
    pub data: Box<dyn PartialReflect>,
    pub facts: Arc<ComponentFacts>,
}

/// A place in a file: one type, of an entity or among the resources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Spot {
    pub entity: Option<Entity>,
    pub ty: TypeId,
}

impl Spot {
    pub fn of<T: 'static>(key: Entity) -> Self {
        Self {
            entity: Some(key),
            ty: TypeId::of::<T>(),
        }
    }

    pub fn resource(value: &Value) -> Self {
        Self {
            entity: None,
            ty: value.facts.id,
        }
    }
}

impl FileEntity {
    pub fn new(key: Entity, values: Vec<Value>) -> Self {
        Self {
            key,
            section: 0,
            values,
            flags: None,
        }
    }

    /// Takes the flags out of `values`, and shares those of `neighbor` if they are equal.
    pub(super) fn take_flags(values: &mut Vec<Value>, neighbor: Option<&Self>) -> Arc<Vec<Value>> {
        let is_equal = |(a, b): (&Value, &Value)| {
            a.facts.id == b.facts.id && a.data.reflect_partial_eq(&*b.data) == Some(true)
        };
        let own = || values.iter().filter(|value| value.is_flag());
        let shared = neighbor.and_then(|neighbor| neighbor.flags.as_ref());
        match shared.filter(|all| own().count() == all.len() && own().zip(&***all).all(is_equal)) {
            Some(shared) => {
                values.retain(|value| !value.is_flag());
                shared.clone()
            }
            None => {
                let can_share = |value: &mut Value| value.is_flag() && value.try_clone().is_some();
                Arc::new(values.extract_if(.., can_share).collect())
            }
        }
    }

    /// All its components.
    pub(super) fn take_values(&mut self) -> impl Iterator<Item = Value> {
        let flags = self.flags.iter().flat_map(|flags| flags.iter());
        (core::mem::take(&mut self.values).into_iter()).chain(flags.filter_map(Value::try_clone))
    }

    /// It does not find flags.
    pub fn get<T: Reflect>(&self) -> Option<&T> {
        let is_it = |value: &&Value| value.facts.id == TypeId::of::<T>();
        self.values.iter().find(is_it)?.data.try_downcast_ref()
    }

    pub fn get_mut<T: Reflect>(&mut self) -> Option<&mut T> {
        let is_it = |value: &&mut Value| value.facts.id == TypeId::of::<T>();
        self.values.iter_mut().find(is_it)?.data.try_downcast_mut()
    }
}

impl Value {
    /// Whether it is too small to hold an entity, a handle or a float.
    fn is_flag(&self) -> bool {
        size_of_val(&*self.data) < 4
            && matches!(
                (&self.facts.role, &self.facts.form),
                (Role::Plain, Form::Own { .. })
            )
    }

    fn try_clone(&self) -> Option<Self> {
        let data = self.data.reflect_clone().ok()?.into_partial_reflect();
        let facts = self.facts.clone();
        Some(Self { data, facts })
    }

    /// Makes a value that was copied from the world into one like those that are read from a file.
    /// The two differ for a `serde` form.
    pub fn into_read_form(mut self) -> Option<Self> {
        if let Form::Stored(form) = &self.facts.form
            && let Codec::Serde { to_component, .. } = &form.codec
        {
            self.data = to_component(self.data)?;
        }
        Some(self)
    }

    /// A copy of a value that was read, in the form that is written.
    pub fn written(&self, registry: &TypeRegistry) -> Option<Self> {
        let data = if let Form::Stored(form) = &self.facts.form
            && let Codec::Serde { to_form, .. } = &form.codec
        {
            to_form(&*self.data)?
        } else {
            copy(&*self.data, registry)?
        };
        let facts = self.facts.clone();
        Some(Self { data, facts })
    }

    /// A copy of a value that was read.
    pub fn duplicate(&self, registry: &TypeRegistry) -> Option<Self> {
        self.written(registry)?.into_read_form()
    }

    /// The entity that it links to, if it is a link.
    pub fn owner(&self) -> Option<Entity> {
        match &self.facts.role {
            Role::Link(link) => link.owner(&*self.data),
            _ => None,
        }
    }

    pub fn map_entities(&mut self, mut map: impl FnMut(Entity) -> Entity) {
        (self.facts).map_entities(&mut *self.data, |entity, _| map(entity));
    }

    pub fn for_each_entity(&mut self, mut visit: impl FnMut(Entity, FoundBy)) {
        self.facts.map_entities(&mut *self.data, |entity, found| {
            visit(entity, found);
            entity
        });
    }
}

/// An entity that is its own ancestor, if there is one.
pub(crate) fn find_parent_cycle(entities: &[FileEntity]) -> Option<Entity> {
    let parent_of = |entity: &FileEntity| Some((entity.key, entity.get::<ChildOf>()?.parent()));
    // Each with the first climb that reached it. Meeting our own trail is a cycle.
    let mut parents: EntityHashMap<(Entity, Option<usize>)> = (entities.iter())
        .filter_map(parent_of)
        .map(|(child, parent)| (child, (parent, None)))
        .collect();
    for (climb, start) in entities.iter().enumerate() {
        let mut key = start.key;
        while let Some((parent, reached_by)) = parents.get_mut(&key) {
            match *reached_by {
                Some(earlier) if earlier == climb => return Some(key),
                Some(_) => break,
                None => (key, *reached_by) = (*parent, Some(climb)),
            }
        }
    }
    None
}
