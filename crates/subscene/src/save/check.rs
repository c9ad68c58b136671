//! Finds what would keep a save from being written or restored.

use std::collections::BTreeSet;

use bevy_asset::{ReflectHandle, UntypedHandle};
use bevy_ecs::prelude::*;
use bevy_reflect::{PartialReflect, ReflectRef, TypePath, TypeRegistry, serde::SerializationData};

use super::{
    error::{CURE, SaveError},
    snapshot::{Snapshot, fault_in},
};
use crate::{
    file::{find_parent_cycle, is_handle, reads_itself, writes_itself},
    source::Origin,
    subscene::SubScene,
};

/// Also completes the report, with the handles that have no path.
pub(super) fn check(snapshot: &mut Snapshot) -> Result<(), SaveError> {
    if let Some(entity) = find_parent_cycle(&snapshot.entities) {
        let name = snapshot.entities.iter().find(|saved| saved.key == entity);
        let holder = (entity, name.and_then(|saved| saved.get::<Name>()));
        let fault = "the parents form a cycle, in which the entity is its own ancestor. Remove one \
                     of the links";
        return Err(SaveError::in_value(
            Some(holder),
            ChildOf::type_path(),
            fault,
        ));
    }
    // Writing would find this too, but in a large game only after much work.
    for entity in &snapshot.entities {
        if let Some(scene) = entity.get::<SubScene>()
            && matches!(scene.source.0, Origin::Code(_))
            && let Err(fault) = ron::to_string(&scene.source)
        {
            let holder = (entity.key, entity.get::<Name>());
            return Err(SaveError::in_value(
                Some(holder),
                SubScene::type_path(),
                fault,
            ));
        }
    }
    if !(snapshot.types.iter()).any(|facts| facts.shape.has_special_parts) {
        return Ok(());
    }

    let registry = snapshot.registry.read();
    let resources = snapshot.resources.iter().map(|value| (None, value));
    let components = (snapshot.entities.iter())
        .flat_map(|entity| entity.values.iter().map(move |value| (Some(entity), value)));
    let mut pathless = BTreeSet::new();
    for (holder, value) in resources.chain(components) {
        if !value.facts.shape.has_special_parts {
            continue;
        }
        let mut walk = Walk {
            registry: &registry,
            has_pathless_handle: false,
        };
        walk.value(&*value.data).map_err(|fault| {
            let part = match fault.field.trim_start_matches('.') {
                "" => "the value".to_owned(),
                field => format!("the field `{field}`"),
            };
            fault_in(holder, value, format_args!("{part} {}. {CURE}", fault.what))
        })?;
        pathless.extend(walk.has_pathless_handle.then_some(value.facts.path));
    }
    snapshot.report.pathless_handles = pathless.into_iter().map(String::from).collect();
    Ok(())
}

struct Walk<'a> {
    registry: &'a TypeRegistry,
    has_pathless_handle: bool,
}

struct Fault {
    /// The way to the part, such as `.weapons[2].fired`.
    field: String,
    what: String,
}

fn fault(what: String) -> Result<(), Fault> {
    let field = String::new();
    Err(Fault { field, what })
}

impl Walk<'_> {
    fn value(&mut self, value: &dyn PartialReflect) -> Result<(), Fault> {
        let info = value.get_represented_type_info();
        let path = info.map_or(value.reflect_type_path(), |info| info.type_path());
        let Some(ty) = info.and_then(|info| self.registry.get(info.type_id())) else {
            return fault(format!("has the type `{path}`, which is not registered"));
        };
        if let Some(real) = value.try_as_reflect().filter(|_| is_handle(ty)) {
            let typed = ty.data::<ReflectHandle>();
            let handle = typed.and_then(|typed| typed.downcast_handle_untyped(real.as_any()));
            let handle = handle.as_ref().or(real.downcast_ref());
            self.has_pathless_handle |= matches!(handle, Some(strong @ UntypedHandle::Strong(_)) if strong.path().is_none());
            return Ok(());
        }
        if writes_itself(ty) && reads_itself(ty) {
            return Ok(());
        }
        let skipped = ty.data::<SerializationData>();
        let is_written = |index: &usize| !skipped.is_some_and(|all| all.is_field_skipped(*index));
        match value.reflect_ref() {
            ReflectRef::Struct(all) => (all.iter_fields().enumerate())
                .filter(|(index, _)| is_written(index))
                .try_for_each(|(_, (name, part))| self.part(part, || format!(".{name}"))),
            ReflectRef::TupleStruct(all) => (all.iter_fields().enumerate())
                .filter(|(index, _)| is_written(index))
                .try_for_each(|(index, part)| self.part(part, || format!(".{index}"))),
            ReflectRef::Tuple(all) => (all.iter_fields().enumerate())
                .try_for_each(|(index, part)| self.part(part, || format!(".{index}"))),
            ReflectRef::Enum(all) => all.iter_fields().enumerate().try_for_each(|(index, part)| {
                let name = || (part.name()).map_or(format!(".{index}"), |name| format!(".{name}"));
                self.part(part.value(), name)
            }),
            ReflectRef::List(all) => self.items(all.iter()),
            ReflectRef::Array(all) => self.items(all.iter()),
            ReflectRef::Set(all) => all.iter().try_for_each(|key| self.key(key)),
            ReflectRef::Map(all) => all.iter().try_for_each(|(key, part)| {
                self.key(key)?;
                self.part(part, || format!("[{key:?}]"))
            }),
            _ => fault(format!("has the type `{path}`, which has no written form")),
        }
    }

    fn part(&mut self, part: &dyn PartialReflect, step: impl Fn() -> String) -> Result<(), Fault> {
        self.value(part).map_err(|mut fault| {
            fault.field.insert_str(0, &step());
            fault
        })
    }

    fn items<'v>(
        &mut self,
        all: impl Iterator<Item = &'v dyn PartialReflect>,
    ) -> Result<(), Fault> {
        (all.enumerate()).try_for_each(|(index, item)| self.part(item, || format!("[{index}]")))
    }

    /// Bevy reads keys into a hash table of its own, whatever the map is.
    fn key(&mut self, key: &dyn PartialReflect) -> Result<(), Fault> {
        if key.reflect_hash().is_none() || key.reflect_partial_eq(key).is_none() {
            return fault(format!(
                "has keys of the type `{}`, which Bevy can read back only if it has \
                 `#[reflect(Hash, PartialEq)]`",
                key.reflect_type_path()
            ));
        }
        self.value(key)
    }
}
