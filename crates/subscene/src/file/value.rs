//! Reads one value through Bevy's reflection, more strictly than Bevy does.

use core::{any::TypeId, cell::RefCell, fmt};
use std::collections::BTreeSet;

use bevy_asset::{
    AssetPath, AssetServer, HandleDeserializeProcessor, LoadFromPath, UntypedHandle, uuid::Uuid,
};
use bevy_reflect::{
    PartialReflect, ReflectFromReflect, ReflectRef, TypeInfo, TypeRegistration, TypeRegistry,
    enums::DynamicEnum,
    serde::{ReflectDeserializerProcessor, TypedReflectDeserializer},
    std_traits::ReflectDefault,
    tuple::DynamicTuple,
};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, SeqAccess, Visitor},
};

use super::{
    common::common_types,
    context::{ReadContext, ReadMode},
    facts::{ComponentFacts, Form},
    lenient::SkipUnknown,
    migration::{Migration, Migrations},
    shape::{nested_option, reads_itself},
    stored::Codec,
};
use crate::error::LoadErrorKind;

type Data = Box<dyn PartialReflect>;

/// Sees each value at each depth, to resolve handles, to migrate, and to catch missing fields.
///
/// Bevy would panic on a missing field, or quietly use the default of a value further out.
pub(super) struct ValueReader<'a> {
    /// With the old types of the migrations.
    registry: &'a TypeRegistry,
    server: Option<&'a AssetServer>,
    migrations: &'a Migrations,
    is_compact: bool,
    pub is_lenient: bool,
    /// The types of the migrations under way. Inside an old value they stand for themselves.
    migrating: Vec<TypeId>,
    /// Set while we have asked Bevy for the very value that it offers us.
    is_delegating: bool,
    /// The kind of our own error that is on its way out.
    pub fault: Option<LoadErrorKind>,
    pub skipped: BTreeSet<String>,
}

/// Reads one component or resource.
pub(super) struct ComponentSeed<'r, 'a> {
    pub reader: &'r mut ValueReader<'a>,
    pub facts: &'r ComponentFacts,
    pub steps: &'r [&'a Migration],
}

impl<'de> DeserializeSeed<'de> for ComponentSeed<'_, '_> {
    type Value = Data;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Data, D::Error> {
        let reader = self.reader;
        let (ty, can_wait) = match &self.facts.form {
            Form::Own { from_world, .. } => (self.facts.id, from_world.is_some()),
            Form::Stored(form) => match &form.codec {
                Codec::Reflected(ty) => (*ty, false),
                Codec::Serde { decode, .. } => {
                    let mut from = <dyn erased_serde::Deserializer>::erase(from);
                    return decode(&mut from).map_err(Error::custom);
                }
            },
        };
        if !self.steps.is_empty() {
            return reader.migrate(self.steps, from);
        }
        let registration = reader.registration(ty)?;
        let written = reader.read(registration, from)?;
        if written.try_as_reflect().is_some() {
            return Ok(written);
        }
        // The real type is built now, so that nothing can fail once the world is being changed.
        let default = registration.data().map(ReflectDefault::default);
        match default.and_then(|mut value| value.try_apply(&*written).is_ok().then_some(value)) {
            Some(real) => Ok(real.into_partial_reflect()),
            None if can_wait => Ok(written),
            None => Err(reader.incomplete(&*written, registration)),
        }
    }
}

impl<'a> ValueReader<'a> {
    pub fn new(
        context: &'a ReadContext,
        registry: &'a TypeRegistry,
        migrations: &'a Migrations,
        mode: ReadMode,
    ) -> Self {
        Self {
            registry,
            server: context.assets.server().ok(),
            migrations,
            is_compact: mode.is_compact,
            is_lenient: context.settings.lenient_restore && mode.game_version.is_some(),
            migrating: Vec::new(),
            is_delegating: false,
            fault: None,
            skipped: BTreeSet::new(),
        }
    }

    fn registration<E: Error>(&self, ty: TypeId) -> Result<&'a TypeRegistration, E> {
        (self.registry.get(ty)).ok_or_else(|| E::custom("a type in this value is not registered"))
    }

    fn seed<'s>(&'s mut self, ty: &'s TypeRegistration) -> TypedReflectDeserializer<'s, Self> {
        TypedReflectDeserializer::with_processor(ty, self.registry, self)
    }

    fn read<'de, D: Deserializer<'de>>(
        &mut self,
        ty: &TypeRegistration,
        from: D,
    ) -> Result<Data, D::Error> {
        let steps = self.migrations.leading_to(ty.type_id());
        if !steps.is_empty() && !self.migrating.contains(&ty.type_id()) {
            return self.migrate(&steps, from);
        }
        macro_rules! read_directly {
            ($($common:ty),*) => { $(if ty.type_id() == TypeId::of::<$common>() {
                return Ok(Box::new(<$common>::deserialize(from)?));
            })* };
        }
        common_types!(read_directly);
        let registry = self.registry;
        let mut handles = HandleDeserializeProcessor {
            load_from_path: self,
        };
        let from = match handles.try_deserialize(ty, registry, from)? {
            Ok(_) if self.fault.is_some() => {
                return Err(Error::custom(
                    "this names an asset. Add Bevy's `AssetPlugin` to the app",
                ));
            }
            Ok(handle) => return Ok(handle),
            Err(from) => from,
        };
        let value = match nested_option(ty.type_info()) {
            Some(content) if self.is_compact && !reads_itself(ty) => {
                let content = self.registration(content)?;
                from.deserialize_seq(OptionAsList(self, ty, content))?
            }
            _ => self.delegate(ty, from)?,
        };
        // Bevy hands back a dynamic value when it could not build the real one.
        if value.try_as_reflect().is_none() && ty.contains::<ReflectFromReflect>() {
            return Err(self.incomplete(&*value, ty));
        }
        Ok(value)
    }

    /// Reads the oldest type of `steps`, which are not empty, and takes the value through them.
    fn migrate<'de, D: Deserializer<'de>>(
        &mut self,
        steps: &[&Migration],
        from: D,
    ) -> Result<Data, D::Error> {
        let outer = self.migrating.len();
        let types = steps.iter().flat_map(|step| [step.old, step.new]);
        self.migrating.extend(types.map(TypeInfo::type_id));
        let oldest = self.registration(steps[0].old.type_id())?;
        let old = self.read(oldest, from)?;
        self.migrating.truncate(outer);
        let new = steps.iter().try_fold(old, |value, step| step.apply(value));
        new.map_err(|cause| {
            self.fault = Some(LoadErrorKind::Migration);
            Error::custom(cause)
        })
    }

    /// Has Bevy read this level of the value.
    fn delegate<'de, D: Deserializer<'de>>(
        &mut self,
        ty: &TypeRegistration,
        from: D,
    ) -> Result<Data, D::Error> {
        self.is_delegating = true;
        if !self.is_lenient || !matches!(ty.type_info(), TypeInfo::Struct(_) | TypeInfo::Enum(_)) {
            return self.seed(ty).deserialize(from);
        }
        let fields = RefCell::default();
        // Erased, or the compiler would wrap one wrapper in another without end.
        let mut from = <dyn erased_serde::Deserializer>::erase(SkipUnknown::new(from, &fields));
        let value = (self.seed(ty)).deserialize(&mut from as &mut dyn erased_serde::Deserializer);
        let path = ty.type_info().type_path();
        let fields = fields.take().into_iter();
        (self.skipped).extend(fields.map(|field| format!("{path}.{field}")));
        value.map_err(Error::custom)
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
        ty: &TypeRegistration,
        _: &TypeRegistry,
        from: D,
    ) -> Result<Result<Data, D>, D::Error> {
        if core::mem::take(&mut self.is_delegating) {
            return Ok(Err(from));
        }
        self.read(ty, from).map(Ok)
    }
}

/// Reads an option, of this type and with this content, from a list of at most one value.
struct OptionAsList<'r, 'a>(
    &'r mut ValueReader<'a>,
    &'r TypeRegistration,
    &'r TypeRegistration,
);

impl<'de> Visitor<'de> for OptionAsList<'_, '_> {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of at most one value")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Data, A::Error> {
        let Self(reader, ty, content) = self;
        let mut option = match list.next_element_seed(reader.seed(content))? {
            Some(value) => DynamicEnum::new("Some", DynamicTuple::from_iter([value])),
            None => DynamicEnum::new("None", ()),
        };
        option.set_represented_type(Some(ty.type_info()));
        let builder = ty.data::<ReflectFromReflect>();
        Ok(match builder.and_then(|all| all.from_reflect(&option)) {
            Some(real) => real.into_partial_reflect(),
            None => Box::new(option),
        })
    }
}
