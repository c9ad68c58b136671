//! Which body a collider belongs to.

use std::{iter, mem};

use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled, world::DeferredWorld},
    prelude::*,
};
use bevy_lifespan::{PendingModelNode, prelude::*};

use super::{avian::prelude::*, specific::ANCESTOR_MARKER};

/// The colliders whose `ColliderOf` entered before the body that it names.
#[derive(Resource, Default)]
struct Waiting(Vec<Entity>);

pub(super) fn build(app: &mut App) {
    app.never_save_if::<ColliderOf>(is_attached_by_hierarchy)
        .init_resource::<Waiting>()
        .add_observer(wait_for_body)
        .add_observer(attach_when_shown)
        .add_observer(mark_model);
}

/// Whether avian makes this collider's link by itself. A game may also set one by hand.
pub(super) fn is_attached_by_hierarchy(world: &World, collider: Entity) -> bool {
    (world.get::<ColliderOf>(collider))
        .is_some_and(|link| nearest_body(world, collider) == Some(link.body))
}

/// `entity`, and then its ancestors. It ends in a cycle too.
pub(super) fn ancestry(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    let parent = |&child: &Entity| world.get::<ChildOf>(child).map(ChildOf::parent);
    iter::successors(Some(entity), parent).take(world.entities().len() as usize)
}

fn nearest_body(world: &World, collider: Entity) -> Option<Entity> {
    ancestry(world, collider).find(|&entity| world.get::<RigidBody>(entity).is_some())
}

fn wait_for_body(inserted: On<Insert<ColliderOf>>, mut world: DeferredWorld) {
    let collider = inserted.entity;
    if let Some(link) = world.get::<ColliderOf>(collider)
        && world.get::<RigidBody>(link.body).is_none()
    {
        world.resource_mut::<Waiting>().0.push(collider);
    }
}

pub(super) fn attach_waiting(world: &mut World) {
    for collider in mem::take(&mut world.resource_mut::<Waiting>().0) {
        if let Some(&link) = world.get::<ColliderOf>(collider)
            && world.get::<RigidBody>(link.body).is_some()
        {
            world.entity_mut(collider).insert(link);
        }
    }
}

/// Avian links a collider when it is added, and misses one that is restored hidden.
fn attach_when_shown(
    shown: On<Remove<Disabled>>,
    unlinked: Query<(), (With<ColliderMarker>, Without<ColliderOf>, With<Disabled>)>,
    mut commands: Commands,
) {
    let collider = shown.entity;
    if unlinked.contains(collider) {
        commands.queue(move |world: &mut World| {
            if let Some(body) = nearest_body(world, collider) {
                world.entity_mut(collider).insert(ColliderOf { body });
                mark_ancestors(world, collider);
            }
        });
    }
}

/// A restore moves what was attached to a model from a stand-in to the node. Avian loses its marks
/// when a collider moves within one tree.
fn mark_model(
    replaced: On<Remove<PendingModelNode>>,
    links: Query<&ChildOf>,
    mut commands: Commands,
) {
    let Ok(&ChildOf(root)) = links.get(replaced.entity) else {
        return;
    };
    commands.queue(move |world: &mut World| {
        let mut waiting = vec![root];
        let mut seen = EntityHashSet::new();
        while let Some(entity) = waiting.pop().filter(|&entity| seen.insert(entity)) {
            waiting.extend(world.get::<Children>(entity).into_iter().flatten());
            if world.get::<ColliderMarker>(entity).is_some() {
                mark_ancestors(world, entity);
            }
        }
    });
}

/// Avian passes transforms down to a collider only through entities that have its marker.
fn mark_ancestors(world: &mut World, collider: Entity) {
    let registry = world.resource::<AppTypeRegistry>().clone();
    let marker = registry
        .read()
        .get_with_type_path(ANCESTOR_MARKER)
        .and_then(|ty| Some((ty.type_id(), ty.data::<ReflectDefault>()?.clone())));
    let Some((ty, marker)) = marker else {
        return;
    };
    for ancestor in Vec::from_iter(ancestry(world, collider).skip(1)) {
        if let Ok(mut ancestor) = world.get_entity_mut(ancestor)
            && !ancestor.contains_type_id(ty)
        {
            ancestor.insert_reflect(marker.default().into_partial_reflect());
        }
    }
}
