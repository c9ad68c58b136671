//! Copies a value of a prefab file for each instance.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_reflect::{PartialReflect, ReflectFromReflect, std_traits::ReflectDefault};

use crate::{
    error::{LoadError, LoadErrorKind},
    file::{
        document::Value,
        facts::Form,
        shape,
        stored::{Codec, StoredForm},
    },
};

/// A value, with the fastest way to copy it that works.
pub(super) struct Original {
    pub value: Value,
    method: Method,
}

enum Method {
    Clone,
    FromReflect(ReflectFromReflect),
    OverDefault(ReflectDefault),
    /// The value is a list of fields, since only a world can build its type.
    Fields(AppTypeRegistry),
    /// The value is not reflected, and `save_as` has given it a `serde` form.
    Stored(Arc<StoredForm>),
}

impl Method {
    fn copy(&self, data: &dyn PartialReflect) -> Option<Box<dyn PartialReflect>> {
        let real = match self {
            Self::Clone => data.reflect_clone().ok()?,
            Self::FromReflect(builder) => builder.from_reflect(data)?,
            Self::OverDefault(default) => {
                let mut real = default.default();
                real.try_apply(data).ok()?;
                real
            }
            Self::Fields(registry) => return shape::copy(data, &registry.read()),
            Self::Stored(form) => match &form.codec {
                Codec::Serde {
                    to_form,
                    to_component,
                    ..
                } => return to_component(to_form(data)?),
                Codec::Reflected(_) => return None,
            },
        };
        Some(real.into_partial_reflect())
    }
}

impl Original {
    pub fn new(value: Value, registry: &AppTypeRegistry) -> Result<Self, LoadError> {
        let written = value.data.get_represented_type_info();
        let (builder, default) = {
            let types = registry.read();
            let ty = written.and_then(|info| types.get(info.type_id()));
            ty.map_or((None, None), |ty| (ty.data().cloned(), ty.data().cloned()))
        };
        let is_real = value.data.try_as_reflect().is_some();
        let stored = match &value.facts.form {
            Form::Stored(form) => Some(form.clone()),
            Form::Own { .. } => None,
        };
        let methods = [
            stored.map(Method::Stored),
            Some(Method::Clone),
            builder.map(Method::FromReflect),
            default.map(Method::OverDefault),
            (!is_real).then(|| Method::Fields(registry.clone())),
        ];
        let works = |method: &Method| method.copy(&*value.data).is_some();
        match methods.into_iter().flatten().find(works) {
            Some(method) => Ok(Self { value, method }),
            None => {
                let cause = format!(
                    "`{}` cannot be copied for each instance of a prefab. Give it \
                     `#[reflect(Clone)]`",
                    value.facts.path
                );
                Err(LoadError::new(LoadErrorKind::UnknownType, cause))
            }
        }
    }

    pub fn copy_data(&self) -> Box<dyn PartialReflect> {
        (self.method.copy(&*self.value.data)).expect("this method has copied this value before")
    }

    pub fn copy(&self) -> Value {
        Value {
            data: self.copy_data(),
            facts: self.value.facts.clone(),
        }
    }
}
