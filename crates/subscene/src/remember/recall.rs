//! Lets a section in with what its subscene remembers of it.
//!
//! The drafts wait until all are known, since only then can each be matched to its slot. What Bevy
//! spawns during an insert, as for `children!`, has no draft. Those members are "late": they are
//! matched and changed once they are in the world.

use std::collections::{BTreeMap, HashMap};

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use bevy_lifespan_core::{
    InitializeSubSceneEntity, OutlivesOwner,
    internal::{EntityDraft, walk_up},
};

use super::{
    commit::{Entered, commit},
    identify::{as_owner, identify},
    late::{Late, identify_late},
    recollection::Recollection,
    returning::{Returning, component_named, drop_plain_lists},
};
use crate::{
    content::{Intake, Place},
    draft_order::owners_first,
    file::Value,
    format::NotSaved,
    memory::{Difference, Identity, SectionId},
    stable_id::StableIds,
    subscene::LoadSubScene,
};

pub(super) struct Recall {
    section: SectionId,
    place: Place,
    /// Empty until the source has handed over its members.
    memory: Recollection,
    waiting: Vec<(u64, Entity)>,
    drafts: Vec<EntityDraft>,
    /// The keys of the members that the source left empty for Bevy to fill.
    late_keys: EntityHashMap<u64>,
    returning: Returning,
    entered: Vec<Entered>,
    gone: BTreeMap<u32, Difference>,
    joiners: Vec<Entity>,
    /// Values that may name a late member.
    deferred: Vec<(Entity, Value)>,
    /// As remembered, whatever `load_at_start` does to them.
    switches: Vec<(Entity, LoadSubScene)>,
}

impl Recall {
    pub fn new(section: SectionId, place: Place) -> Self {
        Self {
            section,
            place,
            memory: Recollection::default(),
            waiting: Vec::new(),
            drafts: Vec::new(),
            late_keys: EntityHashMap::new(),
            returning: Returning::default(),
            entered: Vec::new(),
            gone: BTreeMap::new(),
            joiners: Vec::new(),
            deferred: Vec::new(),
            switches: Vec::new(),
        }
    }

    /// Matches `members`. Each is `None` if it is remembered as gone.
    fn assign(&mut self, members: &[Entity], identities: Vec<Identity>) -> Vec<Option<Entered>> {
        let slots = self.memory.matcher.assign(&identities);
        let enter = |((&entity, identity), slot): ((&Entity, Identity), u32)| {
            let difference = self.memory.differences.remove(&slot);
            if let Some(gone) = difference.clone().filter(|it| it.is_gone) {
                self.gone.insert(slot, Difference { identity, ..gone });
                return None;
            }
            self.returning.add(self.section.member(slot), entity);
            let is_new = self.memory.is_forgotten || !self.memory.matcher.is_known(slot);
            Some(Entered {
                entity,
                slot,
                identity,
                spawned_by: None,
                is_new,
                difference,
                remembered: Vec::new(),
            })
        };
        members
            .iter()
            .zip(identities)
            .zip(slots)
            .map(enter)
            .collect()
    }

    fn reserve_joiners(&mut self, world: &mut World) {
        for joiner in &self.memory.joiners {
            let entity = world.spawn_empty().id();
            self.returning.add(joiner.id, entity);
            self.joiners.push(entity);
        }
    }

    /// Puts the remembered values of `member` in place of those in its draft.
    fn change(
        &mut self,
        world: &mut World,
        member: &mut Entered,
        draft: &mut EntityDraft,
        may_wait: bool,
    ) {
        let id = self.section.member(member.slot);
        draft.push(world, id);
        let Some(difference) = &member.difference else {
            return;
        };
        for omitted in difference
            .omitted()
            .filter_map(|it| component_named(world, it))
        {
            draft.retain(|component| component != omitted);
        }
        for mut value in self.memory.values.remove(&id).unwrap_or_default() {
            member.remembered.push(value.facts.path);
            let switch = value.data.try_downcast_ref::<LoadSubScene>();
            self.switches
                .extend(switch.map(|&switch| (member.entity, switch)));
            if may_wait && !self.returning.knows_all(world, &mut value) {
                self.deferred.push((member.entity, value));
            } else {
                self.returning.draft(world, member.entity, value, draft);
            }
        }
    }

    /// A member that an edit has put under one that is gone stays out as well.
    fn keep_out(&mut self, world: &mut World, member: Entered) {
        self.memory
            .dropped
            .extend(member.difference.map(|it| it.identity.label()));
        _ = world.try_despawn(member.entity);
    }

    /// Matches and changes the late ones among `members`, and returns those that are gone.
    fn take_late(&mut self, world: &mut World, members: &[Entity]) -> Vec<Entity> {
        let (late, identities) = identify_late(world, members, &self.entered, &self.late_keys);
        let entities: Vec<_> = late.iter().map(|it| it.entity).collect();
        let matched = self.assign(&entities, identities);
        let early = self.entered.iter().chain(matched.iter().flatten());
        let slots: EntityHashMap<u32> = early.map(|it| (it.entity, it.slot)).collect();
        let mut gone = Vec::new();
        for (Late { entity, spawner }, member) in late.into_iter().zip(matched) {
            // A `bsn!` scene spawns all its entities, even if its root is gone.
            let has_spawner = spawner.is_none_or(|spawner| slots.contains_key(&spawner));
            let Some(mut member) = member.filter(|_| has_spawner) else {
                gone.push(entity);
                continue;
            };
            member.spawned_by = spawner.and_then(|spawner| slots.get(&spawner).copied());
            let mut draft = EntityDraft::default();
            self.change(world, &mut member, &mut draft, false);
            draft.insert(world, entity);
            self.entered.push(member);
        }
        gone
    }

    fn insert_joiners(&mut self, world: &mut World) {
        let mut drafts = Vec::with_capacity(self.joiners.len());
        let mut labels = Vec::with_capacity(self.joiners.len());
        for (joiner, &entity) in self.memory.joiners.iter().zip(&self.joiners) {
            let mut draft = EntityDraft::default();
            for value in self.memory.values.remove(&joiner.id).unwrap_or_default() {
                self.returning.draft(world, entity, value, &mut draft);
            }
            // Its home has been forgotten, and has made another with the same id.
            let id = match joiner.id.entity(world) {
                Some(_) => StableIds::next(world, Some(self.section.subscene)),
                None => joiner.id,
            };
            draft.push(world, id);
            if joiner.is_member {
                draft.push(world, self.place.membership);
            }
            self.switches
                .extend(draft.get().map(|&switch| (entity, switch)));
            labels.push(draft.get::<Name>().map(Name::to_string));
            drafts.push(draft);
        }
        let index = self.joiners.iter().copied().zip(0..).collect();
        for at in owners_first(world, &drafts, &index) {
            let (entity, draft) = (self.joiners[at], &mut drafts[at]);
            draft.drop_broken_links(world);
            if self.memory.joiners[at].is_member || draft.related(world).next().is_some() {
                draft.insert(world, entity);
            } else {
                let label = labels[at].take();
                (self.memory.dropped).push(label.unwrap_or_else(|| "what a member owned".into()));
                _ = world.try_despawn(entity);
            }
        }
    }

    /// Undoes what required components, hooks and the loader have done to a member that is back.
    fn settle(&self, world: &mut World, member: &Entered) {
        let removed = member.difference.iter().flat_map(|it| &it.removed);
        for component in Vec::from_iter(removed.filter_map(|it| component_named(world, it))) {
            if let Ok(mut entity) = world.get_entity_mut(member.entity) {
                entity.remove_by_id(component);
            }
        }
        let awaits_birth = member.difference.as_ref().is_some_and(|it| it.awaits_birth);
        if !member.is_new
            && !awaits_birth
            && let Some(mut flag) = world.get_mut(member.entity)
        {
            *flag = InitializeSubSceneEntity::DISABLED;
        }
    }
}

impl Intake for Recall {
    fn add(&mut self, world: &mut World, key: u64, entity: Entity, draft: &mut EntityDraft) {
        if draft.is_empty() {
            self.late_keys.insert(entity, key);
            return self.place.add(world, key, entity, draft);
        }
        self.waiting.push((key, entity));
        self.drafts.push(core::mem::take(draft));
    }

    fn flush(&mut self, world: &mut World) {
        self.memory = Recollection::new(world, self.place.membership.subscene, self.section);
        let (keys, entities): (Vec<_>, Vec<_>) = self.waiting.drain(..).unzip();
        let mut drafts = core::mem::take(&mut self.drafts);
        let mut identities = Vec::with_capacity(drafts.len());
        let mut as_owners = HashMap::with_capacity(drafts.len());
        let registry = world.resource::<AppTypeRegistry>().read();
        for ((key, &entity), draft) in keys.into_iter().zip(&entities).zip(&mut drafts) {
            drop_plain_lists(world, &registry, draft);
            let owners = draft
                .related(world)
                .filter_map(|it| as_owners.get(&it).copied());
            let identity = identify(key, draft.reflected(&registry), owners, &registry);
            as_owners.insert(entity, as_owner(&identity));
            identities.push(identity);
        }
        drop(registry);

        let mut members = self.assign(&entities, identities);
        self.reserve_joiners(world);
        for (&entity, _) in entities.iter().zip(&members).filter(|(_, it)| it.is_none()) {
            _ = world.try_despawn(entity);
        }
        let may_wait = self.memory.matcher.has_free_slots();
        for (member, draft) in members.iter_mut().zip(&mut drafts) {
            if let Some(member) = member {
                self.place.complete(world, draft);
                self.change(world, member, draft, may_wait);
            }
        }
        let index: EntityHashMap<usize> = entities.iter().copied().zip(0..).collect();
        for at in owners_first(world, &drafts, &index) {
            let (Some(member), draft) = (members[at].take(), &mut drafts[at]) else {
                continue;
            };
            let is_gone = |it: Entity| index.contains_key(&it) && world.get_entity(it).is_err();
            let has_lost_parent = draft
                .get::<ChildOf>()
                .is_some_and(|it| is_gone(it.parent()));
            if has_lost_parent && !draft.adds::<OutlivesOwner>(world) {
                self.keep_out(world, member);
            } else {
                draft.drop_broken_links(world);
                draft.insert(world, member.entity);
                self.entered.push(member);
            }
        }
    }

    fn finish(&mut self, world: &mut World, members: &[Entity]) -> Vec<Entity> {
        let gone = self.take_late(world, members);
        for (entity, value) in core::mem::take(&mut self.deferred) {
            let mut draft = EntityDraft::default();
            self.returning.draft(world, entity, value, &mut draft);
            draft.insert(world, entity);
        }
        self.insert_joiners(world);

        // What no save holds is not remembered either, and so enters as new each time.
        let is_unsaved = |&it: &Entity| world.get::<NotSaved>(it).is_some();
        let own: EntityHashSet = members.iter().copied().collect();
        (self.entered).retain(|it| {
            !walk_up(world, [it.entity], |it| own.contains(&it))
                .iter()
                .any(is_unsaved)
        });
        for member in &self.entered {
            self.settle(world, member);
        }
        for &(entity, remembered) in &self.switches {
            if let Some(mut switch) = world.get_mut::<LoadSubScene>(entity) {
                *switch = remembered;
            }
        }
        let of_members = self
            .entered
            .iter()
            .filter_map(|it| Some((it.entity, &it.difference.as_ref()?.orders)));
        let of_joiners = self
            .joiners
            .iter()
            .copied()
            .zip(self.memory.joiners.iter().map(|it| &it.orders));
        for (owner, orders) in of_members.chain(of_joiners) {
            orders
                .iter()
                .for_each(|order| self.returning.apply_order(world, owner, order));
        }
        gone
    }

    fn joiners(&self) -> &[Entity] {
        &self.joiners
    }

    fn commit(self: Box<Self>, world: &mut World) -> Vec<String> {
        commit(world, self.section, self.memory, &self.entered, self.gone)
    }
}
