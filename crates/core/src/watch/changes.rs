//! Finds the entities for which the answer of a query may have changed, without reading the rest.
//!
//! Observers would slow every spawn, and keep pools from reusing rows. Bevy records removals anyway.
//! It does not record insertions, but each one raises a sum that the lengths of the archetypes
//! give, and puts its entity at the end of one.

use bevy_ecs::{
    archetype::ArchetypeId,
    change_detection::Tick,
    component::ComponentId,
    entity::{EntityHashMap, EntityHashSet},
    lifecycle::RemovedComponentEntity,
    message::MessageCursor,
    prelude::*,
    storage::TableId,
};

use super::{
    shape::Shape,
    ticks::{may_be_written, written_since},
};
use crate::initialize::{Birth, InitializeEntity, InitializeSubSceneEntity};

/// How many unchanged rows one audit reads.
const AUDIT_ROWS: usize = 16;

/// How far from the end of each archetype a search gets before it asks the change ticks.
const NEAR_THE_END: usize = 256;

pub(super) type Births = (
    Option<&'static InitializeEntity>,
    Option<&'static InitializeSubSceneEntity>,
);

pub(super) fn is_uninitialized(
    (spawned, loaded): (Option<&InitializeEntity>, Option<&InitializeSubSceneEntity>),
) -> bool {
    spawned.is_some_and(|flag| flag.birth() == Birth::Pending)
        || loaded.is_some_and(|flag| flag.birth() == Birth::Pending)
}

pub(super) struct ChangeTracker {
    pub shape: Shape,
    /// The entities to read again, unless `reads_all`.
    pub changed: Vec<Entity>,
    pub reads_all: bool,
    /// By archetype: how many tested components it has, or zero if the shape is not covered by it.
    weights: Vec<u32>,
    /// The archetypes that have a weight.
    archetypes: Vec<ArchetypeId>,
    /// The tables that can hold a match.
    tables: Vec<TableId>,
    /// The entities of `archetypes`, with their weights when they were last seen. It holds every
    /// member of a watch.
    known: EntityHashMap<u32>,
    known_weight: u64,
    removals: Vec<MessageCursor<RemovedComponentEntity>>,
    /// To be read again next time, whatever they look like.
    pending: Vec<Entity>,
    must_read_all: bool,
    uninitialized: EntityHashSet,
    birth_flags: [ComponentId; 2],
    last_update: Tick,
    /// The tick that `Changed` and `Added` compared with last time.
    last_baseline: Tick,
    audit_from: usize,
}

impl ChangeTracker {
    pub fn new(world: &mut World, shape: Shape) -> Self {
        Self {
            removals: shape.tested.iter().map(|_| Default::default()).collect(),
            shape,
            changed: Vec::new(),
            reads_all: false,
            weights: Vec::new(),
            archetypes: Vec::new(),
            tables: Vec::new(),
            known: EntityHashMap::new(),
            known_weight: 0,
            pending: Vec::new(),
            must_read_all: true,
            uninitialized: EntityHashSet::new(),
            birth_flags: [
                world.register_component::<InitializeEntity>(),
                world.register_component::<InitializeSubSceneEntity>(),
            ],
            last_update: world.change_tick(),
            last_baseline: world.last_change_tick(),
            audit_from: 0,
        }
    }

    pub fn read_all_next_time(&mut self) {
        self.must_read_all = true;
    }

    /// A watch has taken `entity` for a match. A callback may have made it one since the update.
    pub fn note_member(&mut self, entity: Entity) {
        if self.shape.requires_a_component() && !self.known.contains_key(&entity) {
            self.known.insert(entity, 0);
            self.pending.push(entity);
        }
    }

    /// Those of `dying` that may be members. They are read again, in case they are still there.
    pub fn note_deaths(&mut self, dying: impl Iterator<Item = Entity>) -> Vec<Entity> {
        if !self.shape.requires_a_component() {
            return dying.collect();
        }
        let known: Vec<_> = dying.filter(|e| self.known.contains_key(e)).collect();
        self.pending.extend(&known);
        known
    }

    /// Sets `changed` and `reads_all` to what has happened since the last call.
    pub fn update(&mut self, world: &mut World) {
        self.changed.clear();
        self.reads_all = core::mem::take(&mut self.must_read_all);
        if !self.shape.requires_a_component() {
            self.reads_all = true;
            return;
        }
        self.adopt_new_archetypes(world);
        self.find_removals(world);
        self.find_insertions(world);
        self.follow_births(world);
        // Past this, one pass over the tables is faster than a lookup for each entity.
        let limit = self.known.len() / 8 + AUDIT_ROWS;
        self.reads_all = self.reads_all || !self.find_writes(world, limit);
        self.reads_all |= self.changed.len() > limit;
        // This ends the tick, or a write later in it would look as old as the update.
        self.last_update = world.increment_change_tick();
        self.last_baseline = world.last_change_tick();
    }

    /// Adds a few rows to `changed`, a different stretch each time that it `moves_on`, and sorts it.
    ///
    /// A write that skips change detection, or a predicate that reads something other than its
    /// item, then has a late edge instead of none.
    pub fn audit(&mut self, world: &World, moves_on: bool) {
        let rows = self
            .tables
            .iter()
            .map(|&id| world.storages().tables[id].entities());
        let (mut skipped, full) = (0, self.changed.len() + AUDIT_ROWS);
        for rows in rows {
            let from = self.audit_from.saturating_sub(skipped).min(rows.len());
            let wanted = full - self.changed.len();
            self.changed.extend(rows[from..].iter().take(wanted));
            skipped += rows.len();
        }
        (self.changed).sort_unstable_by_key(|entity| (entity.index_u32(), entity.to_bits()));
        self.changed.dedup();
        if moves_on {
            let next = self.audit_from + AUDIT_ROWS;
            self.audit_from = if next < skipped { next } else { 0 };
        }
    }

    fn adopt_new_archetypes(&mut self, world: &World) {
        for archetype in world.archetypes().iter().skip(self.weights.len()) {
            if !self.shape.is_covered_by(archetype) {
                self.weights.push(0);
                continue;
            }
            let tested = self.shape.tested.iter();
            (self.weights).push(tested.filter(|&&id| archetype.contains(id)).count() as u32);
            self.archetypes.push(archetype.id());
            if self.shape.can_match(archetype) && !self.tables.contains(&archetype.table_id()) {
                self.tables.push(archetype.table_id());
            }
        }
    }

    fn find_removals(&mut self, world: &World) {
        let mut suspects = core::mem::take(&mut self.pending);
        let mut has_missed_some = false;
        for (&component, cursor) in self.shape.tested.iter().zip(&mut self.removals) {
            if let Some(messages) = world.removed_components().get(component) {
                has_missed_some |= cursor.missed_messages(messages) > 0;
                let removed = cursor.read(messages).cloned().map(Entity::from);
                suspects.extend(removed.filter(|entity| self.known.contains_key(entity)));
            }
        }
        if has_missed_some {
            suspects.extend(self.known.keys());
        }
        for &entity in &suspects {
            self.weigh(world, entity);
        }
        self.changed.append(&mut suspects);
    }

    fn find_insertions(&mut self, world: &mut World) {
        let weight_of = |&id: &ArchetypeId| {
            u64::from(world.archetypes()[id].len()) * u64::from(self.weights[id.index()])
        };
        let total: u64 = self.archetypes.iter().map(weight_of).sum();
        let mut searched = 0;
        while self.known_weight != total {
            let deeper = (2 * searched).max(1);
            let mut suspects = Vec::new();
            for &id in &self.archetypes {
                let rows = world.archetypes()[id].entities().iter().rev();
                suspects.extend(rows.take(deeper).skip(searched).map(|row| row.id()));
            }
            let is_exhausted = suspects.is_empty();
            if is_exhausted {
                // Something has gone that Bevy did not record.
                suspects.extend(self.known.keys());
            } else if searched == NEAR_THE_END {
                // A removal from its table moves a new row from the end to the gap.
                for &table in &self.tables {
                    for &id in &self.shape.tested {
                        written_since(
                            world,
                            (table, id),
                            self.last_update,
                            usize::MAX,
                            &mut suspects,
                        );
                    }
                }
            }
            for entity in suspects {
                if self.weigh(world, entity) {
                    self.changed.push(entity);
                }
            }
            if is_exhausted {
                return;
            }
            searched = deeper;
        }
    }

    /// Brings what is known of `entity` up to date. Returns whether that has changed.
    fn weigh(&mut self, world: &World, entity: Entity) -> bool {
        let location = world.entities().get_spawned(entity);
        let weight = location.map_or(0, |at| self.weights[at.archetype_id.index()]);
        let old = match weight {
            0 => self.known.remove(&entity),
            _ => self.known.insert(entity, weight),
        };
        let old = old.unwrap_or(0);
        self.known_weight = self.known_weight + u64::from(weight) - u64::from(old);
        old != weight
    }

    /// An entity that would match, but for its birth, is read again when a flag is written.
    fn follow_births(&mut self, world: &World) {
        let is_written = |&table: &TableId| {
            (self.birth_flags.iter())
                .any(|&flag| may_be_written(world, table, flag, self.last_update))
        };
        if !self.uninitialized.is_empty() && self.tables.iter().any(is_written) {
            self.changed
                .extend(core::mem::take(&mut self.uninitialized));
        }
        for &entity in &self.changed {
            let waits = world.get_entity(entity).is_ok_and(|entity| {
                is_uninitialized((entity.get(), entity.get()))
                    && self.shape.can_match(entity.archetype())
            });
            if waits {
                self.uninitialized.insert(entity);
            } else if !self.uninitialized.is_empty() {
                self.uninitialized.remove(&entity);
            }
        }
    }

    /// Returns `false` if they cannot be told, or are more than `limit`.
    fn find_writes(&mut self, world: &mut World, limit: usize) -> bool {
        let Some(read) = &self.shape.read else {
            return false;
        };
        // `Changed` stops matching without a write, when the tick that it compares with moves on.
        let (now, baseline) = (world.change_tick(), world.last_change_tick());
        let mut since = self.last_update;
        if baseline != self.last_baseline {
            for tick in [baseline, self.last_baseline] {
                if since.is_newer_than(tick, now) {
                    since = tick;
                }
            }
        }
        self.tables.iter().all(|&table| {
            (read.iter())
                .all(|&id| written_since(world, (table, id), since, limit, &mut self.changed))
        })
    }
}
