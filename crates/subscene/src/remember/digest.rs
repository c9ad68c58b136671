//! Hashes reflected values, to tell whether one has changed without keeping a copy of it.

use core::any::Any;
use std::sync::Arc;

use bevy_asset::{StrongHandle, UntypedHandle};
use bevy_ecs::prelude::*;
use bevy_reflect::{PartialReflect, Reflect, ReflectRef, ReflectSerialize, TypeRegistry};
use serde::Serialize;

use crate::stable_id::StableHasher;

pub(super) struct Digester<'a> {
    pub registry: &'a TypeRegistry,
    /// What stands for an entity, whose own bits differ from one load to the next.
    pub entity: &'a dyn Fn(Entity) -> u64,
    /// Whether to leave out what differs from one run of the game to the next.
    pub is_portable: bool,
}

impl Digester<'_> {
    pub fn of(&self, value: &dyn PartialReflect) -> u64 {
        let mut hasher = StableHasher::default();
        self.feed(value, &mut hasher);
        hasher.finish()
    }

    fn feed(&self, value: &dyn PartialReflect, to: &mut StableHasher) {
        let mut each = |parts: &mut dyn Iterator<Item = &dyn PartialReflect>| {
            let count = parts.map(|part| self.feed(part, to)).count();
            to.number(count as u64);
        };
        match value.reflect_ref() {
            ReflectRef::Struct(all) => each(&mut all.iter_fields().map(|(_, part)| part)),
            ReflectRef::TupleStruct(all) => each(&mut all.iter_fields()),
            ReflectRef::Tuple(all) => each(&mut all.iter_fields()),
            ReflectRef::List(all) => each(&mut all.iter()),
            ReflectRef::Array(all) => each(&mut all.iter()),
            ReflectRef::Enum(chosen) => {
                each(&mut chosen.iter_fields().map(|part| part.value()));
                to.bytes(chosen.variant_name());
            }
            // Sums, since equal maps may list their entries in different orders.
            ReflectRef::Map(all) => {
                let entry = |(key, part)| StableHasher::of_numbers([self.of(key), self.of(part)]);
                to.number(all.iter().map(entry).fold(0, u64::wrapping_add));
            }
            ReflectRef::Set(all) => {
                to.number(all.iter().map(|it| self.of(it)).fold(0, u64::wrapping_add));
            }
            _ => {
                if let Some(real) = value.try_as_reflect() {
                    to.number(self.opaque(real));
                }
            }
        }
    }

    fn opaque(&self, value: &dyn Reflect) -> u64 {
        let any: &dyn Any = value.as_any();
        if let Some(number) = any.downcast_ref::<f32>() {
            // Adding zero makes -0.0 the same as 0.0.
            (number + 0.0).to_bits().into()
        } else if let Some(&number) = any.downcast_ref::<u32>() {
            number.into()
        } else if let Some(&entity) = any.downcast_ref::<Entity>() {
            (self.entity)(entity)
        } else if let Some(strong) = any.downcast_ref::<Arc<StrongHandle>>() {
            match UntypedHandle::Strong(strong.clone()).path() {
                Some(path) => StableHasher::of_text(&path.to_string()),
                None if self.is_portable => 0,
                None => Arc::as_ptr(strong).addr() as u64,
            }
        } else if let Some(serde) = self
            .registry
            .get_type_data::<ReflectSerialize>(any.type_id())
        {
            of_serialized(&*serde.get_serializable(value))
        } else {
            (value.reflect_hash().filter(|_| !self.is_portable)).unwrap_or(0)
        }
    }
}

/// All values that cannot be written count as equal.
pub(super) fn of_serialized(value: &(impl Serialize + ?Sized)) -> u64 {
    let bytes = rmp_serde::to_vec(value).unwrap_or_default();
    StableHasher::default().bytes(bytes).finish()
}
