//! Turns remembered values into components of this world.

use std::{collections::HashMap, sync::Arc};

use bevy_ecs::{component::ComponentId, entity::EntityHashMap, prelude::*};
use bevy_lifespan_core::internal::EntityDraft;
use bevy_reflect::{TypeInfo, TypeRegistry};

use crate::{
    file::{ComponentFacts, DeadIds, ListOrder, SaveRules, Value, draft_value},
    memory::Order,
    stable_id::StableId,
};

/// The entities of a section that enters, by the ids that they are about to get.
#[derive(Default)]
pub(super) struct Returning {
    entities: HashMap<StableId, Entity>,
    /// What each token that names nothing comes back as.
    dead: EntityHashMap<Entity>,
}

impl Returning {
    pub fn add(&mut self, id: StableId, entity: Entity) {
        self.entities.entry(id).or_insert(entity);
    }

    fn find(&self, world: &World, id: StableId) -> Option<Entity> {
        let found = self.entities.get(&id).copied().or_else(|| id.entity(world));
        found.filter(|&entity| world.entities().contains_spawned(entity))
    }

    /// Whether each entity that `value` names is there.
    pub fn knows_all(&self, world: &World, value: &mut Value) -> bool {
        let mut knows_all = true;
        value.for_each_entity(|token, _| {
            knows_all &= token == Entity::PLACEHOLDER
                || self.find(world, StableId::of_token(token)).is_some();
        });
        knows_all
    }

    /// Adds `value` to the draft for `entity`. A link to an owner that is not there is left out.
    pub fn draft(
        &mut self,
        world: &mut World,
        entity: Entity,
        mut value: Value,
        draft: &mut EntityDraft,
    ) {
        if (value.owner()).is_some_and(|it| self.find(world, StableId::of_token(it)).is_none()) {
            let link = value.facts.register(world);
            return draft.retain(|component| component != link);
        }
        value.map_entities(|token| match self.find(world, StableId::of_token(token)) {
            Some(entity) => entity,
            None if token == Entity::PLACEHOLDER => token,
            None => *(self.dead.entry(token))
                .or_insert_with(|| world.get_resource_or_init::<DeadIds>().next()),
        });
        draft_value(draft, value, entity, world);
    }

    pub fn apply_order(&self, world: &mut World, owner: Entity, order: &Order) {
        let list = {
            let registry = world.resource::<AppTypeRegistry>().read();
            let ty = type_named(world, &registry, &order.list).and_then(|ty| registry.get(ty));
            ty.and_then(|ty| ComponentFacts::own(ty, &registry, world))
        };
        if let Some(list) = list.map(Arc::new) {
            let members = order.members.iter().filter_map(|&id| self.find(world, id));
            let members = members.collect();
            ListOrder {
                owner,
                list,
                members,
            }
            .apply(world);
        }
    }
}

/// The type that has this path now, or had it when the memory was saved.
fn type_named(world: &World, registry: &TypeRegistry, path: &str) -> Option<core::any::TypeId> {
    let rules = world.resource::<SaveRules>();
    (rules.renamed.get(path).copied())
        .or_else(|| Some(registry.get_with_type_path(path)?.type_id()))
        .or_else(|| rules.type_named(path))
}

pub(super) fn component_named(world: &World, path: &str) -> Option<ComponentId> {
    let registry = world.resource::<AppTypeRegistry>().read();
    (world.components()).get_valid_id(type_named(world, &registry, path)?)
}

/// Drops the lists that hold nothing but members, which the links fill anyway. All of those members
/// may be gone, and one that is left empty would differ from a list that Bevy keeps.
pub(super) fn drop_plain_lists(world: &World, registry: &TypeRegistry, draft: &mut EntityDraft) {
    use bevy_ecs::relationship::RelationshipAccessor::RelationshipTarget;
    draft.retain(|component| {
        let list = (world.components().get_info(component)).filter(|info| {
            matches!(
                info.relationship_accessor(),
                Some(RelationshipTarget { .. })
            )
        });
        match list.and_then(|info| registry.get_type_info(info.type_id()?)) {
            Some(TypeInfo::Struct(fields)) => fields.field_len() > 1,
            Some(TypeInfo::TupleStruct(fields)) => fields.field_len() > 1,
            _ => true,
        }
    });
}
