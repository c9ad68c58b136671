use bevy_ecs::{component::ComponentId, entity::EntityLocation, prelude::*};
use fixedbitset::FixedBitSet;

use super::{Sentence, WorldRole, relations::TraitTable};
use crate::{
    death::{Death, DestroyReason, Doomed, Standing},
    destroy_flag::DestroyEntity,
    hidden,
    initialize::{Birth, InitializeEntity, InitializeSubSceneEntity, Initializer},
    pass::recycle,
    prefetch::{self, BLOCK},
};

type Flags = (
    Option<&'static DestroyEntity>,
    Option<&'static InitializeEntity>,
    Option<&'static InitializeSubSceneEntity>,
);

/// A member that does not die with its owner in this step.
pub(super) struct Spared {
    pub entity: Entity,
    pub link: ComponentId,
    /// Set if it only waits for a later round.
    pub owed: Option<Death>,
}

/// Finds everything that dies with the marked entities: breadth first, each entity once.
pub(super) struct Walk {
    pub doomed: Vec<Doomed>,
    /// The indices of `doomed`.
    pub visited: FixedBitSet,
    pub spared: Vec<Spared>,
    /// Entities that must be initialized before they can die. The walk stops at them.
    pub unborn: Vec<Entity>,
    pub traits: TraitTable,
    /// Whether a mark was seen that this step will not serve.
    pub left_marks: bool,
    /// Whether no initialize pass will ever run again, as at the end of shutdown.
    pub births_are_over: bool,
    /// Whether the group runs no more in this step, so that new participants must wait.
    pub group_is_closed: bool,
    flags: QueryState<Flags>,
    is_client: bool,
    /// How many of `doomed` have had their members added.
    spread_to: usize,
}

impl Walk {
    pub fn new(world: &mut World) -> Self {
        Self {
            doomed: Vec::new(),
            visited: FixedBitSet::new(),
            spared: Vec::new(),
            unborn: Vec::new(),
            traits: TraitTable::default(),
            left_marks: false,
            births_are_over: false,
            group_is_closed: false,
            flags: hidden::including_hidden(world, QueryState::new),
            is_client: false,
            spread_to: 0,
        }
    }

    pub fn clear(&mut self) {
        self.forget_visits();
        recycle(&mut self.doomed);
        self.group_is_closed = false;
    }

    /// Starts afresh from the marked entities, then from the sentenced ones.
    pub fn start(&mut self, world: &World, marked: &[Entity], sentences: &[Sentence]) {
        self.clear();
        self.prepare(world);
        self.doomed.reserve(marked.len());
        for marked in marked.chunks(BLOCK) {
            prefetch::locations(world, marked.iter().copied());
            for &entity in marked {
                self.add_root(world, entity, None);
            }
        }
        // First, so that a member dies for its marked owner's reason and not for the sentence's.
        self.spread(world);
        for sentence in sentences {
            self.add_root(world, sentence.entity, Some(sentence));
        }
        self.spread(world);
    }

    /// Walks again after users' code has run, from the roots and what the group has seen.
    pub fn repeat(&mut self, world: &World) {
        self.forget_visits();
        self.prepare(world);
        self.doomed.retain_mut(|doomed| {
            let is_final = doomed.owner.is_none() || doomed.standing == Standing::Served;
            let location = world
                .entities()
                .get_spawned(doomed.entity)
                .ok()
                .filter(|_| is_final);
            if let Some(location) = location {
                doomed.location = location;
                self.visited.insert(doomed.entity.index_u32() as usize);
            }
            location.is_some()
        });
        self.spread(world);
    }

    pub fn is_doomed(&self, entity: Entity) -> bool {
        self.visited.contains(entity.index_u32() as usize)
    }

    fn forget_visits(&mut self) {
        for doomed in &self.doomed {
            self.visited.remove(doomed.entity.index_u32() as usize);
        }
        self.spared.clear();
        self.unborn.clear();
        self.spread_to = 0;
    }

    fn prepare(&mut self, world: &World) {
        self.visited.grow(world.entities().len() as usize);
        self.traits.update(world);
        self.flags.update_archetypes(world);
        self.is_client = world.get_resource::<WorldRole>() == Some(&WorldRole::Client);
    }

    #[inline]
    fn add_root(&mut self, world: &World, entity: Entity, sentence: Option<&Sentence>) {
        let Some(location) = self.unvisited(world, entity) else {
            return;
        };
        let is_ghost = self.is_client && self.traits.of(location.archetype_id).is_ghost;
        if is_ghost && !sentence.is_some_and(|sentence| sentence.ends_ghost) {
            self.left_marks |= sentence.is_none();
            return;
        }
        let Some((standing, mark)) = self.standing(world, entity) else {
            self.left_marks = true;
            return;
        };
        let own = mark.map(|reason| Death {
            reason,
            origin: entity,
        });
        let sentenced = sentence.map(|sentence| sentence.death);
        // A ghost's pending request never took effect, so it is not why shutdown ends it.
        let overruled = sentenced.filter(|d| is_ghost && d.reason == DestroyReason::Shutdown);
        if let Some(death) = overruled.or(own).or(sentenced) {
            self.add(Doomed {
                entity,
                death,
                owner: None,
                standing,
                location,
            });
        }
    }

    fn spread(&mut self, world: &World) {
        while let Some(&owner) = self.doomed.get(self.spread_to) {
            self.spread_to += 1;
            let archetype = owner.location.archetype_id;
            for index in 0..self.traits.of(archetype).owns.len() {
                let list = self.traits.of(archetype).owns[index];
                for member in list.members(world, owner.entity) {
                    self.add_member(world, member, list.link, &owner);
                }
            }
        }
    }

    #[inline]
    fn add_member(&mut self, world: &World, entity: Entity, link: ComponentId, owner: &Doomed) {
        let Some(location) = self.unvisited(world, entity) else {
            return;
        };
        let traits = self.traits.of(location.archetype_id);
        let is_local_owner = !self.traits.of(owner.location.archetype_id).is_ghost;
        if traits.outlives_owner || (self.is_client && traits.is_ghost && is_local_owner) {
            let owed = None;
            return self.spared.push(Spared { entity, link, owed });
        }
        match self.standing(world, entity) {
            Some((standing, _)) if standing != Standing::Waiting || !self.group_is_closed => {
                self.add(Doomed {
                    entity,
                    owner: Some(owner.entity),
                    standing,
                    location,
                    death: owner.death,
                });
            }
            _ => {
                let owed = Some(owner.death);
                self.spared.push(Spared { entity, link, owed });
            }
        }
    }

    #[inline]
    fn unvisited(&self, world: &World, entity: Entity) -> Option<EntityLocation> {
        (world.entities().get_spawned(entity).ok()).filter(|_| !self.is_doomed(entity))
    }

    #[inline]
    fn add(&mut self, doomed: Doomed) {
        self.visited.insert(doomed.entity.index_u32() as usize);
        self.doomed.push(doomed);
    }

    /// How `entity` would go, and its own mark. `None` notes it as unborn.
    #[inline]
    fn standing(
        &mut self,
        world: &World,
        entity: Entity,
    ) -> Option<(Standing, Option<DestroyReason>)> {
        let Ok((Some(flag), spawned, loaded)) = self.flags.get_manual(world, entity) else {
            return Some((Standing::NotParticipating, None));
        };
        let births = [
            spawned.map_or(Birth::Done, InitializeEntity::birth),
            loaded.map_or(Birth::Done, InitializeSubSceneEntity::birth),
        ];
        if births != [Birth::Done; 2] {
            if !self.births_are_over && Initializer::can_serve(world, world.entity(entity)) {
                self.unborn.push(entity);
                return None;
            }
            if births.contains(&Birth::Pending) {
                return Some((Standing::NeverInitialized, flag.reason()));
            }
        }
        Some((Standing::Waiting, flag.reason()))
    }
}
