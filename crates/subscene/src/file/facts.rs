//! What a component type is to a file.

use core::any::{Any, TypeId};
use std::{borrow::Cow, sync::Arc};

use bevy_ecs::{component::ComponentId, prelude::*, reflect::ReflectFromWorld};
use bevy_reflect::{PartialReflect, TypeRegistration, TypeRegistry};

use super::{
    references::{FoundBy, map_once},
    relations::Role,
    shape::TypeShape,
    stored::{Codec, STORED_SUFFIX, StoredForm},
};

/// One component type, in one of its forms.
pub(crate) struct ComponentFacts {
    pub id: TypeId,
    pub path: &'static str,
    pub role: Role,
    /// Of the type that is written.
    pub shape: TypeShape,
    pub form: Form,
}

pub(crate) enum Form {
    /// The component itself is written.
    Own {
        component: ReflectComponent,
        from_world: Option<ReflectFromWorld>,
    },
    Stored(Arc<StoredForm>),
}

impl ComponentFacts {
    /// The facts of a reflected component that `world` has registered.
    pub fn own(ty: &TypeRegistration, registry: &TypeRegistry, world: &World) -> Option<Self> {
        let components = world.components();
        let info = components.get_info(components.get_valid_id(ty.type_id())?)?;
        Some(Self {
            id: ty.type_id(),
            path: ty.type_info().type_path(),
            form: Form::Own {
                component: ty.data::<ReflectComponent>()?.clone(),
                from_world: ty.data().cloned(),
            },
            role: Role::of(info, components),
            shape: TypeShape::of(ty.type_id(), registry),
        })
    }

    pub fn stored(form: &Arc<StoredForm>, registry: &TypeRegistry) -> Self {
        let reflected = registry.get_type_info(form.component);
        Self {
            id: form.component,
            path: reflected.map_or(form.type_name, |info| info.type_path()),
            role: Role::Plain,
            shape: match form.codec {
                Codec::Reflected(ty) => TypeShape::of(ty, registry),
                Codec::Serde { .. } => TypeShape::default(),
            },
            form: Form::Stored(form.clone()),
        }
    }

    pub fn is_stored(&self) -> bool {
        matches!(self.form, Form::Stored(_))
    }

    /// What a file calls it.
    pub fn name_in_file(&self) -> Cow<'static, str> {
        match self.form {
            Form::Own { .. } => self.path.into(),
            Form::Stored(_) => format!("{}{STORED_SUFFIX}", self.path).into(),
        }
    }

    pub fn register(&self, world: &mut World) -> ComponentId {
        match &self.form {
            Form::Own { component, .. } => component.register_component(world),
            Form::Stored(form) => (form.register)(world),
        }
    }

    /// Replaces each entity that `data` names.
    pub fn map_entities(
        &self,
        data: &mut dyn PartialReflect,
        map: impl FnMut(Entity, FoundBy) -> Entity,
    ) {
        let marked = |data: &mut dyn PartialReflect, mapper: &mut dyn EntityMapper| match &self.form
        {
            Form::Own { component, .. } => {
                if let Some(real) = data.try_as_reflect_mut() {
                    component.map_entities(real, mapper);
                }
            }
            Form::Stored(form) => (form.map_marked)(data, mapper),
        };
        map_once(data, marked, self.shape.holds_entities, map);
    }

    /// The component that `data` was read for.
    pub fn build(&self, data: Box<dyn PartialReflect>, world: &mut World) -> Option<Box<dyn Any>> {
        match &self.form {
            Form::Stored(form) => (form.build)(data),
            Form::Own { from_world, .. } => match data.try_into_reflect() {
                Ok(real) => Some(real.into_any()),
                Err(fields) => {
                    let mut real = from_world.as_ref()?.from_world(world);
                    real.try_apply(&*fields).ok()?;
                    Some(real.into_any())
                }
            },
        }
    }
}
