//! From entities to the text of a save.

use core::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::{component::ComponentId, entity::EntityHashSet, prelude::*};
use bevy_reflect::{
    PartialReflect, Reflect, ReflectFromReflect, ReflectMut, ReflectRef, ReflectSerialize,
    TypeInfo, TypeRegistration, TypeRegistry,
};
use bevy_world_serialization::{DynamicEntity, DynamicWorld, serde::DynamicWorldSerializer};

use super::{SaveError, SavedGame, SavedResources};
use crate::{
    file::{FORMAT_VERSION, Role, check_nesting, map_entities, ron_options},
    format::SaveHeader,
    level::Levels,
    load::Loader,
    membership::InSubScene,
    sections::SubSceneSections,
    settings::SubSceneSettings,
    subscene::{LoadSubScene, SubScene, SubSceneState},
};

struct Extractor<'w> {
    world: &'w World,
    registry: &'w TypeRegistry,
    saved: EntityHashSet,
    /// Each with the first entity that had it.
    skipped: BTreeMap<ComponentId, Entity>,
    /// The types that hold an `Entity` which Bevy does not know to remap.
    unmapped: BTreeSet<&'static str>,
    cut_references: usize,
}

pub(super) fn save(
    world: &World,
    entities: &[Entity],
    subscene: Option<Entity>,
) -> Result<SavedGame, SaveError> {
    let registry = world
        .get_resource::<AppTypeRegistry>()
        .cloned()
        .unwrap_or_default();
    let registry = &*registry.read();
    let mut extractor = Extractor {
        world,
        registry,
        saved: entities.iter().copied().collect(),
        skipped: BTreeMap::new(),
        unmapped: BTreeSet::new(),
        cut_references: 0,
    };

    let mut file = DynamicWorld::default();
    let chosen = world
        .get_resource::<SavedResources>()
        .filter(|_| subscene.is_none());
    let mut resources: BTreeSet<&str> = chosen.map(|chosen| chosen.0.clone()).unwrap_or_default();
    for &entity in entities {
        let mut components = extractor.components(entity, Some(entity) == subscene)?;
        if let Some(record) = Loader::get(world).and_then(|loader| loader.records.get(&entity)) {
            let mut memory = record.memory.clone();
            memory
                .anchors
                .0
                .retain(|_, anchor| extractor.saved.contains(anchor));
            components.push(Box::new(memory));
            resources.extend(record.memory.resources.iter().map(String::as_str));
        }
        file.entities.push(DynamicEntity { entity, components });
    }
    let mut header = SaveHeader {
        version: FORMAT_VERSION,
        subscene,
        absent_resources: Vec::new(),
    };
    for path in resources {
        match extractor.resource(path)? {
            Some(resource) => file.resources.push(resource),
            None => header.absent_resources.push(path.to_owned()),
        }
    }
    file.resources.push(Box::new(header));

    let style = ron::ser::PrettyConfig::default()
        .indentor("  ")
        .new_line("\n");
    let settings = SubSceneSettings::of(world);
    let text = ron_options(&settings)
        .to_string_pretty(&DynamicWorldSerializer::new(&file, registry), style)
        .map_err(unwritable)?
        // `ron` does not escape it in a char, and reading would take it for a line end.
        .replace('\r', "\\r");
    // No save is written that would be refused.
    check_nesting(&text, settings.max_nesting).map_err(|error| unwritable(error.cause))?;
    let limit = settings.max_bytes;
    if text.len() as u64 >= limit {
        return Err(SaveError::TooLarge { limit });
    }
    Ok(SavedGame {
        text: (text + "\n").into(),
        skipped_components: extractor
            .skipped
            .iter()
            .map(|(&id, &entity)| name_of(world, id, entity))
            .collect(),
        unmapped_components: extractor.unmapped.into_iter().map(String::from).collect(),
        cut_references: extractor.cut_references,
    })
}

fn unwritable(cause: impl ToString) -> SaveError {
    let cause = cause.to_string();
    SaveError::Unwritable { cause }
}

fn name_of(world: &World, id: ComponentId, holder: Entity) -> String {
    // Without Bevy's `debug` feature every name is the same notice, in angle brackets.
    let name = world.components().get_name(id).map(|name| name.to_string());
    name.filter(|name| !name.starts_with('<'))
        .unwrap_or_else(|| {
            let holder = world
                .get::<Name>(holder)
                .map_or(holder.to_string(), |name| format!("{name:?}"));
            format!("a component of entity {holder}, which the `debug` feature would name")
        })
}

/// Bevy's cameras, for one, require components that are reflected but have no written form.
fn can_be_written(ty: &TypeRegistration) -> bool {
    let is_opaque = matches!(ty.type_info(), TypeInfo::Opaque(_));
    ty.contains::<ReflectComponent>() && (!is_opaque || ty.contains::<ReflectSerialize>())
}

type Values = Vec<Box<dyn PartialReflect>>;

impl Extractor<'_> {
    /// Of the subscene that is saved by itself, only what makes it a subscene is kept.
    fn components(&mut self, entity: Entity, is_subject: bool) -> Result<Values, SaveError> {
        let of_subject = [
            TypeId::of::<SubScene>(),
            TypeId::of::<LoadSubScene>(),
            TypeId::of::<SubSceneSections>(),
        ];
        let mut values = Values::new();
        for (id, info) in self.world.inspect_entity(entity).into_iter().flatten() {
            let Some(ty) = info.type_id() else { continue };
            let role = Role::of(id, info);
            let is_rebuilt = role == Role::Derived || ty == TypeId::of::<SubSceneState>();
            if is_rebuilt
                || (is_subject && !of_subject.contains(&ty) && !matches!(role, Role::List(_)))
            {
                continue;
            }
            match self.registry.get(ty).filter(|found| can_be_written(found)) {
                Some(registration) => values.extend(self.value(entity, registration, role)?),
                None => _ = self.skipped.entry(id).or_insert(entity),
            }
        }
        Ok(values)
    }

    fn resource(&mut self, path: &str) -> Result<Option<Box<dyn PartialReflect>>, SaveError> {
        let found = self
            .registry
            .get_with_type_path(path)
            .and_then(|registration| {
                let id = self
                    .world
                    .components()
                    .get_valid_id(registration.type_id())?;
                Some((self.world.resource_entities().get(id)?, registration))
            });
        found.map_or(Ok(None), |(holder, registration)| {
            self.value(holder, registration, Role::Plain)
        })
    }

    /// A copy of one component, without its references to entities outside the save.
    fn value(
        &mut self,
        entity: Entity,
        registration: &TypeRegistration,
        role: Role,
    ) -> Result<Option<Box<dyn PartialReflect>>, SaveError> {
        let component = registration.data::<ReflectComponent>();
        let Some((component, live)) =
            component.and_then(|c| Some((c, c.reflect(self.world.entity(entity))?)))
        else {
            return Ok(None);
        };
        let path = registration.type_info().type_path();
        let convert = || {
            registration
                .data::<ReflectFromReflect>()?
                .from_reflect(live.as_partial_reflect())
        };
        let mut copy = live.reflect_clone().ok().or_else(convert).ok_or_else(|| {
            unwritable(format!(
                "`{path}` can be neither cloned nor built by reflection"
            ))
        })?;

        let root = self.world.get_resource::<Levels>().map(Levels::scene_root);
        let mut names_outside = false;
        let mut mapped = 0;
        let cut_before = self.cut_references;
        map_entities(component, &mut *copy, |named| {
            mapped += 1;
            if self.saved.contains(&named) {
                return named;
            }
            names_outside = true;
            // A list loses nothing of ours, and levels and persistent entities find the root again.
            let is_loss = self.world.entities().contains_spawned(named)
                && !matches!(role, Role::List(_))
                && Some(named) != root;
            self.cut_references += usize::from(is_loss);
            Entity::PLACEHOLDER
        });
        if count_entities(live.as_partial_reflect()) > mapped && self.unmapped.insert(path) {
            log::warn!(
                "`{path}` holds an `Entity` that will be wrong after a restore. Mark that field `#[entities]`"
            );
        }
        let is_kept = match role {
            _ if !names_outside => true,
            Role::List(_) => drop_placeholders(&mut *copy),
            Role::Link(_) => false,
            // A member of a subscene that is gone stays one, so that it is still unloaded.
            _ => !copy.is::<InSubScene>() || self.cut_references == cut_before,
        };
        Ok(is_kept.then(|| copy.into_partial_reflect()))
    }
}

/// Takes the members that are not saved out of a list such as `Children`, which plain Bevy loads
/// as it stands. Returns whether any member is left.
fn drop_placeholders(list: &mut dyn Reflect) -> bool {
    let members = match list.reflect_mut() {
        ReflectMut::TupleStruct(list) => list.field_mut(0),
        ReflectMut::Struct(list) => list.field_at_mut(0),
        _ => None,
    };
    members
        .and_then(|members| members.try_downcast_mut::<Vec<Entity>>())
        .is_some_and(|members| {
            members.retain(|&member| member != Entity::PLACEHOLDER);
            !members.is_empty()
        })
}

fn count_entities(value: &dyn PartialReflect) -> usize {
    match value.reflect_ref() {
        ReflectRef::Struct(all) => (0..all.field_len())
            .flat_map(|i| all.field_at(i))
            .map(count_entities)
            .sum(),
        ReflectRef::Enum(all) => all
            .iter_fields()
            .map(|field| count_entities(field.value()))
            .sum(),
        ReflectRef::TupleStruct(all) => all.iter_fields().map(count_entities).sum(),
        ReflectRef::Tuple(all) => all.iter_fields().map(count_entities).sum(),
        ReflectRef::List(all) => all.iter().map(count_entities).sum(),
        ReflectRef::Array(all) => all.iter().map(count_entities).sum(),
        ReflectRef::Set(all) => all.iter().map(count_entities).sum(),
        ReflectRef::Map(all) => all
            .iter()
            .map(|(key, value)| count_entities(key) + count_entities(value))
            .sum(),
        _ => usize::from(value.try_downcast_ref::<Entity>().is_some()),
    }
}
