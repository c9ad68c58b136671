//! Keeps what has changed in a section when it unloads, and puts that back when it enters.

mod capture;
mod commit;
mod digest;
mod homes;
mod identify;
mod late;
mod live;
mod matching;
mod naming;
mod orphans;
mod recall;
mod recollection;
mod restore;
mod returning;
mod unload;
mod unresolved;

use bevy_app::App;
use bevy_ecs::{entity::EntityIndexSet, prelude::*};
use bevy_lifespan_core::internal::{DeathStep, Slots};

pub use self::unresolved::{
    dropped_changes, shared_stable_name, unresolved_references, unresolved_references_in,
};
pub(crate) use self::{
    naming::choose_memory,
    restore::RestoredMemories,
    unload::{
        before_leftovers_go, forget_despawned, has_pending_kill, sections_emptied, subscene_ended,
    },
};
use crate::{
    content::{Intake, Place},
    membership::{InSubScene, Memberships},
    memory::{Remembered, SavedMemories, SectionId, SubSceneMemories},
    record::Record,
    stable_id::{StableId, StableIds},
    stable_ref::StableNames,
};

pub(crate) fn install(app: &mut App) {
    app.init_resource::<SubSceneMemories>()
        .init_resource::<StableIds>()
        .init_resource::<StableNames>()
        .register_type::<SavedMemories>()
        .register_type::<Remembered>()
        .add_observer(unload::on_despawn);
    // A save needs to know these, and cannot register them itself.
    app.world_mut().register_component::<SavedMemories>();
    app.world_mut().register_component::<Remembered>();
    Slots::fill_death(
        app.world_mut(),
        DeathStep::RememberUnloaded,
        unload::before_clean_up,
    );
}

fn section_id(world: &World, of: InSubScene) -> Option<SectionId> {
    let memory = Record::get(world, of.subscene)?.memory.as_ref()?;
    Some(memory.id.section(of.section))
}

/// The way in for a section whose subscene remembers.
pub(crate) fn intake(world: &World, place: Place) -> Option<Box<dyn Intake>> {
    let section = section_id(world, place.membership)?;
    Some(Box::new(recall::Recall::new(section, place)))
}

/// How many entities come back with a section, beside those of its source.
pub(crate) fn joiners(world: &World, of: InSubScene) -> usize {
    let memories = &world.resource::<SubSceneMemories>().sections;
    let memory = section_id(world, of).and_then(|section| memories.get(&section));
    memory.map_or(0, |memory| memory.joiners().len())
}

pub(crate) fn forget(world: &mut World, subscene: Entity) {
    let mut subscenes = EntityIndexSet::from_iter([subscene]);
    let mut next = 0;
    while let Some(&outer) = subscenes.get_index(next) {
        next += 1;
        let members = Memberships::all_members(world, outer);
        subscenes.extend(members.filter(|&member| Record::get(world, member).is_some()));
    }
    let id = |&it: &Entity| StableId::of(world, it).or_else(|| naming::id_by_source(world, it));
    let ids: Vec<_> = subscenes.iter().filter_map(id).collect();
    let mut memories = world.resource_mut::<SubSceneMemories>();
    let sections = memories.family(ids);
    memories.forget(sections);
}
