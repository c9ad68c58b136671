//! Works out what dies in a step. It reads the world, and changes nothing in it.

use bevy_ecs::{component::ComponentId, prelude::*};
use fixedbitset::FixedBitSet;

use super::forced::{ForcedList, Terms};
use crate::{
    death::{CleanupStatus, Death, DestroyEntry, DestroyReason},
    destroy_flag::DestroyEntity,
    initialize::{Birth, InitializeEntity, InitializeSubSceneEntity, can_initialize},
    ownership::{OwnershipTable, is_client, members_of},
    presence::Presence,
    storage::{
        ColumnOf, EntityRow, RowCheck,
        prefetch::{self, BLOCK},
        recycle,
    },
};

/// The groups that can still run before this step removes its entities.
#[derive(Clone, Copy)]
pub(super) struct OpenGroups {
    pub initialize: bool,
    pub destroy: bool,
}

/// A member that does not die with its owner in this step.
pub(super) struct Survivor {
    pub entity: Entity,
    pub link: ComponentId,
    /// Set if it only waits for a later round.
    pub postponed: Option<Death>,
}

/// Everything that dies with the marked entities: breadth first, each entity once.
#[derive(Default)]
pub(super) struct DestroyPlan {
    entries: Vec<DestroyEntry>,
    /// The entity indices of `entries`.
    planned: FixedBitSet,
    /// The positions in `entries` of those that have a list of what they own.
    owners: Vec<u32>,
    /// How many of `owners` have had their members added.
    owners_searched: usize,
    /// How many of `entries` the group has yet to see.
    waiting: usize,
    has_members: bool,
    has_linger: bool,
    survivors: Vec<Survivor>,
    uninitialized: Vec<Entity>,
    leaves_marks: bool,
    ownership: OwnershipTable,
}

impl DestroyPlan {
    /// Starts afresh from the marked entities, then from the forced ones.
    pub fn start(
        &mut self,
        world: &World,
        open: OpenGroups,
        marked: &[EntityRow],
        forced: &ForcedList,
    ) {
        self.clear();
        if marked.is_empty() && forced.is_empty() {
            return;
        }
        self.entries.reserve(marked.len() + forced.len());
        let mut planner = Planner::new(self, world, open);
        if let Some(presence) = planner.presence {
            // Asks for their records at once.
            core::hint::black_box(presence.contains_all(marked.iter().map(|at| at.entity)));
        }
        for &at in marked {
            planner.add_root(at, None);
        }
        // First, so that a member dies for its marked owner's reason and not for the forced one.
        planner.add_members();
        for (terms, entities) in forced.runs() {
            for block in entities.chunks(BLOCK) {
                prefetch::locations(world, block.iter().copied());
                for &entity in block {
                    if let Some(at) = planner.unplanned(entity) {
                        planner.add_root(at, Some(terms));
                    }
                }
            }
        }
        planner.add_members();
    }

    /// Plans again after a game's code has run, from the roots and what the group has seen.
    pub fn revise(&mut self, world: &World, open: OpenGroups) {
        self.forget_findings();
        let mut entries = core::mem::take(&mut self.entries);
        let mut planner = Planner::new(self, world, open);
        let (mut rows, mut position) = (RowCheck::new(world), 0);
        entries.retain_mut(|entry| {
            let is_final = entry.owner.is_none() || entry.status == CleanupStatus::CleanedUp;
            let Some(now) = rows.refresh(entry.row()).filter(|_| is_final) else {
                planner.plan.planned.remove(bit(entry.entity));
                return false;
            };
            entry.set_row(now);
            planner.plan.index(entry, position);
            position += 1;
            true
        });
        planner.plan.entries = entries;
        planner.add_members();
    }

    pub fn clear(&mut self) {
        if self.entries.len() > self.planned.as_slice().len() {
            self.planned.clear();
        } else {
            (self.entries.iter()).for_each(|entry| self.planned.remove(bit(entry.entity)));
        }
        recycle(&mut self.entries);
        self.forget_findings();
        self.leaves_marks = false;
    }

    pub fn entries(&self) -> &[DestroyEntry] {
        &self.entries
    }

    /// The entries that have a list of what they own, in the order in which they were found.
    pub fn owners(&self) -> impl DoubleEndedIterator<Item = &DestroyEntry> + Clone {
        self.owners.iter().map(|&at| &self.entries[at as usize])
    }

    /// Whether `entity`, which must exist, is in the plan.
    pub fn contains(&self, entity: Entity) -> bool {
        self.planned.contains(bit(entity))
    }

    pub fn ownership(&self) -> &OwnershipTable {
        &self.ownership
    }

    /// Whether any entry is in a list that we can edit.
    pub fn has_members(&self) -> bool {
        self.has_members
    }

    /// Whether any entry has a `Linger`, or is remains already.
    pub fn has_linger(&self) -> bool {
        self.has_linger
    }

    /// Takes entries out of the plan, which must then be revised.
    pub fn extract(&mut self, is_taken: impl Fn(Entity) -> bool) -> Vec<DestroyEntry> {
        let taken = self.entries.extract_if(.., |entry| is_taken(entry.entity));
        let taken: Vec<_> = taken.collect();
        (taken.iter()).for_each(|entry| self.planned.remove(bit(entry.entity)));
        taken
    }

    /// Lets `take` clear the bits of entity indices, and drops those entries. The plan must then be
    /// revised.
    pub fn give_up<R>(&mut self, take: impl FnOnce(&[DestroyEntry], &mut FixedBitSet) -> R) -> R {
        let result = take(&self.entries, &mut self.planned);
        (self.entries).retain(|entry| self.planned.contains(bit(entry.entity)));
        result
    }

    pub fn survivors(&self) -> impl Iterator<Item = &Survivor> {
        (self.survivors.iter()).filter(|survivor| !self.contains(survivor.entity))
    }

    /// The entities that must be initialized before they can die. The plan stops at them.
    pub fn uninitialized(&self) -> &[Entity] {
        &self.uninitialized
    }

    /// Whether a mark was seen that this plan does not carry out.
    pub fn leaves_marks(&self) -> bool {
        self.leaves_marks || !self.uninitialized.is_empty()
    }

    /// How many entries the group has yet to see.
    pub fn waiting(&self) -> usize {
        self.waiting
    }

    /// Hands out the entries that the group has yet to see, and gives them `status`.
    #[inline]
    pub fn take_waiting(&mut self, status: CleanupStatus, mut take: impl FnMut(&DestroyEntry)) {
        self.waiting = 0;
        for entry in &mut self.entries {
            if entry.status == CleanupStatus::Waiting {
                entry.status = status;
                take(entry);
            }
        }
    }

    fn forget_findings(&mut self) {
        recycle(&mut self.owners);
        self.owners_searched = 0;
        self.waiting = 0;
        self.has_members = false;
        self.has_linger = false;
        self.survivors.clear();
        self.uninitialized.clear();
    }

    #[inline]
    fn add(&mut self, entry: DestroyEntry) {
        self.planned.insert(bit(entry.entity));
        self.index(&entry, self.entries.len());
        self.entries.push(entry);
    }

    /// Records whether the entry owns, is owned or waits, so that later steps can skip a search.
    #[inline]
    fn index(&mut self, entry: &DestroyEntry, position: usize) {
        let ownership = self.ownership.of(entry.archetype);
        if !ownership.owns.is_empty() {
            self.owners.push(position as u32);
        }
        self.has_members |= !ownership.member_in.is_empty();
        self.has_linger |= ownership.has_linger | ownership.is_remains;
        self.waiting += usize::from(entry.status == CleanupStatus::Waiting);
    }
}

/// Adds to a plan. It borrows the world, so nothing that it has looked up can go stale.
struct Planner<'a> {
    plan: &'a mut DestroyPlan,
    world: &'a World,
    open: OpenGroups,
    is_client: bool,
    presence: Option<&'a Presence>,
    marks: ColumnOf<'a, DestroyEntity>,
    spawned: ColumnOf<'a, InitializeEntity>,
    loaded: ColumnOf<'a, InitializeSubSceneEntity>,
}

impl<'a> Planner<'a> {
    fn new(plan: &'a mut DestroyPlan, world: &'a World, open: OpenGroups) -> Self {
        plan.planned.grow(world.entities().len() as usize);
        plan.ownership.update(world);
        Self {
            plan,
            world,
            open,
            is_client: is_client(world),
            presence: world.get_resource(),
            marks: ColumnOf::new(world),
            spawned: ColumnOf::new(world),
            loaded: ColumnOf::new(world),
        }
    }

    #[inline(always)]
    fn add_root(&mut self, at: EntityRow, forced: Option<Terms>) {
        if self.plan.ownership.of(at.archetype).is_remains {
            if let Some(forced) = forced.filter(|forced| forced.ends_remains) {
                let entry =
                    DestroyEntry::new(at, forced.death(at.entity), None, CleanupStatus::Remains);
                self.plan.add(entry);
            }
            return;
        }
        let is_ghost = self.is_ghost(at);
        if is_ghost && !forced.is_some_and(|forced| forced.ends_ghost) {
            self.plan.leaves_marks |= forced.is_none();
            return;
        }
        let Some((status, mark)) = self.status(at) else {
            return;
        };
        let own = mark.map(|reason| Death {
            reason,
            origin: at.entity,
        });
        let forced = forced.map(|terms| terms.death(at.entity));
        // A ghost's pending request never took effect, so it is not why shutdown ends it.
        let overruled = forced.filter(|d| is_ghost && d.reason == DestroyReason::Shutdown);
        if let Some(death) = overruled.or(own).or(forced) {
            self.plan.add(DestroyEntry::new(at, death, None, status));
        }
    }

    fn add_members(&mut self) {
        while let Some(&position) = self.plan.owners.get(self.plan.owners_searched) {
            self.plan.owners_searched += 1;
            let owner = self.plan.entries[position as usize];
            for index in 0..self.plan.ownership.of(owner.archetype).owns.len() {
                let relation = self.plan.ownership.of(owner.archetype).owns[index];
                for member in members_of(self.world, owner.entity, relation.list) {
                    self.add_member(member, relation.link, &owner);
                }
            }
        }
    }

    #[inline]
    fn add_member(&mut self, entity: Entity, link: ComponentId, owner: &DestroyEntry) {
        let Some(at) = self.unplanned(entity) else {
            return;
        };
        let ownership = self.plan.ownership.of(at.archetype);
        if ownership.is_remains {
            let (death, status) = (owner.death(), CleanupStatus::Remains);
            return (self.plan).add(DestroyEntry::new(at, death, Some(owner.entity), status));
        }
        let outlives =
            ownership.outlives_owner || (self.is_ghost(at) && !self.is_ghost(owner.row()));
        if !outlives
            && let Some((status, _)) = self.status(at)
            && (self.open.destroy || status != CleanupStatus::Waiting)
        {
            let entry = DestroyEntry::new(at, owner.death(), Some(owner.entity), status);
            return self.plan.add(entry);
        }
        self.plan.survivors.push(Survivor {
            entity,
            link,
            postponed: (!outlives).then(|| owner.death()),
        });
    }

    #[inline]
    fn is_ghost(&self, at: EntityRow) -> bool {
        self.is_client && self.plan.ownership.of(at.archetype).has_ghost
    }

    #[inline]
    fn unplanned(&self, entity: Entity) -> Option<EntityRow> {
        EntityRow::find(self.world, entity).filter(|_| !self.plan.contains(entity))
    }

    /// How an entity would go, and its own mark. `None` lists it as uninitialized.
    #[inline(always)]
    fn status(&mut self, at: EntityRow) -> Option<(CleanupStatus, Option<DestroyReason>)> {
        let Some(flag) = self.marks.get(at) else {
            return Some((CleanupStatus::NotParticipating, None));
        };
        let births = [
            self.spawned.get(at).map(InitializeEntity::birth),
            self.loaded.get(at).map(InitializeSubSceneEntity::birth),
        ];
        let is_flagged = births.iter().flatten().any(|&birth| birth != Birth::Done);
        let has_yet_to_enter = births != [None; 2]
            && (self.presence).is_some_and(|presence| !presence.contains(at.entity));
        if is_flagged || has_yet_to_enter {
            if self.open.initialize && can_initialize(self.world, at.archetype) {
                self.plan.uninitialized.push(at.entity);
                return None;
            }
            if births.contains(&Some(Birth::Pending)) {
                return Some((CleanupStatus::NeverInitialized, flag.reason()));
            }
        }
        Some((CleanupStatus::Waiting, flag.reason()))
    }
}

#[inline]
fn bit(entity: Entity) -> usize {
    entity.index_u32() as usize
}
