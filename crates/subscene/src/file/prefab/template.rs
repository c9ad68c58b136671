//! Makes a `Prefab` of a file. All look-ups happen here, so that an instance only copies values.

use core::any::{Any, TypeId};
use std::{borrow::Cow, sync::OnceLock};

use bevy_ecs::{
    component::ComponentId, entity::EntityHashMap, intern::Interner, prelude::*, world::WorldId,
};
use bevy_lifespan_core::{
    InitializeEntity, LinkedTo, Prefab,
    internal::{CopyType, LoadedPart, PlainValue, Tie, loaded_prefab},
};

use super::{
    copy::Original,
    expand::expand_instance,
    file::{owner_of, owners_first},
    resolve::Resolver,
};
use crate::{
    error::{LoadError, LoadErrorKind},
    file::{
        document::{FileEntity, Value},
        facts::Form,
        references::{DeadIds, FoundBy, MapWith},
        relations::{List, Role},
    },
};

struct Part {
    components: Vec<PartComponent>,
    /// Their ids in the first world that asked.
    ids: OnceLock<(WorldId, Vec<ComponentId>)>,
}

struct PartComponent {
    /// It names a part by an entity whose index is that part's position.
    original: Original,
    /// The slowest way in which one of its references is found, if it has any.
    references: Option<FoundBy>,
    reference_count: usize,
}

/// Common types with padding, which reflection cannot tell from a hidden field.
const PADDED: &[CopyType] = &[
    #[cfg(feature = "bevy_transform")]
    CopyType::of::<bevy_transform::components::Transform>(),
];

/// The prefab at `path`, which `files` has resolved.
pub(in crate::file) fn into_prefab(path: &str, files: &Resolver) -> Result<Prefab, LoadError> {
    static NAMES: Interner<str> = Interner::new();

    let mut entities = Vec::new();
    let root = FileEntity::new(part_id(0), Vec::new());
    expand_instance(root, path, files, &mut entities);
    let order = owners_first(&entities, 0);
    let key_of = |&at: &usize| entities[at].key;
    let positions: EntityHashMap<usize> = order.iter().map(key_of).zip(0..).collect();

    let (mut dead_ids, mut missing) = (DeadIds::default(), EntityHashMap::new());
    let mut map = |key: Entity| match positions.get(&key) {
        Some(&position) => part_id(position),
        None if key == Entity::PLACEHOLDER => key,
        None => *missing.entry(key).or_insert_with(|| dead_ids.next()),
    };
    let mut parts = Vec::with_capacity(order.len());
    for (position, &at) in order.iter().enumerate() {
        let owner = owner_of(&entities[at]);
        let mut components = Vec::new();
        for mut value in entities[at].values.drain(..) {
            let is_earlier =
                |member: &Entity| positions.get(member).is_some_and(|&it| it < position);
            if is_needed(&mut value, owner.map(|(_, tie)| tie), is_earlier)? {
                components.push(PartComponent::new(value, &mut map, files)?);
            }
        }
        let (owner, ids) = (
            owner.map(|(key, tie)| (positions[&key], tie)),
            OnceLock::new(),
        );
        parts.push((owner, Part { components, ids }));
    }
    Ok(loaded_prefab(NAMES.intern(path).0, parts))
}

fn part_id(position: usize) -> Entity {
    Entity::from_raw_u32(position as u32).unwrap_or(Entity::PLACEHOLDER)
}

/// Whether an instance needs `value` from the file. The core adds the flag and the link to the
/// owner, and the links fill the lists, which this empties.
fn is_needed(
    value: &mut Value,
    tie: Option<Tie>,
    is_earlier: impl Fn(&Entity) -> bool,
) -> Result<bool, LoadError> {
    let link = tie.map(|tie| match tie {
        Tie::Child => TypeId::of::<ChildOf>(),
        Tie::Linked => TypeId::of::<LinkedTo>(),
    });
    Ok(match &value.facts.role {
        Role::List(_) if !List::has_other_fields(&*value.data) => false,
        // To insert it would unlink the members that are in already.
        Role::List(list) if list.members(&*value.data).iter().any(is_earlier) => {
            let cause = format!(
                "`{}` has fields of its own, so in a `Prefab` it can list only entities that come \
                 after its holder",
                value.facts.path
            );
            return Err(LoadError::new(LoadErrorKind::BadReference, cause));
        }
        Role::List(list) => list.set_members(&mut *value.data, &[]),
        _ => Some(value.facts.id) != link && value.facts.id != TypeId::of::<InitializeEntity>(),
    })
}

impl PartComponent {
    fn new(
        mut value: Value,
        mut map: impl FnMut(Entity) -> Entity,
        files: &Resolver,
    ) -> Result<Self, LoadError> {
        let (mut references, mut reference_count) = (None, 0);
        value.facts.map_entities(&mut *value.data, |key, found| {
            reference_count += 1;
            if references != Some(FoundBy::Reflection) {
                references = Some(found);
            }
            map(key)
        });
        Ok(Self {
            original: Original::new(value, &files.context.registry)?,
            references,
            reference_count,
        })
    }

    fn plain(&self) -> Option<PlainValue> {
        let Value { data, facts } = &self.original.value;
        if facts.is_stored() {
            return None;
        }
        let copy = self.original.copy_data().try_into_reflect().ok()?;
        // A `Clone` may give each copy a value of its own, such as a serial number.
        copy.reflect_partial_eq(&**data)
            .filter(|&is_equal| is_equal)?;
        // A `MapEntities` written by hand may keep an entity as a number.
        PlainValue::new(copy, PADDED).filter(|it| it.references() == self.reference_count)
    }

    fn build(&self, world: &mut World, ids: &[Entity]) -> Option<Box<dyn Any>> {
        let (mut data, facts) = (self.original.copy_data(), &self.original.value.facts);
        let map = |part: Entity| ids.get(part.index_u32() as usize).copied().unwrap_or(part);
        match (self.references, &facts.form) {
            (None, _) => {}
            (Some(FoundBy::Mark), Form::Own { component, .. }) => {
                if let Some(real) = data.try_as_reflect_mut() {
                    component.map_entities(real, &mut MapWith(map));
                }
            }
            _ => facts.map_entities(&mut *data, |part, _| map(part)),
        }
        let component = facts.build(data, world);
        if component.is_none() {
            log::error!("`{}` could not be built for a prefab instance", facts.path);
        }
        component
    }
}

impl LoadedPart for Part {
    fn ids(&self, world: &mut World) -> Cow<'_, [ComponentId]> {
        let register = |world: &mut World| {
            let facts = self.components.iter().map(|it| &it.original.value.facts);
            facts.map(|facts| facts.register(world)).collect()
        };
        match self.ids.get_or_init(|| (world.id(), register(world))) {
            (first_world, known) if *first_world == world.id() => Cow::Borrowed(known),
            _ => Cow::Owned(register(world)),
        }
    }

    fn build(&self, at: usize, world: &mut World, entities: &[Entity]) -> Option<Box<dyn Any>> {
        self.components[at].build(world, entities)
    }

    fn plain(&self, at: usize) -> Option<PlainValue> {
        self.components[at].plain()
    }
}
