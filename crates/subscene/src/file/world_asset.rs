//! Reads a `WorldAsset` into a document, so that it enters as a scene file does.

use std::{
    collections::{HashMap, hash_map::Entry::Vacant},
    sync::Arc,
};

use bevy_ecs::{
    component::{ComponentCloneBehavior, ComponentId},
    entity::{EntityGeneration, EntityHashMap, EntityHashSet, EntityIndex},
    prelude::*,
    resource::IS_RESOURCE,
};
use bevy_reflect::TypeRegistry;
#[cfg(feature = "bevy_transform")]
use bevy_transform::components::Transform;

use super::{
    document::{Document, FileEntity, Value},
    facts::{ComponentFacts, Form},
    node::{NodeRules, unknown_type},
    shape::copy,
};
use crate::{
    error::{LoadError, LoadErrorKind},
    membership::SceneSection,
    models::Model,
    stable_id::StableHasher,
};

/// A copy of the entities of a `WorldAsset`, with the ids that they have in it.
pub(crate) struct Nodes {
    path: String,
    entities: Vec<FileEntity>,
    rules: NodeRules,
    registry: AppTypeRegistry,
}

impl Nodes {
    /// The asset must have loaded. This is all that needs the world.
    pub fn copy(world: &World, path: String) -> Result<Self, LoadError> {
        let model = Model::load(world, &path)?;
        let asset = (model.world(world))
            .ok_or_else(|| model.error(LoadErrorKind::Asset, "is not among the assets"))?;
        let registry: AppTypeRegistry = world.get_resource().cloned().unwrap_or_default();
        let entities = copy_entities(asset, &registry.read())?;
        Ok(Self {
            path,
            entities,
            rules: world.get_resource().cloned().unwrap_or_default(),
            registry,
        })
    }

    pub(super) fn into_document(self) -> Result<Document, LoadError> {
        let mut entities = self.entities;
        let order = parents_first(&entities)?;
        let keys = keys_by_name(&entities, &order);
        for entity in &mut entities {
            entity.key = keys[&entity.key];
            for value in &mut entity.values {
                value.map_entities(|old| keys.get(&old).copied().unwrap_or(Entity::PLACEHOLDER));
            }
        }
        self.rules
            .apply(&self.path, &self.registry, &mut entities)?;
        release_unparented(&mut entities, &order);
        for (at, parent) in order {
            let inherited = parent.map_or(0, |parent| entities[parent].section);
            let entity = &mut entities[at];
            entity.section = entity.get::<SceneSection>().map_or(inherited, |it| it.0);
            (entity.values).retain(|value| !value.data.represents::<SceneSection>());
        }
        Ok(Document {
            positions: entities.iter().map(|it| it.key).zip(0..).collect(),
            entities,
            ..Document::default()
        })
    }
}

/// Takes each node whose `ChildOf` a rule has changed off its old parent's list. One that is left
/// without a parent keeps its place in the scene.
fn release_unparented(entities: &mut [FileEntity], order: &[(usize, Option<usize>)]) {
    let mut released = HashMap::<usize, EntityHashSet>::new();
    #[cfg(feature = "bevy_transform")]
    let mut places = vec![Transform::IDENTITY; entities.len()];
    for &(at, parent) in order {
        let now = entities[at].get().map(ChildOf::parent);
        if let Some(parent) = parent.filter(|&it| Some(entities[it].key) != now) {
            released.entry(parent).or_default().insert(entities[at].key);
        }
        #[cfg(feature = "bevy_transform")]
        if let Some(own) = entities[at].get_mut::<Transform>() {
            places[at] = parent.map_or(*own, |parent| places[parent] * *own);
            if now.is_none() {
                *own = places[at];
            }
        }
    }
    for (parent, released) in released {
        if let Some(list) = entities[parent].get_mut::<Children>() {
            (list.collection_mut_risky()).retain(|child| !released.contains(child));
            if list.is_empty() {
                (entities[parent].values).retain(|value| !value.data.represents::<Children>());
            }
        }
    }
}

/// Its entities in the order of their ids, without its resources.
pub(super) fn copy_entities(
    asset: &World,
    registry: &TypeRegistry,
) -> Result<Vec<FileEntity>, LoadError> {
    let mut known = HashMap::new();
    let mut entities = Vec::new();
    let archetypes = asset.archetypes().iter();
    for archetype in archetypes.filter(|it| !it.is_empty() && !it.contains(IS_RESOURCE)) {
        let mut columns = Vec::new();
        for id in archetype.iter_components() {
            if let Vacant(unknown) = known.entry(id) {
                unknown.insert(facts_of(asset, id, registry)?);
            }
            columns.extend(known[&id].clone());
        }
        for entity in archetype
            .entities()
            .iter()
            .map(|row| asset.entity(row.id()))
        {
            let values = columns
                .iter()
                .map(|facts| value_of(entity, facts, registry));
            let values = values.collect::<Result<_, _>>()?;
            entities.push(FileEntity::new(entity.id(), values));
        }
    }
    entities.sort_unstable_by_key(|entity| entity.key.index_u32());
    Ok(entities)
}

/// `None` for a type that Bevy leaves out of an instance too.
fn facts_of(
    asset: &World,
    id: ComponentId,
    registry: &TypeRegistry,
) -> Result<Option<Arc<ComponentFacts>>, LoadError> {
    let info = asset.components().get_info(id);
    let info = info.filter(|it| !matches!(it.clone_behavior(), ComponentCloneBehavior::Ignore));
    let Some(info) = info else {
        return Ok(None);
    };
    let ty = info.type_id().and_then(|ty| registry.get(ty));
    match (
        ty.and_then(|ty| ComponentFacts::own(ty, registry, asset)),
        ty,
    ) {
        (Some(facts), _) => Ok(Some(Arc::new(facts))),
        (None, Some(ty)) => Err(unknown_type(ty.type_info().type_path())),
        (None, None) => Err(unknown_type(info.name())),
    }
}

fn value_of(
    entity: EntityRef,
    facts: &Arc<ComponentFacts>,
    registry: &TypeRegistry,
) -> Result<Value, LoadError> {
    if let Form::Own { component, .. } = &facts.form
        && let Some(live) = component.reflect(entity)
        && let Some(data) = copy(live.as_partial_reflect(), registry)
    {
        let facts = facts.clone();
        return Ok(Value { data, facts });
    }
    let cause = format!(
        "reflection cannot copy `{}`. Derive `Clone`, and add `#[reflect(Clone)]`",
        facts.path
    );
    Err(LoadError::new(LoadErrorKind::UnknownType, cause))
}

/// The position of each entity with that of its parent, which comes before it.
fn parents_first(entities: &[FileEntity]) -> Result<Vec<(usize, Option<usize>)>, LoadError> {
    let mut children = HashMap::<Option<Entity>, Vec<usize>>::new();
    for (at, entity) in entities.iter().enumerate() {
        let parent = entity.get().map(ChildOf::parent);
        children.entry(parent).or_default().push(at);
    }
    let mut under = |parent: Option<usize>| {
        let all = children.remove(&parent.map(|at| entities[at].key));
        all.into_iter().flatten().map(move |at| (at, parent))
    };
    let mut order = Vec::from_iter(under(None));
    for next in 0..entities.len() {
        let Some(&(at, _)) = order.get(next) else {
            let cause = "the parents of its nodes form a cycle, or one of them is missing";
            return Err(LoadError::new(LoadErrorKind::BadReference, cause));
        };
        order.extend(under(Some(at)));
    }
    Ok(order)
}

/// For each entity a hash of the names from the top down, each with its place among the siblings
/// of that name. Saves hold these keys, so the hash must never change.
fn keys_by_name(
    entities: &[FileEntity],
    order: &[(usize, Option<usize>)],
) -> EntityHashMap<Entity> {
    // The one root of a glTF scene has the name of the scene, or its number.
    let has_one_root = order.get(1).is_none_or(|(_, parent)| parent.is_some());
    let mut hashes = vec![0; entities.len()];
    let mut namesakes = HashMap::<(Option<usize>, &str), u64>::new();
    let (mut keys, mut taken) = (EntityHashMap::new(), EntityHashSet::new());
    for &(at, parent) in order {
        let name = (entities[at].get::<Name>()).filter(|_| parent.is_some() || !has_one_root);
        let name = name.map_or("", Name::as_str);
        let place = namesakes.entry((parent, name)).or_default();
        let above = parent.map_or(0, |parent| hashes[parent]);
        hashes[at] = StableHasher::of_numbers([above, StableHasher::of_text(name), *place]);
        *place += 1;
        while !taken.insert(key_from(hashes[at])) {
            hashes[at] = StableHasher::of_numbers([hashes[at]]);
        }
        keys.insert(entities[at].key, key_from(hashes[at]));
    }
    keys
}

/// The highest indices stand for missing entities, so it leaves out the top bit.
fn key_from(hash: u64) -> Entity {
    let index = EntityIndex::from_raw_u32(hash as u32 & (u32::MAX >> 1));
    let generation = EntityGeneration::from_bits((hash >> 32) as u32);
    Entity::from_index_and_generation(index.unwrap_or(Entity::PLACEHOLDER.index()), generation)
}
