//! Reads one value through Bevy's reflection, more strictly than Bevy does.

use core::any::TypeId;

use bevy_asset::{
    AssetPath, AssetServer, HandleDeserializeProcessor, LoadFromPath, UntypedHandle, uuid::Uuid,
};
use bevy_reflect::{
    PartialReflect, Reflect, ReflectFromReflect, ReflectRef, TypeRegistration, TypeRegistry,
    serde::{ReflectDeserializerProcessor, TypedReflectDeserializer},
    std_traits::ReflectDefault,
};
use serde::{
    Deserializer,
    de::{DeserializeSeed, Error},
};

use crate::error::LoadErrorKind;

/// Sees each value at each depth, to resolve handles and to catch missing fields.
///
/// Bevy would panic on a missing field, or quietly use the default of a value further out.
pub(super) struct ValueReader<'a> {
    server: Option<&'a AssetServer>,
    /// Set while we have asked Bevy for the very value that it offers us.
    is_delegating: bool,
    /// The kind of our own error that is on its way out.
    pub fault: Option<LoadErrorKind>,
}

impl<'a> ValueReader<'a> {
    pub fn new(server: Option<&'a AssetServer>) -> Self {
        Self {
            server,
            is_delegating: false,
            fault: None,
        }
    }

    /// Builds the real type now, so that nothing can fail once the world is being changed.
    pub fn finish<E: Error>(
        &mut self,
        written: Box<dyn PartialReflect>,
        registration: &TypeRegistration,
    ) -> Result<Box<dyn Reflect>, E> {
        written.try_into_reflect().or_else(|written| {
            let default = registration
                .data::<ReflectDefault>()
                .map(ReflectDefault::default);
            let applied =
                default.and_then(|mut value| value.try_apply(&*written).is_ok().then_some(value));
            applied.ok_or_else(|| self.incomplete(&*written, registration))
        })
    }

    fn incomplete<E: Error>(&mut self, value: &dyn PartialReflect, ty: &TypeRegistration) -> E {
        let path = ty.type_info().type_path();
        let missing = missing_fields(value).unwrap_or_default();
        if missing.is_empty() {
            self.fault = Some(LoadErrorKind::Malformed);
            return E::custom(format_args!(
                "`{path}` cannot be built from what is written here"
            ));
        }
        self.fault = Some(LoadErrorKind::MissingField);
        E::custom(format_args!(
            "missing field `{}` in `{path}`",
            missing.join("`, `")
        ))
    }
}

fn missing_fields(value: &dyn PartialReflect) -> Option<Vec<&'static str>> {
    let info = value.get_represented_type_info()?;
    let without = |names: &[&'static str], is_written: &dyn Fn(&str) -> bool| {
        Some(
            names
                .iter()
                .copied()
                .filter(|name| !is_written(name))
                .collect(),
        )
    };
    match value.reflect_ref() {
        ReflectRef::Struct(value) => {
            let names = info.as_struct().ok()?.field_names();
            without(names, &|name| value.field(name).is_some())
        }
        ReflectRef::Enum(value) => {
            let variant = info.as_enum().ok()?.variant(value.variant_name())?;
            let names = variant.as_struct_variant().ok()?.field_names();
            without(names, &|name| value.field(name).is_some())
        }
        _ => None,
    }
}

impl LoadFromPath for ValueReader<'_> {
    fn load_from_path_erased(
        &mut self,
        type_id: TypeId,
        path: AssetPath<'static>,
    ) -> UntypedHandle {
        let Some(mut server) = self.server else {
            self.fault = Some(LoadErrorKind::NotSetUp);
            let uuid = Uuid::nil();
            return UntypedHandle::Uuid { type_id, uuid };
        };
        server.load_from_path_erased(type_id, path)
    }
}

impl ReflectDeserializerProcessor for ValueReader<'_> {
    fn try_deserialize<'de, D: Deserializer<'de>>(
        &mut self,
        registration: &TypeRegistration,
        registry: &TypeRegistry,
        from: D,
    ) -> Result<Result<Box<dyn PartialReflect>, D>, D::Error> {
        if core::mem::take(&mut self.is_delegating) {
            return Ok(Err(from));
        }
        let mut handles = HandleDeserializeProcessor {
            load_from_path: self,
        };
        let from = match handles.try_deserialize(registration, registry, from)? {
            Ok(_) if self.fault.is_some() => {
                return Err(Error::custom(
                    "this names an asset. Add Bevy's `AssetPlugin` to the app",
                ));
            }
            Ok(handle) => return Ok(Ok(handle)),
            Err(from) => from,
        };
        self.is_delegating = true;
        let value = TypedReflectDeserializer::with_processor(registration, registry, self)
            .deserialize(from)?;
        // Bevy hands back a dynamic value when it could not build the real one.
        if value.try_as_reflect().is_none() && registration.contains::<ReflectFromReflect>() {
            return Err(self.incomplete(&*value, registration));
        }
        Ok(Ok(value))
    }
}
