//! The other forms that `save_as` stores components in.

use core::any::{Any, TypeId};
use std::sync::Arc;

use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_reflect::{FromReflect, PartialReflect, Reflect};
use serde::{Serialize, de::DeserializeOwned};

/// Follows a component's path in a file, where the value is in its stored form.
pub(crate) const STORED_SUFFIX: &str = " (stored)";

type Data = Box<dyn PartialReflect>;
type Decode =
    dyn Fn(&mut dyn erased_serde::Deserializer) -> erased_serde::Result<Data> + Send + Sync;

/// How one component type turns into its stored form, and back.
pub(crate) struct StoredForm {
    pub component: TypeId,
    /// Names the component in files, unless it has a reflected path.
    pub type_name: &'static str,
    pub register: fn(&mut World) -> ComponentId,
    pub store: Box<dyn Fn(EntityRef) -> Option<Data> + Send + Sync>,
    /// Makes the component from what the codec has read.
    pub build: Box<dyn Fn(Data) -> Option<Box<dyn Any>> + Send + Sync>,
    /// Maps the references that reflection cannot reach in what the codec has read.
    pub map_marked: fn(&mut dyn PartialReflect, &mut dyn EntityMapper),
    pub codec: Codec,
}

pub(crate) enum Codec {
    /// The form is this reflected type.
    Reflected(TypeId),
    Serde {
        encode: fn(&dyn PartialReflect) -> Option<&dyn erased_serde::Serialize>,
        /// It gives the component itself, so that the game's code fails before anything changes.
        decode: Box<Decode>,
        /// From the form to the component, as writing and reading it would.
        to_component: Box<dyn Fn(Data) -> Option<Data> + Send + Sync>,
        /// From what `decode` gives to what `encode` takes.
        to_form: Box<dyn Fn(&dyn PartialReflect) -> Option<Data> + Send + Sync>,
    },
}

/// Carries a value that is not reflected among those that are. It is never shared.
#[derive(Reflect, Clone)]
#[reflect(opaque)]
struct Unreflected(Arc<dyn Any + Send + Sync>);

fn wrap(value: impl Any + Send + Sync) -> Data {
    Box::new(Unreflected(Arc::new(value)))
}

fn unwrap<T: Any + Send + Sync>(data: Data) -> Option<T> {
    Arc::into_inner(data.try_take::<Unreflected>().ok()?.0.downcast().ok()?)
}

impl StoredForm {
    pub fn is_serde(&self) -> bool {
        matches!(self.codec, Codec::Serde { .. })
    }

    /// `None` unless `written` is in this form, and that is a `serde` type.
    pub fn serializable<'a>(
        &self,
        written: &'a dyn PartialReflect,
    ) -> Option<&'a dyn erased_serde::Serialize> {
        match self.codec {
            Codec::Serde { encode, .. } => encode(written),
            Codec::Reflected(_) => None,
        }
    }

    pub fn serde<T: Component, S: Serialize + DeserializeOwned + Send + Sync + 'static>(
        to: impl Fn(&T) -> S + Send + Sync + 'static,
        from: impl Fn(S) -> T + Send + Sync + 'static,
    ) -> Self {
        let (to, from) = (Arc::new(to), Arc::new(from));
        let (to_again, from_again) = (to.clone(), from.clone());
        Self {
            component: TypeId::of::<T>(),
            type_name: core::any::type_name::<T>(),
            register: World::register_component::<T>,
            store: Box::new(move |entity| Some(wrap(to(entity.get()?)))),
            build: Box::new(|data| Some(Box::new(unwrap::<T>(data)?))),
            map_marked: |data, mut mapper| {
                let wrapped = data.try_downcast_mut::<Unreflected>();
                let any = wrapped.and_then(|wrapped| Arc::get_mut(&mut wrapped.0));
                if let Some(component) = any.and_then(|any| any.downcast_mut::<T>()) {
                    T::map_entities(component, &mut mapper);
                }
            },
            codec: Codec::Serde {
                encode: |data| {
                    let wrapped = data.try_downcast_ref::<Unreflected>()?;
                    Some(wrapped.0.downcast_ref::<S>()?)
                },
                decode: Box::new(move |input| Ok(wrap(from(erased_serde::deserialize(input)?)))),
                to_component: Box::new(move |data| Some(wrap(from_again(unwrap(data)?)))),
                to_form: Box::new(move |data| {
                    let wrapped = data.try_downcast_ref::<Unreflected>()?;
                    Some(wrap(to_again(wrapped.0.downcast_ref()?)))
                }),
            },
        }
    }

    pub fn reflected<T: Component, S: FromReflect>(
        to: impl Fn(&T) -> S + Send + Sync + 'static,
        from: impl Fn(S) -> T + Send + Sync + 'static,
    ) -> Self {
        Self {
            component: TypeId::of::<T>(),
            type_name: core::any::type_name::<T>(),
            register: World::register_component::<T>,
            store: Box::new(move |entity| Some(Box::new(to(entity.get()?)))),
            build: Box::new(move |data| Some(Box::new(from(S::take_from_reflect(data).ok()?)))),
            map_marked: |_, _| {},
            codec: Codec::Reflected(TypeId::of::<S>()),
        }
    }
}
