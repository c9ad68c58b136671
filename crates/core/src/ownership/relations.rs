//! One step up or down, through relationships of any type.

#![expect(
    unsafe_code,
    reason = "the only way to read a relationship of unknown type"
)]

use bevy_ecs::{
    archetype::Archetype, component::ComponentId, prelude::*, relationship::RelationshipAccessor,
};

/// Looked up for each use and never kept, so that it always fits the component that is read.
fn accessor(world: &World, component: ComponentId) -> Option<&RelationshipAccessor> {
    let accessor = world
        .components()
        .get_info(component)?
        .relationship_accessor();
    accessor.filter(|accessor| accessor.linked_spawn())
}

fn archetype_of(world: &World, entity: Entity) -> Option<&Archetype> {
    let location = world.entities().get_spawned(entity).ok()?;
    Some(&world.archetypes()[location.archetype_id])
}

/// A `linked_spawn` relationship.
#[derive(Clone, Copy)]
pub(crate) struct Relation {
    /// The component on the owner, such as `Children`.
    pub list: ComponentId,
    /// The component on each member, such as `ChildOf`.
    pub link: ComponentId,
}

/// The relationships in which the entities of `archetype` are owners.
pub(super) fn lists_of(world: &World, archetype: &Archetype) -> impl Iterator<Item = Relation> {
    (archetype.iter_components()).filter_map(|list| match *accessor(world, list)? {
        RelationshipAccessor::RelationshipTarget { relationship, .. } => Some(Relation {
            list,
            link: relationship,
        }),
        RelationshipAccessor::Relationship { .. } => None,
    })
}

/// Whether the entities of `archetype` can own others.
pub(crate) fn has_lists(world: &World, archetype: &Archetype) -> bool {
    lists_of(world, archetype).next().is_some()
}

/// The entities in one list of `owner`.
pub(crate) fn members_of(
    world: &World,
    owner: Entity,
    list: ComponentId,
) -> impl Iterator<Item = Entity> {
    let members = match (accessor(world, list), world.get_by_id(owner, list)) {
        // SAFETY: the pointer is to the component that this world registered the accessor for.
        (Some(&RelationshipAccessor::RelationshipTarget { iter, .. }), Some(list)) => unsafe {
            Some(iter(list))
        },
        _ => None,
    };
    members.into_iter().flatten()
}

/// What `owner` directly owns, through any `linked_spawn` relationship.
pub fn owned_by(world: &World, owner: Entity) -> impl Iterator<Item = Entity> {
    owned_with_links(world, owner).map(|(member, _)| member)
}

/// [`owned_by`], each with the component on it that names `owner`.
pub fn owned_with_links(
    world: &World,
    owner: Entity,
) -> impl Iterator<Item = (Entity, ComponentId)> {
    (archetype_of(world, owner).into_iter())
        .flat_map(|archetype| lists_of(world, archetype))
        .flat_map(move |Relation { list, link }| {
            members_of(world, owner, list).map(move |member| (member, link))
        })
}

/// The direct owners of `member`, each with the component on `member` that names it.
pub fn owners_of(world: &World, member: Entity) -> impl Iterator<Item = (Entity, ComponentId)> {
    let components = archetype_of(world, member).into_iter();
    (components.flat_map(Archetype::iter_components))
        .filter(|&link| accessor(world, link).is_some())
        .filter_map(move |link| Some((target_of(world, member, link)?, link)))
}

/// Whether `component` is a `Relationship`, with or without ownership.
pub(crate) fn is_link(world: &World, component: ComponentId) -> bool {
    target_offset(world, component).is_some()
}

/// The entity that the `link` of `entity` names.
pub(crate) fn target_of(world: &World, entity: Entity, link: ComponentId) -> Option<Entity> {
    let offset = target_offset(world, link)?;
    let value = world.get_by_id(entity, link)?;
    // SAFETY: this world's accessor says that this component has an `Entity` at that offset.
    Some(unsafe { *value.byte_add(offset).deref::<Entity>() })
}

fn target_offset(world: &World, link: ComponentId) -> Option<usize> {
    match world.components().get_info(link)?.relationship_accessor()? {
        &RelationshipAccessor::Relationship {
            entity_field_offset,
            ..
        } => Some(entity_field_offset),
        RelationshipAccessor::RelationshipTarget { .. } => None,
    }
}
