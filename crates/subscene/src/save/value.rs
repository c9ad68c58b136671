//! Writes one value, in either form.

use core::{any::TypeId, cell::RefCell};

use bevy_asset::{EphemeralHandleBehavior, HandleSerializeProcessor};
use bevy_reflect::{
    PartialReflect, ReflectRef, TypeInfo, TypeRegistry,
    enums::VariantInfo,
    serde::{ReflectSerializerProcessor, SerializationData, TypedReflectSerializer},
};
use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeStruct},
};

use super::{
    error::{CURE, SaveError},
    request::SaveFormat,
    snapshot::fault_in,
};
use crate::{
    file::{
        Codec, FileEntity, Form, Value, common_types, is_handle, is_option, nested_option,
        writes_itself,
    },
    subscene::SubScene,
};

pub(super) struct ValueWriter<'a> {
    registry: &'a TypeRegistry,
    format: SaveFormat,
    /// serde's own errors are plain text, so the one with the entity and the component waits here.
    fault: RefCell<Option<SaveError>>,
}

/// One component of `holder`, or else a resource.
pub(super) struct Written<'a> {
    pub writer: &'a ValueWriter<'a>,
    pub holder: Option<&'a FileEntity>,
    pub value: &'a Value,
}

impl<'a> ValueWriter<'a> {
    pub fn new(registry: &'a TypeRegistry, format: SaveFormat) -> Self {
        Self {
            registry,
            format,
            fault: RefCell::default(),
        }
    }

    /// The error for a failure that serde reports as `cause`.
    pub fn error(&self, cause: impl core::fmt::Display) -> SaveError {
        (self.fault.take()).unwrap_or_else(|| SaveError::unwritable(cause))
    }
}

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (data, facts) = (&*self.value.data, &self.value.facts);
        let written = if let Form::Stored(form) = &facts.form
            && let Codec::Serde { encode, .. } = form.codec
        {
            let stored = encode(data).ok_or_else(|| Error::custom("the stored form is missing"));
            stored?.serialize(to)
        } else {
            Part(self.writer, data).serialize(to)
        };
        written.inspect_err(|error| {
            let text = error.to_string();
            // Bevy appends its stack of types in some builds.
            let text = text.split(" (stack: ").next().unwrap_or("");
            let fault = fault_in(self.holder, self.value, format_args!("{text}. {CURE}"));
            self.writer.fault.replace(Some(fault));
        })
    }
}

/// A reflected value at any depth.
///
/// It writes the usual shapes itself, exactly as Bevy would. Bevy's serializer formats an error
/// message for each struct and enum that it meets, which is most of its time.
struct Part<'a>(&'a ValueWriter<'a>, &'a dyn PartialReflect);

impl Serialize for Part<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let &Self(writer, value) = self;
        writer.write(value, to)?.or_else(|to| {
            TypedReflectSerializer::with_processor(value, writer.registry, writer).serialize(to)
        })
    }
}

impl ReflectSerializerProcessor for ValueWriter<'_> {
    fn try_serialize<S: Serializer>(
        &self,
        value: &dyn PartialReflect,
        _: &TypeRegistry,
        to: S,
    ) -> Result<Result<S::Ok, S>, S::Error> {
        self.write(value, to)
    }
}

impl ValueWriter<'_> {
    /// Gives the serializer back if the value is for Bevy to write.
    fn write<S: Serializer>(
        &self,
        value: &dyn PartialReflect,
        to: S,
    ) -> Result<Result<S::Ok, S>, S::Error> {
        let Some(real) = value.try_as_reflect() else {
            return Ok(Err(to));
        };
        let any = real.as_any();
        let id = any.type_id();
        macro_rules! write_directly {
            ($($common:ty),*) => { $(if id == TypeId::of::<$common>()
                && let Some(common) = any.downcast_ref::<$common>()
            {
                return common.serialize(to).map(Ok);
            })* };
        }
        common_types!(write_directly);
        let Some(ty) = self.registry.get(id) else {
            return Ok(Err(to));
        };
        if is_handle(ty) {
            let handles = HandleSerializeProcessor {
                ephemeral_handle_behavior: EphemeralHandleBehavior::Warn,
            };
            return handles.try_serialize(value, self.registry, to);
        }
        if writes_itself(ty) || ty.contains::<SerializationData>() {
            return Ok(Err(to));
        }

        let info = ty.type_info();
        let name = info.type_path_table().ident().unwrap_or_default();
        let part = |value| Part(self, value);
        match (value.reflect_ref(), info) {
            (ReflectRef::Struct(all), TypeInfo::Struct(info)) => {
                let later = any
                    .downcast_ref()
                    .map(SubScene::fields_of_format_2)
                    .into_iter()
                    .flatten();
                let unused = Vec::from_iter(later.filter(|(_, is_used)| !is_used).map(|it| it.0));
                let mut fields = to.serialize_struct(name, info.field_len() - unused.len())?;
                let names = info.field_names().iter().enumerate();
                for (index, field) in names.filter(|(_, field)| !unused.contains(field)) {
                    let value = all
                        .field_at(index)
                        .ok_or_else(|| Error::custom("a field is missing"))?;
                    fields.serialize_field(field, &part(value))?;
                }
                fields.end()
            }
            (ReflectRef::TupleStruct(all), _) => match (all.field(0), all.field_len()) {
                (Some(only), 1) => to.serialize_newtype_struct(name, &part(only)),
                _ => return Ok(Err(to)),
            },
            (ReflectRef::List(all), _) => to.collect_seq(all.iter().map(part)),
            (ReflectRef::Enum(option), _) if is_option(info) => {
                match option.field_at(0).map(part) {
                    content
                        if self.format == SaveFormat::Compact && nested_option(info).is_some() =>
                    {
                        to.collect_seq(content)
                    }
                    content => content.serialize(to),
                }
            }
            (ReflectRef::Enum(chosen), TypeInfo::Enum(info)) => {
                let index = chosen.variant_index();
                let Some(VariantInfo::Unit(unit)) = info.variant_at(index) else {
                    return Ok(Err(to));
                };
                to.serialize_unit_variant(name, index as u32, unit.name())
            }
            _ => return Ok(Err(to)),
        }
        .map(Ok)
    }
}
