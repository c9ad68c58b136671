use core::sync::atomic::{AtomicBool, Ordering};
use std::sync::OnceLock;

use bevy_ecs::{archetype::ArchetypeId, entity::EntityHashMap, prelude::*, storage::TableRow};

use crate::storage::{EntityRow, RowCheck, recycle};

/// A group that runs in passes: `InitializeSystemGroup` or `DestroySystemGroup`.
pub trait Group: Sealed + Send + Sync + 'static {
    /// What a pass knows about each of its entities.
    #[doc(hidden)]
    type Detail: Copy + Send + Sync;

    /// The error of a system that has no pass to read.
    #[doc(hidden)]
    const NO_PASS: &'static str =
        "nothing runs the lifecycle groups. Add `LifecyclePlugins` to the app";

    /// Called for each system that reads the pass, as it is set up.
    #[doc(hidden)]
    fn set_up(_: &mut World) {}
}

/// Cannot be named outside this crate, so no other group can exist.
pub trait Sealed {}

/// The entities of one pass, each once, in runs that share an archetype.
pub(crate) struct Pass<G: Group> {
    pub(super) rows: Rows,
    pub(super) details: Vec<G::Detail>,
    /// Built on the first look-up, since most passes are only iterated.
    positions: OnceLock<EntityHashMap<u32>>,
    was_read: AtomicBool,
}

#[derive(Default)]
pub(crate) struct Rows {
    pub entities: Vec<Entity>,
    pub table_rows: Vec<TableRow>,
    pub(super) runs: Vec<Run>,
    /// Whether a system of the group can make structural changes while the pass lasts.
    pub may_move: bool,
    /// Set while each entity is known to be at its row, so that no system needs to check that.
    pub are_in_place: AtomicBool,
}

impl Rows {
    /// Whether each entity is at its row now.
    pub(super) fn hold_in(&self, world: &World) -> bool {
        let (mut check, mut start) = (RowCheck::new(world), 0);
        self.runs.iter().all(|&Run { archetype, end }| {
            let run = core::mem::replace(&mut start, end as usize)..end as usize;
            let mut rows = self.entities[run.clone()].iter().zip(&self.table_rows[run]);
            rows.all(|(&entity, &row)| {
                check.holds(EntityRow {
                    entity,
                    archetype,
                    row,
                })
            })
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Run {
    pub archetype: ArchetypeId,
    pub end: u32,
}

impl<G: Group> Default for Pass<G> {
    fn default() -> Self {
        Self {
            rows: Rows::default(),
            details: Vec::new(),
            positions: OnceLock::new(),
            was_read: AtomicBool::new(false),
        }
    }
}

impl<G: Group> Pass<G> {
    /// The entities, in the order in which systems see them.
    pub fn entities(&self) -> &[Entity] {
        &self.rows.entities
    }

    /// Adds an entity. Iteration hands out `&mut` on the promise that none is added twice.
    #[inline]
    pub(crate) fn push(&mut self, at: EntityRow, detail: G::Detail) {
        let rows = &mut self.rows;
        rows.entities.push(at.entity);
        rows.table_rows.push(at.row);
        self.details.push(detail);
        let end = rows.entities.len() as u32;
        match rows.runs.last_mut() {
            Some(run) if run.archetype == at.archetype => run.end = end,
            _ => rows.runs.push(Run {
                archetype: at.archetype,
                end,
            }),
        }
    }

    /// Adds many entities with one detail. None may be added twice, as for [`Self::push`].
    pub(crate) fn extend(&mut self, all: &[EntityRow], detail: G::Detail) {
        let rows = &mut self.rows;
        let mut end = rows.entities.len() as u32;
        rows.entities.extend(all.iter().map(|at| at.entity));
        rows.table_rows.extend(all.iter().map(|at| at.row));
        self.details.resize(rows.entities.len(), detail);
        for run in all.chunk_by(|a, b| a.archetype == b.archetype) {
            end += run.len() as u32;
            let archetype = run[0].archetype;
            rows.runs.push(Run { archetype, end });
        }
    }

    /// Makes this pass hold the entities of `other` for which `keeps` holds.
    pub(crate) fn select<Other: Group<Detail = G::Detail>>(
        &mut self,
        other: &Pass<Other>,
        keeps: impl Fn(Entity) -> bool,
    ) {
        self.clear();
        let Rows {
            entities,
            table_rows,
            runs,
            ..
        } = &other.rows;
        if entities
            .iter()
            .fold(true, |all, &entity| all & keeps(entity))
        {
            self.rows.entities.extend_from_slice(entities);
            self.rows.table_rows.extend_from_slice(table_rows);
            self.rows.runs.extend_from_slice(runs);
            return self.details.extend_from_slice(&other.details);
        }
        let mut start = 0;
        for &Run { archetype, end } in runs {
            for at in (start..end as usize).filter(|&at| keeps(entities[at])) {
                let (entity, row) = (entities[at], table_rows[at]);
                self.push(
                    EntityRow {
                        entity,
                        archetype,
                        row,
                    },
                    other.details[at],
                );
            }
            start = end as usize;
        }
    }

    /// Makes room at once, where growing would copy the lists many times.
    pub(crate) fn reserve(&mut self, more: usize) {
        self.rows.entities.reserve(more);
        self.rows.table_rows.reserve(more);
        self.details.reserve(more);
    }

    pub(super) fn position(&self, entity: Entity) -> Option<usize> {
        let index = || self.entities().iter().copied().zip(0..).collect();
        self.positions
            .get_or_init(index)
            .get(&entity)
            .map(|&at| at as usize)
    }

    /// What the pass knows about `entity`, if that is in it.
    pub fn detail(&self, entity: Entity) -> Option<G::Detail> {
        Some(self.details[self.position(entity)?])
    }

    /// Whether any system has been handed it.
    pub fn was_read(&self) -> bool {
        self.was_read.load(Ordering::Relaxed)
    }

    pub(super) fn note_read(&self) {
        self.was_read.store(true, Ordering::Relaxed);
    }

    pub fn clear(&mut self) {
        *self.was_read.get_mut() = false;
        recycle(&mut self.rows.entities);
        recycle(&mut self.rows.table_rows);
        recycle(&mut self.rows.runs);
        recycle(&mut self.details);
        self.positions.take();
    }
}
