//! Finds the slot of each member of a source, which may have been edited since it last entered.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::memory::{Difference, Identity, Mark};

#[derive(Default)]
pub(super) struct Matcher {
    pub roster: Vec<Mark>,
    /// For each slot that the roster had at the start.
    is_taken: Vec<bool>,
    /// The slots that have changes. A short mark is not enough to give those to a member.
    identities: BTreeMap<u32, Identity>,
    /// Whether a member has been found under a key that was another's, so that keys mean nothing.
    is_renumbered: bool,
}

/// The members that are being matched, and the slots found so far.
struct Batch<'a> {
    members: &'a [Identity],
    marks: Vec<Mark>,
    slots: Vec<Option<u32>>,
}

impl Matcher {
    /// `renamed` has the hash of each type's present path under that of an earlier one.
    pub fn new(
        roster: &[Mark],
        differences: &BTreeMap<u32, Difference>,
        renamed: &HashMap<u16, u16>,
    ) -> Self {
        let current = |(&slot, difference): (&u32, &Difference)| {
            let mut identity = difference.identity.clone();
            for ty in &mut identity.types {
                *ty = renamed.get(ty).copied().unwrap_or(*ty);
            }
            identity.types.sort_unstable();
            (slot, identity)
        };
        Self {
            roster: roster.to_vec(),
            is_taken: vec![false; roster.len()],
            identities: differences.iter().map(current).collect(),
            is_renumbered: false,
        }
    }

    /// Whether the member in `slot` has entered on an earlier visit.
    pub fn is_known(&self, slot: u32) -> bool {
        (slot as usize) < self.is_taken.len()
    }

    pub fn has_free_slots(&self) -> bool {
        self.is_taken.contains(&false)
    }

    /// The slot of each member. One that matches none gets a new slot.
    pub fn assign(&mut self, members: &[Identity]) -> Vec<u32> {
        let mut batch = Batch {
            members,
            marks: members.iter().map(Identity::mark).collect(),
            slots: vec![None; members.len()],
        };
        let whole = |mark: Mark| Some((mark.key(), mark.kind(), mark.content()));
        self.pair(&mut batch, whole, |old, new, _| {
            old.is_none_or(|old| old == new)
        });
        if batch.slots.contains(&None) && self.has_free_slots() {
            self.pair_edited(&mut batch);
        }
        let place = |(slot, mark): (Option<u32>, Mark)| {
            let slot = slot.unwrap_or(self.roster.len() as u32);
            match self.roster.get_mut(slot as usize) {
                Some(old) => *old = mark,
                None => self.roster.push(mark),
            }
            slot
        };
        batch
            .slots
            .into_iter()
            .zip(batch.marks)
            .map(place)
            .collect()
    }

    /// Each rule takes only what the stricter ones before it have left.
    fn pair_edited(&mut self, batch: &mut Batch) {
        let known = &self.roster[..self.is_taken.len()];
        let shared: HashSet<_> = repeated_kinds(known)
            .chain(repeated_kinds(&batch.marks))
            .collect();
        let own_name =
            |mark: Mark| (mark.is_named() && !shared.contains(&mark.kind())).then(|| mark.kind());
        self.pair(batch, own_name, |old, new, _| {
            old.is_none_or(|old| old.name == new.name)
        });

        let values = |mark: Mark| Some((mark.kind(), mark.content()));
        self.pair(batch, values, |old, new, _| {
            old.is_none_or(|old| old.name == new.name && old.content == new.content)
        });

        self.is_renumbered |= self.has_reused_keys(batch);
        if !self.is_renumbered {
            self.pair(
                batch,
                |mark| Some(mark.key()),
                |old, new, is_same_kind| match old {
                    Some(old) => old.key == new.key && is_edit(old, new),
                    None => is_same_kind,
                },
            );
        }
    }

    fn has_reused_keys(&self, batch: &Batch) -> bool {
        let keys = |marks: &[Mark]| marks.iter().map(|mark| mark.key()).collect::<HashSet<_>>();
        let (old_keys, new_keys) = (keys(&self.roster), keys(&batch.marks));
        batch.slots.iter().zip(&batch.marks).any(|(slot, new)| {
            slot.map(|slot| self.roster[slot as usize].key())
                .is_some_and(|old| {
                    old != new.key() && (old_keys.contains(&new.key()) || new_keys.contains(&old))
                })
        })
    }

    /// Gives each member that has no slot the first free one in its `group` that `fits`.
    fn pair<K: Ord + Copy>(
        &mut self,
        batch: &mut Batch,
        group: impl Fn(Mark) -> Option<K>,
        fits: impl Fn(Option<&Identity>, &Identity, bool) -> bool,
    ) {
        let free = (0u32..).zip(self.roster.iter().zip(&self.is_taken));
        let mut free: BTreeSet<(K, u32)> = (free.filter(|(_, (_, is_taken))| !**is_taken))
            .filter_map(|(slot, (&mark, _))| Some((group(mark)?, slot)))
            .collect();
        for ((member, &mark), found) in batch.members.iter().zip(&batch.marks).zip(&mut batch.slots)
        {
            let Some(key) = group(mark).filter(|_| found.is_none()) else {
                continue;
            };
            let mut candidates = free
                .range((key, 0)..=(key, u32::MAX))
                .map(|&(_, slot)| slot);
            *found = candidates.find(|slot| {
                let is_same_kind = self.roster[*slot as usize].kind() == mark.kind();
                fits(self.identities.get(slot), member, is_same_kind)
            });
            if let Some(slot) = *found {
                free.remove(&(key, slot));
                self.is_taken[slot as usize] = true;
            }
        }
    }
}

fn repeated_kinds(marks: &[Mark]) -> impl Iterator<Item = u16> {
    let mut seen = HashSet::new();
    (marks.iter().map(|mark| mark.kind())).filter(move |&kind| !seen.insert(kind))
}

/// Whether `new` is `old` with other values, or with components either added or taken away. If it
/// has both, it is another thing under the same key.
fn is_edit(old: &Identity, new: &Identity) -> bool {
    let has_all = |a: &Identity, b: &Identity| b.types.iter().all(|ty| a.types.contains(ty));
    old.name == new.name && (old.name.is_some() || has_all(old, new) || has_all(new, old))
}
