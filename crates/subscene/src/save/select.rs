//! Which entities a save holds.

use bevy_ecs::{archetype::Archetype, entity::EntityHashSet, prelude::*};
use bevy_lifespan_core::{
    DestroyEntity, Ghost, OutlivesOwner, Remains,
    internal::{DespawnFailed, EndsLast, is_client, owned_by, walk_down},
};

use crate::{
    format::NotSaved,
    level::{Levels, Persistent},
    membership::{InSubScene, Leftover, Memberships},
    set::SubSceneSet,
    snapshot::HalfEntered,
    subscene::SubScene,
};

/// What a save of `subject` holds, or else one of the whole game.
pub(super) fn saved(world: &World, subject: Option<Entity>) -> Vec<Entity> {
    let mut entities = subject.map_or_else(|| game(world), |subject| subscene(world, subject));
    let half_entered = HalfEntered::of(world);
    let leftover = [world.component_id::<Leftover>()];
    let goes_along = |member| world.get::<OutlivesOwner>(member).is_none();
    let leftovers = walk_down(world, with_any(world, &leftover), goes_along);
    entities.retain(|&entity| {
        let is_entering = half_entered.is_some_and(|section| section.contains(world, entity));
        Some(entity) == subject || !(is_entering || leftovers.contains(&entity))
    });
    entities
}

pub(crate) fn game(world: &World) -> Vec<Entity> {
    let kinds = [
        world.component_id::<DestroyEntity>(),
        world.component_id::<SubScene>(),
        world.component_id::<SubSceneSet>(),
        world.component_id::<InSubScene>(),
        world.component_id::<Persistent>(),
    ];
    gather(world, with_any(world, &kinds), None)
}

fn subscene(world: &World, subscene: Entity) -> Vec<Entity> {
    let members = Memberships::all_members(world, subscene);
    let mut entities = gather(world, members, Some(subscene));
    entities.insert(0, subscene);
    entities
}

/// `roots` with what they own and their members, less what is kept out, in the order of their rows.
///
/// What would survive a restore is kept out, or there would be two of it.
fn gather(
    world: &World,
    roots: impl Iterator<Item = Entity>,
    subject: Option<Entity>,
) -> Vec<Entity> {
    let kept_out = [
        world.component_id::<NotSaved>(),
        world.component_id::<Remains>(),
        world.component_id::<EndsLast>(),
        world.component_id::<DespawnFailed>(),
        world.component_id::<Ghost>().filter(|_| is_client(world)),
        world
            .component_id::<Persistent>()
            .filter(|_| subject.is_some()),
    ];
    let outliving = [world
        .component_id::<OutlivesOwner>()
        .filter(|_| subject.is_some())];
    let outliving = with_any(world, &outliving).filter(|&e| world.get::<InSubScene>(e).is_none());
    let levels = world.get_resource::<Levels>();
    let kept_out = with_any(world, &kept_out);
    let mut seen: EntityHashSet = subject.into_iter().collect();
    spread(world, kept_out, &mut seen);
    seen.extend(outliving);
    seen.extend(levels.map(Levels::scene_root));

    let mut entities = spread(world, roots, &mut seen);
    entities.sort_by_cached_key(|&entity| {
        let location = world.entities().get_spawned(entity).ok();
        location.map(|location| (location.table_id.as_u32(), location.table_row.index()))
    });
    entities
}

fn spread(
    world: &World,
    roots: impl Iterator<Item = Entity>,
    seen: &mut EntityHashSet,
) -> Vec<Entity> {
    let mut found: Vec<_> = roots.filter(|&root| seen.insert(root)).collect();
    let mut next = 0;
    while let Some(&entity) = found.get(next) {
        next += 1;
        let members = Memberships::all_members(world, entity);
        found.extend(
            owned_by(world, entity)
                .chain(members)
                .filter(|&e| seen.insert(e)),
        );
    }
    found
}

fn with_any(
    world: &World,
    components: &[Option<bevy_ecs::component::ComponentId>],
) -> impl Iterator<Item = Entity> {
    let has_any = |archetype: &&Archetype| {
        components
            .iter()
            .flatten()
            .any(|&id| archetype.contains(id))
    };
    world
        .archetypes()
        .iter()
        .filter(has_any)
        .flat_map(Archetype::entities)
        .map(|row| row.id())
}
