//! What is remembered of one section, apart from the values. Saves hold these types as they are.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::identity::{Identity, Mark};
use crate::stable_id::StableId;

/// The memory of one subscene.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MemoryId {
    pub subscene: StableId,
    /// A hash of the source's name, since a subscene can be given another source.
    pub source: u32,
}

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SectionId {
    pub subscene: StableId,
    pub source: u32,
    pub section: u32,
}

impl MemoryId {
    pub fn section(self, section: u32) -> SectionId {
        SectionId {
            subscene: self.subscene,
            source: self.source,
            section,
        }
    }
}

impl SectionId {
    /// The id of the member in this slot of the roster.
    pub fn member(self, slot: u32) -> StableId {
        let (source, section) = (self.source.into(), self.section.into());
        StableId::derive([self.subscene.0, source, section, slot.into()])
    }
}

#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct SectionMemory {
    /// Each member that the source has ever had. Its place here, its slot, never changes.
    pub roster: Box<[Mark]>,
    /// Whether all members are initialized when it next enters.
    pub is_forgotten: bool,
    /// `None` while it is unloaded and untouched.
    pub changes: Option<Box<Changes>>,
}

#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Changes {
    /// By slot.
    pub members: BTreeMap<u32, Difference>,
    /// In the order in which they come back.
    pub joiners: Vec<Joiner>,
    pub visit: Option<Visit>,
}

/// How a member differs from its source, beside its remembered values.
#[derive(Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Difference {
    pub identity: Identity,
    /// It has died, or has left the section.
    pub is_gone: bool,
    pub awaits_birth: bool,
    /// The type paths of the components that it has lost.
    pub removed: Vec<String>,
    /// Those that a condition of the game has begun to keep out of saves. Hooks may add them again.
    #[serde(default)]
    pub left_out: Vec<String>,
    pub orders: Vec<Order>,
}

impl Difference {
    /// The type paths of the source's components that the member enters without.
    pub fn omitted(&self) -> impl Iterator<Item = &str> {
        (self.removed.iter().chain(&self.left_out)).map(String::as_str)
    }
}

/// An entity that unloaded with the section, and that the source does not describe.
#[derive(Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Joiner {
    pub id: StableId,
    /// Otherwise it only went with its owner.
    pub is_member: bool,
    pub orders: Vec<Order>,
}

/// The order of one list, such as `Children`.
#[derive(Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Order {
    pub list: String,
    pub members: Vec<StableId>,
}

/// How the members entered, for as long as they are in the world.
#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Visit {
    /// The type paths that the baselines number.
    pub types: Vec<String>,
    /// By slot.
    pub members: BTreeMap<u32, Baseline>,
}

#[derive(Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Baseline {
    pub identity: Identity,
    /// The slot of the member whose `children!`, scene or hook spawns it.
    pub spawned_by: Option<u32>,
    /// For each type, the digest of the value that came from the source.
    pub values: Vec<(u32, u64)>,
    /// The digest of the orders of its lists.
    pub orders: u64,
    /// Whether it has unloaded. The others have died or left when the visit ends.
    pub has_unloaded: bool,
}

impl Baseline {
    /// The digest of what differed from the source when it entered.
    pub const DIFFERS: u64 = 0;
}

impl SectionMemory {
    pub fn visit(&self) -> Option<&Visit> {
        self.changes.as_ref()?.visit.as_ref()
    }

    pub fn joiners(&self) -> &[Joiner] {
        self.changes.as_ref().map_or(&[], |all| &all.joiners)
    }

    /// The ids of all that it has ever held.
    pub fn ids(&self, section: SectionId) -> impl Iterator<Item = StableId> {
        let slots = (0..self.roster.len() as u32).map(move |slot| section.member(slot));
        slots.chain(self.joiners().iter().map(|joiner| joiner.id))
    }

    /// Call it when the last member has left the world.
    pub fn end_visit(&mut self) {
        let Some(changes) = &mut self.changes else {
            return;
        };
        let members = changes.visit.take().unwrap_or_default().members;
        let has_unloaded = |slot| members.get(&slot).is_some_and(|it| it.has_unloaded);
        for (&slot, baseline) in &members {
            // Without the member that spawns it, it does not come back anyway.
            if !baseline.has_unloaded && baseline.spawned_by.is_none_or(has_unloaded) {
                let gone = Difference {
                    identity: baseline.identity.clone(),
                    is_gone: true,
                    awaits_birth: false,
                    removed: Vec::new(),
                    left_out: Vec::new(),
                    orders: Vec::new(),
                };
                changes.members.insert(slot, gone);
            }
        }
        if changes.members.is_empty() && changes.joiners.is_empty() {
            self.changes = None;
        }
    }

    pub fn heap_bytes(&self) -> usize {
        let of_identity = |it: &Identity| {
            it.name.as_ref().map_or(0, String::len) + size_of_val(it.types.as_slice())
        };
        let of_orders = |all: &[Order]| -> usize {
            let heap = |it: &Order| it.list.len() + size_of_val(it.members.as_slice());
            size_of_val(all) + all.iter().map(heap).sum::<usize>()
        };
        let of_paths =
            |all: &[String]| size_of_val(all) + all.iter().map(String::len).sum::<usize>();
        let of_changes = |all: &Changes| {
            let members = all.members.values().map(|it| {
                size_of_val(it)
                    + of_identity(&it.identity)
                    + of_paths(&it.removed)
                    + of_paths(&it.left_out)
                    + of_orders(&it.orders)
            });
            let joiners = (all.joiners.iter()).map(|it| size_of_val(it) + of_orders(&it.orders));
            let baselines = (all.visit.iter().flat_map(|visit| visit.members.values()))
                .map(|it| size_of_val(it) + of_identity(&it.identity) + size_of_val(&*it.values));
            let types = all.visit.iter().map(|visit| of_paths(&visit.types));
            size_of_val(all)
                + members
                    .chain(joiners)
                    .chain(baselines)
                    .chain(types)
                    .sum::<usize>()
        };
        size_of_val(&*self.roster) + self.changes.as_deref().map_or(0, of_changes)
    }
}
