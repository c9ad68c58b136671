use bevy_ecs::{component::ComponentId, prelude::*};
use fixedbitset::FixedBitSet;

use super::{Sentence, WorldRole, relations::TraitTable};
use crate::{
    death::{Death, DestroyReason, Doomed, Standing},
    destroy_flag::DestroyEntity,
    initialize::{Birth, InitializeEntity, InitializeSubSceneEntity, Initializer},
    located::{ColumnOf, Located},
    pass::recycle,
    prefetch::{self, BLOCK},
};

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
    /// The positions in `doomed` of those that have a list of what they own.
    owners: Vec<u32>,
    /// How many of `doomed` the group has yet to see.
    pub waiting: usize,
    /// Whether any of `doomed` is in the list of a registered relationship.
    pub has_members: bool,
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
    marks: ColumnOf<DestroyEntity>,
    spawned: ColumnOf<InitializeEntity>,
    loaded: ColumnOf<InitializeSubSceneEntity>,
    is_client: bool,
    /// How many of `owners` have had their members added.
    spread_to: usize,
}

impl Walk {
    pub fn new(world: &mut World) -> Self {
        Self {
            doomed: Vec::new(),
            visited: FixedBitSet::new(),
            owners: Vec::new(),
            waiting: 0,
            has_members: false,
            spared: Vec::new(),
            unborn: Vec::new(),
            traits: TraitTable::default(),
            left_marks: false,
            births_are_over: false,
            group_is_closed: false,
            marks: ColumnOf::new(world),
            spawned: ColumnOf::new(world),
            loaded: ColumnOf::new(world),
            is_client: false,
            spread_to: 0,
        }
    }

    pub fn clear(&mut self) {
        if self.doomed.len() > self.visited.as_slice().len() {
            self.visited.clear();
        } else {
            (self.doomed.iter()).for_each(|doomed| self.visited.remove(bit(doomed.entity)));
        }
        recycle(&mut self.doomed);
        self.forget_findings();
        self.group_is_closed = false;
    }

    /// Starts afresh from the marked entities, then from the sentenced ones.
    pub fn start(&mut self, world: &World, marked: &[Located], sentences: &[Sentence]) {
        self.clear();
        self.prepare(world);
        self.doomed.reserve(marked.len() + sentences.len());
        for &at in marked {
            self.add_root(world, at, None);
        }
        // First, so that a member dies for its marked owner's reason and not for the sentence's.
        self.spread(world);
        for sentences in sentences.chunks(BLOCK) {
            prefetch::locations(world, sentences.iter().map(|sentence| sentence.entity));
            for sentence in sentences {
                if let Some(at) = self.unvisited(world, sentence.entity) {
                    self.add_root(world, at, Some(sentence));
                }
            }
        }
        self.spread(world);
    }

    /// Walks again after users' code has run, from the roots and what the group has seen.
    pub fn repeat(&mut self, world: &World) {
        self.forget_findings();
        self.prepare(world);
        let mut all = core::mem::take(&mut self.doomed);
        let mut position = 0;
        all.retain_mut(|doomed| {
            let is_final = doomed.owner.is_none() || doomed.standing == Standing::Served;
            let Some(now) = doomed.located().refresh(world).filter(|_| is_final) else {
                self.visited.remove(bit(doomed.entity));
                return false;
            };
            (doomed.archetype, doomed.row) = (now.archetype, now.row);
            self.note(doomed, position);
            position += 1;
            true
        });
        self.doomed = all;
        self.spread(world);
    }

    /// The doomed that have a list of what they own, in the order in which they were found.
    pub fn owners(&self) -> impl DoubleEndedIterator<Item = &Doomed> + Clone {
        self.owners.iter().map(|&at| &self.doomed[at as usize])
    }

    pub fn is_doomed(&self, entity: Entity) -> bool {
        self.visited.contains(bit(entity))
    }

    fn forget_findings(&mut self) {
        recycle(&mut self.owners);
        self.waiting = 0;
        self.has_members = false;
        self.spared.clear();
        self.unborn.clear();
        self.spread_to = 0;
    }

    fn prepare(&mut self, world: &World) {
        self.visited.grow(world.entities().len() as usize);
        self.traits.update(world);
        self.is_client = world.get_resource::<WorldRole>() == Some(&WorldRole::Client);
    }

    #[inline]
    fn add_root(&mut self, world: &World, at: Located, sentence: Option<&Sentence>) {
        let is_ghost = self.is_client && self.traits.of(at.archetype).is_ghost;
        if is_ghost && !sentence.is_some_and(|sentence| sentence.ends_ghost) {
            self.left_marks |= sentence.is_none();
            return;
        }
        let Some((standing, mark)) = self.standing(world, at) else {
            self.left_marks = true;
            return;
        };
        let own = mark.map(|reason| Death {
            reason,
            origin: at.entity,
        });
        let sentenced = sentence.map(Sentence::death);
        // A ghost's pending request never took effect, so it is not why shutdown ends it.
        let overruled = sentenced.filter(|d| is_ghost && d.reason == DestroyReason::Shutdown);
        if let Some(death) = overruled.or(own).or(sentenced) {
            self.add(Doomed::new(at, death, None, standing));
        }
    }

    fn spread(&mut self, world: &World) {
        while let Some(&position) = self.owners.get(self.spread_to) {
            self.spread_to += 1;
            let owner = self.doomed[position as usize];
            for index in 0..self.traits.of(owner.archetype).owns.len() {
                let list = self.traits.of(owner.archetype).owns[index];
                for member in list.members(world, owner.entity) {
                    self.add_member(world, member, list.link, &owner);
                }
            }
        }
    }

    #[inline]
    fn add_member(&mut self, world: &World, entity: Entity, link: ComponentId, owner: &Doomed) {
        let Some(at) = self.unvisited(world, entity) else {
            return;
        };
        let traits = self.traits.of(at.archetype);
        let is_local_owner = !self.traits.of(owner.archetype).is_ghost;
        if traits.outlives_owner || (self.is_client && traits.is_ghost && is_local_owner) {
            let owed = None;
            return self.spared.push(Spared { entity, link, owed });
        }
        match self.standing(world, at) {
            Some((standing, _)) if standing != Standing::Waiting || !self.group_is_closed => {
                self.add(Doomed::new(at, owner.death(), Some(owner.entity), standing));
            }
            _ => {
                let owed = Some(owner.death());
                self.spared.push(Spared { entity, link, owed });
            }
        }
    }

    #[inline]
    fn unvisited(&self, world: &World, entity: Entity) -> Option<Located> {
        Located::find(world, entity).filter(|_| !self.is_doomed(entity))
    }

    #[inline]
    fn add(&mut self, doomed: Doomed) {
        self.visited.insert(bit(doomed.entity));
        self.note(&doomed, self.doomed.len());
        self.doomed.push(doomed);
    }

    /// Keeps what spares later steps a pass over all of `doomed`.
    #[inline]
    fn note(&mut self, doomed: &Doomed, position: usize) {
        let traits = self.traits.of(doomed.archetype);
        if !traits.owns.is_empty() {
            self.owners.push(position as u32);
        }
        self.has_members |= !traits.member_in.is_empty();
        self.waiting += usize::from(doomed.standing == Standing::Waiting);
    }

    /// How an entity would go, and its own mark. `None` notes it as unborn.
    #[inline(always)]
    fn standing(
        &mut self,
        world: &World,
        at: Located,
    ) -> Option<(Standing, Option<DestroyReason>)> {
        let (entity, table) = (at.entity, at.table(world));
        let Some(flag) = self.marks.get(table, at.row) else {
            return Some((Standing::NotParticipating, None));
        };
        let births = [
            (self.spawned.get(table, at.row)).map_or(Birth::Done, InitializeEntity::birth),
            (self.loaded.get(table, at.row)).map_or(Birth::Done, InitializeSubSceneEntity::birth),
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

#[inline]
fn bit(entity: Entity) -> usize {
    entity.index_u32() as usize
}
