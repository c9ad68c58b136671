//! What the doctor is told about memories and references.

use core::any::TypeId;
use std::collections::HashMap;

use bevy_ecs::{entity::EntityIndexSet, prelude::*};
use bevy_reflect::{PartialReflect, ReflectRef};

use crate::{
    file::can_hold,
    membership::Memberships,
    memory::SubSceneMemories,
    record::Record,
    stable_id::StableId,
    stable_ref::{StableName, StableNames, StableRef, Target},
};

/// Each `StableRef` in the reflected components of `entity` that does not resolve, in words.
pub fn unresolved_references(world: &World, entity: EntityRef) -> Vec<String> {
    let Some(registry) = world.get_resource::<AppTypeRegistry>() else {
        return Vec::new();
    };
    let registry = registry.read();
    let reflect = |id| {
        let ty = world.components().get_info(id)?.type_id()?;
        registry
            .get_type_data::<ReflectComponent>(ty)?
            .reflect(entity)
    };
    let mut found = Vec::new();
    for component in entity.archetype().iter_components().filter_map(reflect) {
        for_each_reference(component.as_partial_reflect(), &mut |reference| {
            if reference.resolve(world).is_none() {
                let (ty, why) = (
                    component.reflect_short_type_path(),
                    why_not(world, reference),
                );
                found.push(format!(
                    "`{reference}` in its `{ty}` does not resolve: {why}"
                ));
            }
        });
    }
    found
}

/// [`unresolved_references`] of the members of `subscene`, each with its holder.
pub fn unresolved_references_in(world: &World, subscene: Entity) -> Vec<(Entity, String)> {
    let Some(registry) = world.get_resource::<AppTypeRegistry>() else {
        return Vec::new();
    };
    let holds_references = |id| {
        let ty = world
            .components()
            .get_info(id)
            .and_then(|info| info.type_id());
        ty.is_some_and(|ty| can_hold(ty, TypeId::of::<StableRef>(), &registry.read()))
    };
    let mut kinds = HashMap::new();
    let mut holders = EntityIndexSet::new();
    for member in Memberships::all_members(world, subscene).map(|it| world.entity(it)) {
        let archetype = member.archetype();
        let find = || archetype.iter_components().any(holds_references);
        holders.extend(
            kinds
                .entry(archetype.id())
                .or_insert_with(find)
                .then_some(member.id()),
        );
    }
    let of_holder = |holder| {
        let all = unresolved_references(world, world.entity(holder));
        all.into_iter().map(move |text| (holder, text))
    };
    holders.into_iter().flat_map(of_holder).collect()
}

fn for_each_reference(value: &dyn PartialReflect, visit: &mut dyn FnMut(&StableRef)) {
    let parts: Vec<_> = match value.reflect_ref() {
        ReflectRef::Struct(all) => all.iter_fields().map(|(_, part)| part).collect(),
        ReflectRef::TupleStruct(all) => all.iter_fields().collect(),
        ReflectRef::Tuple(all) => all.iter_fields().collect(),
        ReflectRef::List(all) => all.iter().collect(),
        ReflectRef::Array(all) => all.iter().collect(),
        ReflectRef::Set(all) => all.iter().collect(),
        ReflectRef::Map(all) => all.iter().flat_map(|(key, part)| [key, part]).collect(),
        ReflectRef::Enum(all) => all.iter_fields().map(|part| part.value()).collect(),
        _ => return value.try_downcast_ref().into_iter().for_each(visit),
    };
    parts
        .into_iter()
        .for_each(|part| for_each_reference(part, visit));
}

fn why_not(world: &World, reference: &StableRef) -> &'static str {
    let names = world.get_resource::<StableNames>();
    match &reference.0 {
        Target::Named(name) if names.is_some_and(|all| all.get(name).len() > 1) => {
            "several entities have that `StableName`"
        }
        Target::Named(_) => "no entity that is loaded and alive has that `StableName`",
        Target::Id(id) if is_remembered(world, *id) => "what it names is unloaded",
        Target::Id(_) => "what it names has died or was forgotten",
    }
}

fn is_remembered(world: &World, id: StableId) -> bool {
    let all = world.get_resource::<SubSceneMemories>();
    (all.into_iter().flat_map(|all| &all.sections)).any(|(&section, memory)| {
        let is_gone = |slot: u32| {
            let difference = memory
                .changes
                .as_ref()
                .and_then(|all| all.members.get(&slot));
            memory.visit().is_some() || difference.is_some_and(|it| it.is_gone)
        };
        (0..memory.roster.len() as u32).any(|slot| section.member(slot) == id && !is_gone(slot))
            || memory.joiners().iter().any(|joiner| joiner.id == id)
    })
}

/// The `StableName` of `entity`, if another entity has it too.
pub fn shared_stable_name(world: &World, entity: EntityRef) -> Option<String> {
    let name = entity.get::<StableName>()?.as_str();
    let holders = world.get_resource::<StableNames>()?.get(name).iter();
    let mut living = holders.filter(|&&it| world.get::<bevy_lifespan_core::Remains>(it).is_none());
    living.nth(1).map(|_| name.to_owned())
}

/// The members of which `subscene` has dropped remembered changes since it last began to load.
pub fn dropped_changes(world: &World, subscene: Entity) -> &[String] {
    let memory = Record::get(world, subscene).and_then(|record| record.memory.as_ref());
    memory.map_or(&[], |memory| &memory.dropped)
}
