//! Finds and replaces the entities that a value names.

use bevy_ecs::{entity::EntityGeneration, prelude::*};
use bevy_reflect::{PartialReflect, ReflectMut};

/// How a reference was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FoundBy {
    /// `#[entities]`, or a `MapEntities` written by hand.
    Mark,
    /// Reflection alone.
    Reflection,
}

pub(super) struct MapWith<F>(pub F);

impl<F: FnMut(Entity) -> Entity> EntityMapper for MapWith<F> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.0(source)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// An id that no entity ever has. Different numbers give different ids, and 0 the placeholder.
fn unused_id(number: u32) -> Entity {
    let generation = EntityGeneration::from_bits(number);
    Entity::from_index_and_generation(Entity::PLACEHOLDER.index(), generation)
}

/// Unused ids from this number on stand in for references during [`map_once`].
const FIRST_TOKEN: u32 = 1 << 31;

/// Hands out the ids that references to missing entities come back as.
#[derive(Resource, Default)]
pub(crate) struct DeadIds(u32);

impl DeadIds {
    pub fn next(&mut self) -> Entity {
        self.0 = self.0 % (FIRST_TOKEN - 1) + 1;
        unused_id(self.0)
    }
}

/// Maps each reference in `value` once, whether `marked` reaches it, or reflection, or both.
pub(crate) fn map_once(
    value: &mut dyn PartialReflect,
    marked: impl Fn(&mut dyn PartialReflect, &mut dyn EntityMapper),
    holds_entities: bool,
    mut map: impl FnMut(Entity, FoundBy) -> Entity,
) {
    if !holds_entities {
        return marked(value, &mut MapWith(|entity| map(entity, FoundBy::Mark)));
    }
    // A token takes each marked place, so that reflection can tell it from one that is not mapped.
    let mut results = Vec::new();
    let to_token = |entity| {
        results.push(map(entity, FoundBy::Mark));
        unused_id(FIRST_TOKEN + (results.len() - 1) as u32)
    };
    marked(value, &mut MapWith(to_token));
    let result_of = |token: Entity| {
        let number = token.generation().to_bits().checked_sub(FIRST_TOKEN)?;
        let result = results.get(number as usize).copied();
        result.filter(|_| token.index() == Entity::PLACEHOLDER.index())
    };
    let mut resolved = 0;
    map_reflected(value, &mut |entity| match result_of(entity) {
        Some(result) => {
            resolved += 1;
            result
        }
        None => map(entity, FoundBy::Reflection),
    });
    if resolved < results.len() {
        marked(value, &mut MapWith(|e| result_of(e).unwrap_or(e)));
    }
}

/// Maps each `Entity` that reflection reaches, in the keys of maps and in sets too.
pub(crate) fn map_reflected(value: &mut dyn PartialReflect, map: &mut dyn FnMut(Entity) -> Entity) {
    macro_rules! each {
        ($all:ident, $len:ident, $get:ident) => {
            for index in 0..$all.$len() {
                if let Some(part) = $all.$get(index) {
                    map_reflected(part, map);
                }
            }
        };
    }
    match value.reflect_mut() {
        ReflectMut::Struct(all) => each!(all, field_len, field_at_mut),
        ReflectMut::Enum(all) => each!(all, field_len, field_at_mut),
        ReflectMut::TupleStruct(all) => each!(all, field_len, field_mut),
        ReflectMut::Tuple(all) => each!(all, field_len, field_mut),
        ReflectMut::List(all) => each!(all, len, get_mut),
        ReflectMut::Array(all) => each!(all, len, get_mut),
        ReflectMut::Map(all) => {
            for (mut key, mut value) in all.drain() {
                map_reflected(&mut *key, map);
                map_reflected(&mut *value, map);
                all.insert_boxed(key, value);
            }
        }
        ReflectMut::Set(all) => {
            for mut item in all.drain() {
                map_reflected(&mut *item, map);
                all.insert_boxed(item);
            }
        }
        _ => {
            if let Some(entity) = value.try_downcast_mut::<Entity>() {
                *entity = map(*entity);
            }
        }
    }
}
