//! The work list of one pass of a group, and the parameters that read it.

mod iter;
mod par_iter;
mod query;
mod scan;
mod slot;

use std::sync::OnceLock;

use bevy_ecs::{
    archetype::ArchetypeId,
    entity::{EntityHashMap, EntityLocation},
    prelude::*,
};

pub use iter::PassIter;
pub use par_iter::PassParIter;
pub use query::PassQuery;
pub(crate) use {scan::FlagScan, slot::PassSlot};

/// A work list that has grown past this is given back, so one burst is not paid for forever.
const KEPT_CAPACITY: usize = 1 << 14;

/// Empties a scratch list.
pub(crate) fn recycle<T>(list: &mut Vec<T>) {
    if list.capacity() > KEPT_CAPACITY {
        *list = Vec::new();
    }
    list.clear();
}

/// A group that runs in passes. The two that exist are the only ones.
pub trait Group: Send + Sync + 'static {
    /// What a pass knows about each of its entities.
    #[doc(hidden)]
    type Detail: Copy + Send + Sync;
}

/// The entities of one pass, each once, in runs that share an archetype.
pub(crate) struct Pass<G: Group> {
    rows: Rows,
    details: Vec<G::Detail>,
    /// Built on the first look-up, since most passes are only iterated.
    positions: OnceLock<EntityHashMap<u32>>,
}

#[derive(Default)]
struct Rows {
    entities: Vec<Entity>,
    archetype_rows: Vec<u32>,
    runs: Vec<Run>,
    /// Whether a system of the group can make structural changes while the pass lasts.
    may_move: bool,
}

#[derive(Clone, Copy)]
struct Run {
    archetype: ArchetypeId,
    end: u32,
}

impl<G: Group> Default for Pass<G> {
    fn default() -> Self {
        Self {
            rows: Rows::default(),
            details: Vec::new(),
            positions: OnceLock::new(),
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
    pub(crate) fn push(&mut self, entity: Entity, location: EntityLocation, detail: G::Detail) {
        let rows = &mut self.rows;
        rows.entities.push(entity);
        rows.archetype_rows.push(location.archetype_row.index_u32());
        self.details.push(detail);
        let end = rows.entities.len() as u32;
        match rows.runs.last_mut() {
            Some(run) if run.archetype == location.archetype_id => run.end = end,
            _ => rows.runs.push(Run {
                archetype: location.archetype_id,
                end,
            }),
        }
    }

    fn position(&self, entity: Entity) -> Option<usize> {
        let index = || self.entities().iter().copied().zip(0..).collect();
        self.positions
            .get_or_init(index)
            .get(&entity)
            .map(|&at| at as usize)
    }

    fn clear(&mut self) {
        recycle(&mut self.rows.entities);
        recycle(&mut self.rows.archetype_rows);
        recycle(&mut self.rows.runs);
        recycle(&mut self.details);
        self.positions.take();
    }
}
