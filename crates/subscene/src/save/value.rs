//! Writes one value, in either form.

use core::cell::RefCell;

use bevy_asset::{EphemeralHandleBehavior, HandleSerializeProcessor};
use bevy_reflect::{
    PartialReflect, ReflectRef, TypeRegistry,
    serde::{ReflectSerializerProcessor, TypedReflectSerializer},
};
use serde::{Serialize, Serializer, ser::Error};

use super::{
    error::{CURE, SaveError},
    request::SaveFormat,
    snapshot::fault_in,
};
use crate::file::{Codec, FileEntity, Form, Value, nested_option, writes_itself};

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
        let registry = self.writer.registry;
        let written = if let Form::Stored(form) = &facts.form
            && let Codec::Serde { encode, .. } = form.codec
        {
            let stored = encode(data).ok_or_else(|| Error::custom("the stored form is missing"));
            stored?.serialize(to)
        } else if facts.shape.has_special_parts {
            TypedReflectSerializer::with_processor(data, registry, self.writer).serialize(to)
        } else {
            TypedReflectSerializer::new(data, registry).serialize(to)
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

impl ReflectSerializerProcessor for ValueWriter<'_> {
    fn try_serialize<S: Serializer>(
        &self,
        value: &dyn PartialReflect,
        registry: &TypeRegistry,
        to: S,
    ) -> Result<Result<S::Ok, S>, S::Error> {
        if self.format == SaveFormat::Compact
            && let ReflectRef::Enum(option) = value.reflect_ref()
            && let Some(info) = value.get_represented_type_info()
            && nested_option(info).is_some()
            && !registry.get(info.type_id()).is_some_and(writes_itself)
        {
            let write = |content| TypedReflectSerializer::with_processor(content, registry, self);
            return to.collect_seq(option.field_at(0).map(write)).map(Ok);
        }
        let handles = HandleSerializeProcessor {
            ephemeral_handle_behavior: EphemeralHandleBehavior::Warn,
        };
        handles.try_serialize(value, registry, to)
    }
}
