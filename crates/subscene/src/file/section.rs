//! How a checked section of a file gets into the world.

use std::sync::Arc;

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use bevy_lifespan_core::internal::EntityDraft;

use super::{
    document::{FileEntity, Value},
    facts::{ComponentFacts, Form},
    references::DeadIds,
    relations::Role,
};
use crate::{
    content::{Anchors, Entry, Spawner},
    error::LoadError,
    models::Model,
};

/// One section of a file, checked. The lists among its values have no members.
#[derive(Default)]
pub(crate) struct FileSection {
    pub entities: Vec<FileEntity>,
    pub resources: Vec<Value>,
    /// What a lenient restore has passed over.
    pub skipped: Vec<String>,
    /// Where in `entities` the keys are that this section names.
    pub(super) named: EntityHashMap<usize>,
    /// The keys that other sections name.
    pub(super) anchors: Vec<Entity>,
    pub(super) orders: Vec<ListOrder>,
    pub(super) names_placeholder: bool,
}

/// The order that one list gives to those of its members that are in the section.
pub(crate) struct ListOrder {
    pub owner: Entity,
    pub list: Arc<ComponentFacts>,
    pub members: Vec<Entity>,
}

/// The entities that a section's keys stand for.
struct Keys<'a> {
    named: &'a EntityHashMap<usize>,
    entities: &'a [Entity],
    anchors: &'a Anchors,
    missing: EntityHashMap<Entity>,
}

impl Keys<'_> {
    fn get(&self, key: Entity) -> Option<Entity> {
        let own = self.named.get(&key).map(|&index| self.entities[index]);
        own.or_else(|| self.anchors.0.get(&key.to_bits()).copied())
    }

    /// Missing entities stay different from one another, or the entries of a map would merge.
    fn map(&mut self, key: Entity, world: &mut World) -> Entity {
        self.get(key).unwrap_or_else(|| {
            let is_first = self.missing.is_empty();
            *self.missing.entry(key).or_insert_with(|| match is_first {
                true => Entity::PLACEHOLDER,
                false => world.get_resource_or_init::<DeadIds>().next(),
            })
        })
    }
}

impl FileSection {
    /// Takes out the entities that are not to enter the world, with all their values.
    pub fn take_entities(&mut self, is_taken: impl Fn(&FileEntity) -> bool) -> Vec<FileEntity> {
        let mut taken: Vec<_> = self.entities.extract_if(.., |it| is_taken(it)).collect();
        if !taken.is_empty() {
            let places = self.entities.iter().map(|entity| entity.key).zip(0..);
            self.named = places
                .filter(|(key, _)| self.named.contains_key(key))
                .collect();
        }
        for entity in &mut taken {
            entity.values = entity.take_values().collect();
            entity.flags = None;
        }
        taken
    }

    /// Writes the values onto `entities`, which stand for `self.entities` one by one.
    ///
    /// `insert` gets each with its key and all its values, after its owners. Once they are in the
    /// world, the orders that this returns are to be applied.
    #[must_use]
    pub fn write(
        mut self,
        world: &mut World,
        entities: &[Entity],
        anchors: &mut Anchors,
        mut insert: impl FnMut(&mut World, u64, Entity, &mut EntityDraft),
    ) -> Vec<ListOrder> {
        let anchored = |key: &Entity| Some((key.to_bits(), entities[*self.named.get(key)?]));
        anchors.0.extend(self.anchors.iter().filter_map(anchored));
        let placeholder = (Entity::PLACEHOLDER, Entity::PLACEHOLDER);
        let mut keys = Keys {
            named: &self.named,
            entities,
            anchors,
            missing: (self.names_placeholder.then_some(placeholder).into_iter()).collect(),
        };
        let mut draft = EntityDraft::default();

        // First, as the entities' hooks and observers may read them.
        for resource in self.resources {
            let id = resource.facts.register(world);
            let holder = world.resource_entities().get(id);
            let holder = holder.unwrap_or_else(|| world.spawn_empty().id());
            add(&mut draft, resource, holder, &mut keys, world);
            draft.insert(world, holder);
        }
        for index in owners_first(&self.entities, &self.named) {
            let index = index as usize;
            for value in self.entities[index].take_values() {
                add(&mut draft, value, entities[index], &mut keys, world);
            }
            let key = self.entities[index].key.to_bits();
            insert(world, key, entities[index], &mut draft);
        }
        let in_world = |order: ListOrder| {
            Some(ListOrder {
                owner: keys.get(order.owner)?,
                members: (order.members.into_iter().filter_map(|key| keys.get(key))).collect(),
                list: order.list,
            })
        };
        self.orders.into_iter().filter_map(in_world).collect()
    }
}

/// The order of the file, which is that of queries in the saved game, with owners moved forward.
fn owners_first(entities: &[FileEntity], named: &EntityHashMap<usize>) -> Vec<u32> {
    let mut order = Vec::with_capacity(entities.len());
    let mut is_met = vec![false; entities.len()];
    let mut waiting = Vec::new();
    for start in 0..entities.len() {
        waiting.extend((!is_met[start]).then_some(start));
        while let Some(&index) = waiting.last() {
            is_met[index] = true;
            let owners = entities[index].values.iter().filter_map(Value::owner);
            let mut owners = owners.filter_map(|owner| named.get(&owner));
            match owners.find(|&&owner| !is_met[owner]) {
                Some(&owner) => waiting.push(owner),
                None => order.extend(waiting.pop().map(|index| index as u32)),
            }
        }
    }
    order
}

fn add(
    draft: &mut EntityDraft,
    mut value: Value,
    entity: Entity,
    keys: &mut Keys,
    world: &mut World,
) {
    // An owner in section 0 may have died before this section streamed in.
    let lives = |key| (keys.get(key)).is_some_and(|e| world.entities().contains_spawned(e));
    if value.owner().is_some_and(|owner| !lives(owner)) {
        return;
    }
    value.map_entities(|key| keys.map(key, world));
    draft_value(draft, value, entity, world);
}

/// Adds a value, whose references are to this world, to the draft for `entity`.
pub(crate) fn draft_value(
    draft: &mut EntityDraft,
    value: Value,
    entity: Entity,
    world: &mut World,
) {
    let Value { mut data, facts } = value;
    // To insert a list over one that is there would unlink that one's members.
    if let (Role::List(list), Form::Own { component, .. }) = (&facts.role, &facts.form)
        && let Ok(mut entity) = world.get_entity_mut(entity)
        && let Some(mut live) = component.reflect_mut(&mut entity)
    {
        if list.set_members(&mut *data, &list.members(live.as_partial_reflect()))
            && let Ok(real) = data.try_into_reflect()
        {
            _ = live.set(real);
        }
        return;
    }
    match facts.build(data, world) {
        Some(component) => {
            let id = facts.register(world);
            draft.push_boxed(world, id, component);
        }
        None => log::error!("`{}` could not be built for entity {entity}", facts.path),
    }
}

impl ListOrder {
    /// Sorts these members among the places that they have in the owner's list.
    pub fn apply(&self, world: &mut World) -> Option<()> {
        let (Role::List(list), Form::Own { component, .. }) = (&self.list.role, &self.list.form)
        else {
            return None;
        };
        let mut owner = world.get_entity_mut(self.owner).ok()?;
        let mut live = component.reflect_mut(&mut owner)?;
        let mut members = list.members(live.as_partial_reflect());
        if self.members == members {
            return None;
        }
        let mut present: EntityHashSet = members.iter().copied().collect();
        let wanted = self.members.iter().copied();
        let wanted: Vec<_> = wanted.filter(|member| present.remove(member)).collect();
        let places = members.iter_mut().filter(|e| !present.contains(&**e));
        for (place, member) in places.zip(wanted) {
            *place = member;
        }
        list.set_members(live.as_partial_reflect_mut(), &members)
            .then_some(())
    }
}

impl Spawner for FileSection {
    fn models(&self) -> Vec<Model> {
        let values = self.entities.iter().flat_map(|entity| &entity.values);
        values.filter_map(|it| Model::named_by(&*it.data)).collect()
    }

    fn spawn(self: Box<Self>, world: &mut World, entry: &mut Entry) -> Result<(), LoadError> {
        let members = entry.reserve(world, self.entities.len());
        let intake = &mut *entry.intake;
        let orders = self.write(
            world,
            &members,
            entry.anchors,
            |world, key, entity, draft| {
                intake.add(world, key, entity, draft);
            },
        );
        entry.flush(world);
        orders.iter().for_each(|order| _ = order.apply(world));
        Ok(())
    }
}
