//! Finds the fields that a written value lacks.

use bevy_reflect::{PartialReflect, ReflectFromReflect, ReflectRef, TypeRegistry};

/// Says which fields are left out of the first value, at any depth, that cannot do without them.
///
/// Bevy would panic on such a value, or quietly use the default of one further out.
pub(super) fn describe(value: &dyn PartialReflect, registry: &TypeRegistry) -> Option<String> {
    if !value.is_dynamic() {
        return None;
    }
    let inside = |field: &dyn PartialReflect| describe(field, registry);
    let within = match value.reflect_ref() {
        ReflectRef::Struct(value) => {
            (0..value.field_len()).find_map(|i| inside(value.field_at(i)?))
        }
        ReflectRef::Enum(value) => value.iter_fields().find_map(|field| inside(field.value())),
        ReflectRef::TupleStruct(value) => value.iter_fields().find_map(inside),
        ReflectRef::Tuple(value) => value.iter_fields().find_map(inside),
        ReflectRef::List(value) => value.iter().find_map(inside),
        ReflectRef::Array(value) => value.iter().find_map(inside),
        ReflectRef::Set(value) => value.iter().find_map(inside),
        ReflectRef::Map(value) => value
            .iter()
            .find_map(|(k, v)| inside(k).or_else(|| inside(v))),
        _ => None,
    };
    within.or_else(|| describe_own(value, registry))
}

fn describe_own(value: &dyn PartialReflect, registry: &TypeRegistry) -> Option<String> {
    let info = value.get_represented_type_info()?;
    let missing: Vec<_> = match value.reflect_ref() {
        ReflectRef::Struct(value) => {
            let names = info.as_struct().ok()?.field_names();
            names
                .iter()
                .filter(|name| value.field(name).is_none())
                .collect()
        }
        ReflectRef::Enum(value) => {
            let variant = info.as_enum().ok()?.variant(value.variant_name())?;
            let names = variant.as_struct_variant().ok()?.field_names();
            names
                .iter()
                .filter(|name| value.field(name).is_none())
                .collect()
        }
        _ => return None,
    };
    if missing.is_empty() {
        return None;
    }
    let convert = registry.get_type_data::<ReflectFromReflect>(info.type_id())?;
    convert.from_reflect(value).is_none().then(|| {
        let names: Vec<_> = missing.iter().map(|name| format!("`{name}`")).collect();
        format!(
            "missing field {} in `{}`",
            names.join(", "),
            info.type_path()
        )
    })
}
