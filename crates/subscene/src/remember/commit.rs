//! Begins a visit: notes how each member has entered, to tell at the unload what has changed.

use std::collections::{BTreeMap, HashMap};

use bevy_ecs::prelude::*;

use super::{
    live::{LiveValues, digest_of_orders},
    recollection::Recollection,
};
use crate::{
    memory::{
        Baseline, Changes, Difference, Identity, SectionId, SectionMemory, SubSceneMemories, Visit,
    },
    stable_id::StableId,
};

/// A member of the source that has entered.
pub(super) struct Entered {
    pub entity: Entity,
    pub slot: u32,
    pub identity: Identity,
    pub spawned_by: Option<u32>,
    /// Whether it is to be initialized, as it has never entered before.
    pub is_new: bool,
    pub difference: Option<Difference>,
    /// The type paths of the values that came from the memory.
    pub remembered: Vec<&'static str>,
}

/// Replaces the section's memory, and returns the labels of the changes that fitted no member.
pub(super) fn commit(
    world: &mut World,
    section: SectionId,
    mut used: Recollection,
    entered: &[Entered],
    gone: BTreeMap<u32, Difference>,
) -> Vec<String> {
    let changes = Changes {
        members: gone,
        joiners: Vec::new(),
        visit: Some(visit(world, entered)),
    };
    let memory = SectionMemory {
        roster: used.matcher.roster.into(),
        is_forgotten: false,
        changes: Some(Box::new(changes)),
    };
    let mut memories = world.resource_mut::<SubSceneMemories>();
    memories.remove(used.vanished);
    memories.drop_values(section);
    memories.sections.insert(section, memory);
    used.dropped
        .extend(used.differences.values().map(|it| it.identity.label()));
    used.dropped
}

fn visit(world: &World, entered: &[Entered]) -> Visit {
    let registry = world.resource::<AppTypeRegistry>().read();
    let mut live = LiveValues::new(world, &registry);
    let mut visit = Visit::default();
    let mut numbers = HashMap::<&str, u32>::new();
    let ids = entered
        .iter()
        .filter_map(|it| Some((it.entity, StableId::of(world, it.entity)?)));
    let ids: bevy_ecs::entity::EntityHashMap<_> = ids.collect();
    for member in entered {
        let (mut values, mut orders) = (Vec::new(), Baseline::DIFFERS);
        let difference = member.difference.as_ref();
        let omitted = || difference.into_iter().flat_map(Difference::omitted);
        // One that a hook has despawned already is gone at the end of the visit, like any other.
        if let Ok(entity) = world.get_entity(member.entity) {
            for column in &*live.columns_of(entity) {
                let path = column.facts.path;
                if omitted().any(|it| it == path) || live.is_left_out(column, entity) {
                    continue;
                }
                values.extend(live.digest(column, entity).map(|digest| {
                    match member.remembered.contains(&path) {
                        true => (path, Baseline::DIFFERS),
                        false => (path, digest),
                    }
                }));
            }
            if difference.is_none_or(|it| it.orders.is_empty()) {
                orders = digest_of_orders(&live.orders(entity, |it| ids.get(&it).copied()));
            }
        }
        let omitted = omitted().map(|path| (path, Baseline::DIFFERS));
        let numbered = values.into_iter().chain(omitted).map(|(path, digest)| {
            let number = numbers.entry(path).or_insert_with(|| {
                visit.types.push(path.into());
                visit.types.len() as u32 - 1
            });
            (*number, digest)
        });
        let baseline = Baseline {
            identity: member.identity.clone(),
            spawned_by: member.spawned_by,
            values: numbered.collect(),
            orders,
            has_unloaded: false,
        };
        visit.members.insert(member.slot, baseline);
    }
    visit
}
