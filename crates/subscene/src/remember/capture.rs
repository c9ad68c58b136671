//! Notes how the entities of an unload differ from their source, before their clean-up.

use std::collections::{BTreeMap, HashMap, HashSet};

use bevy_ecs::{
    entity::{EntityHashMap, EntityIndexMap},
    prelude::*,
    world::DeferredWorld,
};
use bevy_lifespan_core::{Enableable, InitializeEntity, InitializeSubSceneEntity};
use bevy_reflect::TypeRegistry;

use super::{
    homes::{Ending, homes},
    live::{GLOBAL_TRANSFORM, LiveValues, TRANSFORM, digest_of_orders},
};
use crate::{
    file::Value,
    level::Levels,
    membership::InSubScene,
    memory::{Baseline, Difference, Joiner, SectionId, SubSceneMemories, Visit},
    record::{Record, Records},
    save::Models,
    stable_id::{Serial, StableId, StableIds},
};

/// What is remembered of one entity.
struct Captured {
    section: SectionId,
    id: StableId,
    values: Vec<Value>,
    kind: Kind,
}

enum Kind {
    /// A member of the source, by its slot. It has no difference if it is untouched.
    Source(u32, Option<Difference>),
    Joiner(Joiner),
}

/// Remembers those of `ending` that unload from a subscene with a memory. It queues commands.
pub(super) fn capture(world: &mut DeferredWorld, ending: &EntityIndexMap<Ending>) {
    let homes = homes(world, ending);
    if homes.is_empty() {
        return;
    }
    let registry = world.resource::<AppTypeRegistry>().clone();
    let (captured, Names { serial, new, .. }) = Capture::run(world, &registry.read(), &homes);

    world.resource_mut::<StableIds>().serial = serial;
    // Also on those that go: a save from their clean-up has them unload a second time.
    for (entity, id) in new {
        world.commands().entity(entity).try_insert(id);
    }
    let mut records = world.resource_mut::<Records>();
    for (entity, _) in &homes {
        if let Some(inner) = records
            .all
            .get_mut(entity)
            .and_then(|it| it.memory.as_mut())
        {
            inner.may_return = true;
        }
    }
    store(&mut world.resource_mut::<SubSceneMemories>(), captured);
}

fn store(memories: &mut SubSceneMemories, captured: Vec<Captured>) {
    let again: HashSet<_> = captured.iter().map(|it| it.id).collect();
    let mut last = None;
    for Captured {
        section,
        id,
        values,
        kind,
    } in captured
    {
        memories.set_values(section, id, values);
        let changes =
            (memories.sections.entry(section).or_default().changes).get_or_insert_default();
        if last.replace(section) != Some(section) {
            changes.joiners.retain(|joiner| !again.contains(&joiner.id));
        }
        match kind {
            Kind::Joiner(joiner) => changes.joiners.push(joiner),
            Kind::Source(slot, difference) => {
                if let Some(baseline) = changes
                    .visit
                    .as_mut()
                    .and_then(|it| it.members.get_mut(&slot))
                {
                    baseline.has_unloaded = true;
                }
                changes.members.remove(&slot);
                changes.members.extend(difference.map(|it| (slot, it)));
            }
        }
    }
}

/// The ids of the entities that are captured, and of those that they name.
struct Names {
    serial: Serial,
    new: EntityIndexMap<StableId>,
}

impl Names {
    fn get(&mut self, world: &World, entity: Entity, scope: StableId) -> StableId {
        (StableId::of(world, entity)).unwrap_or_else(|| {
            *(self.new.entry(entity)).or_insert_with(|| self.serial.next(Some(scope)))
        })
    }
}

struct Capture<'w> {
    world: &'w World,
    live: LiveValues<'w>,
    names: Names,
    models: Models,
    /// The section that is being captured, and its entities.
    section: SectionId,
    ids: EntityHashMap<StableId>,
}

impl<'w> Capture<'w> {
    /// The result lists each section's entities together.
    fn run(
        world: &'w World,
        registry: &'w TypeRegistry,
        homes: &[(Entity, InSubScene)],
    ) -> (Vec<Captured>, Names) {
        let mut sections = BTreeMap::<SectionId, Vec<Entity>>::new();
        for &(entity, of) in homes {
            let memory = Record::get(world, of.subscene).and_then(|it| it.memory.as_ref());
            if let Some(memory) = memory {
                sections
                    .entry(memory.id.section(of.section))
                    .or_default()
                    .push(entity);
            }
        }
        let mut names = Names {
            serial: world.resource::<StableIds>().serial,
            new: EntityIndexMap::new(),
        };
        let mut live = LiveValues::new(world, registry);
        let mut captured = Vec::with_capacity(homes.len());
        for (section, mut entities) in sections {
            let memory = world.resource::<SubSceneMemories>().sections.get(&section);
            let visit = memory.and_then(|memory| memory.visit());
            if visit.is_some() && memory.is_some_and(|memory| memory.is_forgotten) {
                continue;
            }
            let models = Models::take_nodes_out(world, &mut entities);
            let with_id = |&entity: &Entity| (entity, names.get(world, entity, section.subscene));
            let ids = entities.iter().map(with_id).collect();
            let mut capture = Self {
                world,
                live,
                names,
                models,
                section,
                ids,
            };
            capture.section(&entities, visit.unwrap_or(&Visit::default()), &mut captured);
            (live, names) = (capture.live, capture.names);
        }
        (captured, names)
    }

    fn section(&mut self, entities: &[Entity], visit: &Visit, captured: &mut Vec<Captured>) {
        let (world, section) = (self.world, self.section);
        let slots = visit
            .members
            .keys()
            .map(|&slot| (section.member(slot), slot));
        let slots: HashMap<_, _> = slots.collect();
        let present: HashSet<_> = self.ids.values().copied().collect();
        for entity in entities.iter().filter_map(|&it| world.get_entity(it).ok()) {
            let id = self.ids[&entity.id()];
            // The source no longer brings one whose spawner has gone.
            let comes_back = |slot: &&u32| {
                let spawner = visit.members[*slot].spawned_by;
                spawner.is_none_or(|spawner| present.contains(&section.member(spawner)))
            };
            let (kind, values) = match slots.get(&id).filter(comes_back) {
                Some(&slot) => {
                    let (difference, values) = self.compare(entity, visit, &visit.members[&slot]);
                    (Kind::Source(slot, difference), values)
                }
                None => self.joiner(entity, id),
            };
            captured.push(Captured {
                section,
                id,
                values,
                kind,
            });
        }
        for (node, root, stand_in) in core::mem::take(&mut self.models).into_stand_ins(world) {
            let id = self.names.get(world, node, section.subscene);
            let mut values = self.live.columns.stand_in(node, root, stand_in);
            for value in &mut values {
                value.map_entities(|named| self.names.get(world, named, section.subscene).token());
            }
            let kind = Kind::Joiner(Joiner {
                id,
                is_member: false,
                orders: Vec::new(),
            });
            captured.push(Captured {
                section,
                id,
                values,
                kind,
            });
        }
    }

    fn joiner(&mut self, entity: EntityRef, id: StableId) -> (Kind, Vec<Value>) {
        let columns = self.live.columns_of(entity);
        let values = columns
            .iter()
            .filter_map(|column| self.live.copy(column, entity));
        let mut values: Vec<_> = values.collect();
        self.put_tokens(entity.id(), &mut values);
        let joiner = Joiner {
            id,
            is_member: entity.contains::<InSubScene>(),
            orders: self.live.orders(entity, |it| self.ids.get(&it).copied()),
        };
        (Kind::Joiner(joiner), values)
    }

    fn compare(
        &mut self,
        entity: EntityRef,
        visit: &Visit,
        baseline: &Baseline,
    ) -> (Option<Difference>, Vec<Value>) {
        let entered = || {
            let path = |&(ty, digest): &(u32, u64)| Some((visit.types.get(ty as usize)?, digest));
            baseline.values.iter().filter_map(path)
        };
        let columns = self.live.columns_of(entity);
        let (mut values, mut left_out) = (Vec::new(), Vec::new());
        for column in &*columns {
            let before = entered().find(|(path, _)| *path == column.facts.path);
            if self.live.is_left_out(column, entity) {
                left_out.extend(before.map(|(path, _)| path.clone()));
                continue;
            }
            let now = self.live.digest(column, entity);
            if now.is_some() && now != before.map(|(_, digest)| digest) {
                values.extend(self.live.copy(column, entity));
            }
        }
        // Or it would be at the source's place until Bevy next works it out.
        if values.iter().any(|value| value.facts.path == TRANSFORM) {
            let global = columns.iter().find(|it| it.facts.path == GLOBAL_TRANSFORM);
            values.extend(global.and_then(|column| self.live.copy(column, entity)));
        }
        self.put_tokens(entity.id(), &mut values);

        let is_lost = |path: &&String| columns.iter().all(|column| column.facts.path != *path);
        let removed: Vec<_> = entered()
            .map(|(path, _)| path)
            .filter(is_lost)
            .cloned()
            .collect();
        let mut orders = self.live.orders(entity, |it| self.ids.get(&it).copied());
        if digest_of_orders(&orders) == baseline.orders {
            orders.clear();
        }
        let awaits_birth = entity.get().is_some_and(InitializeEntity::is_enabled)
            || entity
                .get()
                .is_some_and(InitializeSubSceneEntity::is_enabled);
        let differs = awaits_birth
            || !(values.is_empty()
                && removed.is_empty()
                && left_out.is_empty()
                && orders.is_empty());
        let difference = differs.then(|| Difference {
            identity: baseline.identity.clone(),
            is_gone: false,
            awaits_birth,
            removed,
            left_out,
            orders,
        });
        (difference, values)
    }

    /// Replaces each entity that `values` name with the token of its id.
    fn put_tokens(&mut self, holder: Entity, values: &mut Vec<Value>) {
        let world = self.world;
        let root = world.get_resource::<Levels>().map(Levels::scene_root);
        let can_be_named = |it| world.entities().contains_spawned(it) && Some(it) != root;
        values.retain(|value| value.owner().is_none_or(can_be_named));
        for value in values {
            value.map_entities(|named| {
                // The bits of a dead entity are the token of no id.
                if !can_be_named(named) {
                    return named;
                }
                self.models.name(world, named, holder);
                self.names.get(world, named, self.section.subscene).token()
            });
        }
    }
}
