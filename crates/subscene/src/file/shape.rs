//! What reflection can reach in a type or a value.

use core::any::TypeId;
use std::collections::HashSet;

use bevy_asset::{ReflectHandle, UntypedHandle};
use bevy_ecs::prelude::*;
use bevy_reflect::{
    PartialReflect, ReflectDeserialize, ReflectMut, ReflectRef, ReflectSerialize, TypeInfo,
    TypeRegistration, TypeRegistry,
    enums::VariantInfo,
    serde::{ReflectDeserializeWithRegistry, ReflectSerializeWithRegistry},
    structs::DynamicStruct,
    tuple_struct::DynamicTupleStruct,
};

/// What is true of all values of a type, so that most values need no walk.
#[derive(Clone, Copy, Default)]
pub(crate) struct TypeShape {
    /// Whether reflection can reach an `Entity`.
    pub holds_entities: bool,
    /// Whether a value may hold a handle, a map, a nested option or a part with no written form.
    pub has_special_parts: bool,
}

impl TypeShape {
    pub fn of(root: TypeId, registry: &TypeRegistry) -> Self {
        let mut shape = Self::default();
        let mut seen = HashSet::new();
        // Each with whether it lies in a type that writes itself.
        let mut open = vec![(root, false)];
        while let Some((id, is_covered)) = open.pop() {
            if !seen.insert((id, is_covered)) {
                continue;
            }
            shape.holds_entities |= id == TypeId::of::<Entity>();
            let Some(ty) = registry.get(id) else {
                shape.holds_entities = true;
                shape.has_special_parts = true;
                continue;
            };
            let info = ty.type_info();
            let is_covered = is_covered || (writes_itself(ty) && reads_itself(ty));
            shape.has_special_parts |= is_handle(ty)
                || !is_covered
                    && (matches!(
                        info,
                        TypeInfo::Opaque(_) | TypeInfo::Map(_) | TypeInfo::Set(_)
                    ) || nested_option(info).is_some());
            open.extend(part_types(info).into_iter().map(|id| (id, is_covered)));
        }
        shape
    }
}

/// Whether reflection can reach a `part` in a value of the type `root`.
pub(crate) fn can_hold(root: TypeId, part: TypeId, registry: &TypeRegistry) -> bool {
    let (mut seen, mut open) = (HashSet::new(), vec![root]);
    while let Some(id) = open.pop() {
        if seen.insert(id) {
            open.extend(registry.get_type_info(id).into_iter().flat_map(part_types));
        }
    }
    seen.contains(&part)
}

pub(crate) fn writes_itself(ty: &TypeRegistration) -> bool {
    ty.contains::<ReflectSerialize>() || ty.contains::<ReflectSerializeWithRegistry>()
}

pub(crate) fn reads_itself(ty: &TypeRegistration) -> bool {
    ty.contains::<ReflectDeserialize>() || ty.contains::<ReflectDeserializeWithRegistry>()
}

pub(crate) fn is_handle(ty: &TypeRegistration) -> bool {
    ty.contains::<ReflectHandle>() || ty.type_id() == TypeId::of::<UntypedHandle>()
}

fn part_types(info: &TypeInfo) -> Vec<TypeId> {
    let of_variant = |variant: &VariantInfo| -> Vec<_> {
        match variant {
            VariantInfo::Struct(all) => all.iter().map(|field| field.type_id()).collect(),
            VariantInfo::Tuple(all) => all.iter().map(|field| field.type_id()).collect(),
            VariantInfo::Unit(_) => Vec::new(),
        }
    };
    match info {
        TypeInfo::Struct(all) => all.iter().map(|field| field.type_id()).collect(),
        TypeInfo::TupleStruct(all) => all.iter().map(|field| field.type_id()).collect(),
        TypeInfo::Tuple(all) => all.iter().map(|field| field.type_id()).collect(),
        TypeInfo::List(list) => vec![list.item_ty().id()],
        TypeInfo::Array(array) => vec![array.item_ty().id()],
        TypeInfo::Map(map) => vec![map.key_ty().id(), map.value_ty().id()],
        TypeInfo::Set(set) => vec![set.value_ty().id()],
        TypeInfo::Enum(all) => all.iter().flat_map(of_variant).collect(),
        TypeInfo::Opaque(_) => Vec::new(),
    }
}

pub(crate) fn is_option(info: &TypeInfo) -> bool {
    let path = info.type_path_table();
    path.ident() == Some("Option") && path.module_path() == Some("core::option")
}

/// The `T` of an `Option<T>` in which `T` is an option too, perhaps inside newtypes.
///
/// MessagePack writes `None` and `Some(None)` alike, so the compact form writes these as lists.
pub(crate) fn nested_option(info: &TypeInfo) -> Option<TypeId> {
    fn content(info: &TypeInfo) -> Option<&'static TypeInfo> {
        let TypeInfo::Enum(option) = info else {
            return None;
        };
        match option.variant_at(1).filter(|_| is_option(info))? {
            VariantInfo::Tuple(some) => some.field_at(0)?.type_info(),
            _ => None,
        }
    }
    let outer = content(info)?;
    let mut inner = outer;
    while let TypeInfo::TupleStruct(newtype) = inner
        && newtype.field_len() == 1
    {
        inner = newtype.field_at(0)?.type_info()?;
    }
    content(inner).map(|_| outer.type_id())
}

/// A field of a struct or a tuple struct.
pub(crate) fn field(value: &dyn PartialReflect, index: usize) -> Option<&dyn PartialReflect> {
    match value.reflect_ref() {
        ReflectRef::Struct(all) => all.field_at(index),
        ReflectRef::TupleStruct(all) => all.field(index),
        _ => None,
    }
}

pub(crate) fn field_mut(
    value: &mut dyn PartialReflect,
    index: usize,
) -> Option<&mut dyn PartialReflect> {
    match value.reflect_mut() {
        ReflectMut::Struct(all) => all.field_at_mut(index),
        ReflectMut::TupleStruct(all) => all.field_mut(index),
        _ => None,
    }
}

pub(crate) fn fields(value: &dyn PartialReflect) -> impl Iterator<Item = &dyn PartialReflect> {
    (0..).map_while(move |index| field(value, index))
}

/// A copy of `value`. It is of the real type, unless reflection can neither clone nor build that.
pub(crate) fn copy(
    value: &dyn PartialReflect,
    registry: &TypeRegistry,
) -> Option<Box<dyn PartialReflect>> {
    if let Ok(clone) = value.reflect_clone() {
        return Some(clone.into_partial_reflect());
    }
    let info = value.get_represented_type_info()?;
    let builder = registry.get_type_data::<bevy_reflect::ReflectFromReflect>(info.type_id());
    if let Some(built) = builder.and_then(|builder| builder.from_reflect(value)) {
        return Some(built.into_partial_reflect());
    }
    // Not `to_dynamic`: the fields must keep their real types, which decide how they are written.
    match value.reflect_ref() {
        ReflectRef::Struct(all) => {
            let mut dynamic = DynamicStruct::default();
            dynamic.set_represented_type(Some(info));
            for (name, field) in all.iter_fields() {
                dynamic.insert_boxed(name, copy(field, registry)?);
            }
            Some(Box::new(dynamic))
        }
        ReflectRef::TupleStruct(all) => {
            let mut dynamic = DynamicTupleStruct::default();
            dynamic.set_represented_type(Some(info));
            for field in all.iter_fields() {
                dynamic.insert_boxed(copy(field, registry)?);
            }
            Some(Box::new(dynamic))
        }
        _ => None,
    }
}
