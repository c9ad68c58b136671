//! Which entities belong to which subscene.

use std::collections::BTreeMap;

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    lifecycle::HookContext,
    prelude::*,
    world::DeferredWorld,
};
use bevy_reflect::Reflect;

/// Makes an entity a member of a subscene, to be unloaded with it.
///
/// Loading inserts it. Insert it yourself to join or to change the section, and remove it to
/// leave. A member of a subscene that is switched off, or of a released section, is unloaded in
/// the next round.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable, on_insert = join, on_discard = leave)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_lifespan"]
#[non_exhaustive]
pub struct InSubScene {
    /// The subscene's entity.
    #[entities]
    pub subscene: Entity,
    /// The section.
    pub section: u32,
}

impl InSubScene {
    /// Membership in section 0 of `subscene`.
    pub fn new(subscene: Entity) -> Self {
        Self {
            subscene,
            section: 0,
        }
    }

    /// The same, in another section.
    #[must_use]
    pub fn in_section(self, section: u32) -> Self {
        Self { section, ..self }
    }
}

/// In a scene file, the section that an entity belongs to. Without it, that is section 0.
///
/// Loading replaces it with [`InSubScene`].
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct SceneSection(pub u32);

/// The members by subscene and section, so that an unload never searches the world.
#[derive(Resource, Default)]
pub(crate) struct Memberships {
    members: EntityHashMap<BTreeMap<u32, EntityHashSet>>,
    /// Subscenes that need a look, for a reason that change detection does not show.
    pub noticed: Vec<Entity>,
}

impl Memberships {
    pub fn notice(mut world: DeferredWorld, context: HookContext) {
        if let Some(mut memberships) = world.get_resource_mut::<Self>() {
            memberships.noticed.push(context.entity);
        }
    }

    /// The sections that have members, in order.
    pub fn sections(&self, subscene: Entity) -> impl DoubleEndedIterator<Item = u32> {
        self.members
            .get(&subscene)
            .into_iter()
            .flat_map(|sections| sections.keys().copied())
    }

    /// The members of one section, by entity index.
    pub fn members(&self, subscene: Entity, section: u32) -> Vec<Entity> {
        let members = self
            .members
            .get(&subscene)
            .and_then(|sections| sections.get(&section));
        let mut members: Vec<_> = members.into_iter().flatten().copied().collect();
        members.sort_unstable_by_key(|member| member.index_u32());
        members
    }

    pub fn all_members(&self, subscene: Entity) -> impl Iterator<Item = Entity> {
        self.sections(subscene)
            .flat_map(move |section| self.members(subscene, section))
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }
}

/// The subscene that `entity` is a member of, then the one that this is in, and so on. Users can
/// make a circle of these, so take a bounded number.
pub(crate) fn outer_subscenes(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    let outer = |&inner: &Entity| Some(world.get::<InSubScene>(inner)?.subscene);
    core::iter::successors(outer(&entity), outer)
}

fn join(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(&InSubScene { subscene, section }) = world.get(entity) else {
        return;
    };
    let Some(memberships) = world.get_resource_mut::<Memberships>() else {
        return;
    };
    let Memberships { members, noticed } = memberships.into_inner();
    let members = members
        .entry(subscene)
        .or_default()
        .entry(section)
        .or_default();
    if members.is_empty() {
        noticed.push(subscene);
    }
    members.insert(entity);
}

fn leave(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(&InSubScene { subscene, section }) = world.get(entity)
        && let Some(mut memberships) = world.get_resource_mut::<Memberships>()
        && let Some(sections) = memberships.members.get_mut(&subscene)
        && let Some(members) = sections.get_mut(&section)
        && members.remove(&entity)
        && members.is_empty()
    {
        sections.remove(&section);
        if sections.is_empty() {
            memberships.members.remove(&subscene);
        }
    }
}
