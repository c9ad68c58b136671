//! Which entities belong to which subscene.

use std::collections::BTreeMap;

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    lifecycle::HookContext,
    prelude::*,
    world::DeferredWorld,
};
use bevy_lifespan_core::internal::{DespawnFailed, catch_and_report};
use bevy_platform::collections::hash_map::Entry;
use bevy_reflect::Reflect;

/// Makes an entity a member of a subscene, to be unloaded with it.
///
/// Loading inserts it. Insert it yourself to join or to change the section, and remove it to
/// leave. A member of a subscene that is switched off, or of a released section, is unloaded in
/// the next round.
///
/// An entity that gameplay spawns is no member by itself, even if a member's system spawned it.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let cave = game.world_mut().spawn(SubScene::new(SceneSource::code(|_| Ok(())))).id();
/// game.load(cave).unwrap();
///
/// let coin = game.world_mut().spawn((Lifecycle::default(), InSubScene::new(cave))).id();
/// assert!(game.unload(cave).world().get_entity(coin).is_err());
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable, on_insert = join)]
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

/// Has a client's `Ghost` go with its subscene, through the destroy group, as any member does.
///
/// Without it, a ghost only leaves a subscene that unloads. It is for a member that the client has
/// loaded itself, and that the server has then claimed: the next load would make a second one.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(clone_behavior = Ignore)]
pub struct EndsWithSubScene;

/// On an entity whose unload has ended without it, and which only waits for the next destroy step.
/// No subscene's stage records that death, so a save leaves the entity out.
#[derive(Component)]
#[component(storage = "SparseSet", clone_behavior = Ignore)]
pub(crate) struct Leftover;

/// The members by subscene and section, so that an unload never searches the world.
#[derive(Resource, Default)]
pub(crate) struct Memberships {
    lists: EntityHashMap<BTreeMap<u32, MemberList>>,
    /// Subscenes that need a look, for a reason that change detection does not show.
    pub noticed: Vec<Entity>,
}

/// Those who have joined one section, in that order. It may still list some who have left, and
/// list some twice: a hook on each despawn would cost more than all the rest of an unload.
#[derive(Default)]
struct MemberList {
    joined: Vec<Entity>,
    len_after_tidying: usize,
}

impl Memberships {
    pub fn notice(mut world: DeferredWorld, context: HookContext) {
        if let Some(mut memberships) = world.get_resource_mut::<Self>() {
            memberships.noticed.push(context.entity);
        }
    }

    fn lists_of(world: &World, subscene: Entity) -> Option<&BTreeMap<u32, MemberList>> {
        world.get_resource::<Self>()?.lists.get(&subscene)
    }

    /// The sections that may have members, in order.
    pub fn sections(world: &World, subscene: Entity) -> impl DoubleEndedIterator<Item = u32> {
        let lists = Self::lists_of(world, subscene);
        lists.into_iter().flat_map(|lists| lists.keys().copied())
    }

    /// The members of all sections, the highest section first. One may come twice.
    pub fn all_members(world: &World, subscene: Entity) -> impl Iterator<Item = Entity> {
        let lists = Self::lists_of(world, subscene).into_iter().flatten();
        lists.rev().flat_map(move |(&section, list)| {
            let is_member = is_member(world, InSubScene { subscene, section });
            list.joined.iter().copied().filter(is_member)
        })
    }

    /// Appends the members of one section, and forgets the section if it has none.
    pub fn collect(world: &mut World, of: InSubScene, members: &mut Vec<Entity>) {
        let before = members.len();
        let list = Self::lists_of(world, of.subscene).and_then(|lists| lists.get(&of.section));
        let joined = list.map_or(&[][..], |list| &list.joined);
        members.extend(joined.iter().copied().filter(is_member(world, of)));
        if members.len() == before {
            Self::forget(world, of);
        }
    }

    /// Counts a section as empty, whoever still names it.
    pub fn forget(world: &mut World, of: InSubScene) {
        let all = world.get_resource_or_init::<Self>().into_inner();
        if let Entry::Occupied(mut lists) = all.lists.entry(of.subscene) {
            lists.get_mut().remove(&of.section);
            if lists.get().is_empty() {
                lists.remove();
            }
        }
    }

    /// Spares a section that is about to get `members` at once from being tidied on the way.
    pub fn expect(&mut self, of: InSubScene, members: usize) {
        if members > 0 {
            let list = self.list(of);
            list.joined.reserve(members);
            list.len_after_tidying += members;
        }
    }

    fn list(&mut self, of: InSubScene) -> &mut MemberList {
        let lists = self.lists.entry(of.subscene).or_default();
        lists.entry(of.section).or_default()
    }
}

/// An entity that could not be despawned is no member, or its subscene would never be empty.
fn is_member(world: &World, of: InSubScene) -> impl Fn(&Entity) -> bool {
    let stuck = world.component_id::<DespawnFailed>();
    move |&entity| {
        world.entities().contains_spawned(entity)
            && world.get(entity) == Some(&of)
            && stuck.is_none_or(|stuck| !world.entity(entity).contains_id(stuck))
    }
}

/// Takes `member` out of its subscene.
pub(crate) fn leave(world: &mut World, member: Entity) {
    catch_and_report(world, "an observer of a membership", |world| {
        if let Ok(mut member) = world.get_entity_mut(member) {
            member.remove::<InSubScene>();
        }
    });
}

/// The subscene that `entity` is a member of, then the one that this is in, and so on. Users can
/// make a circle of these, so take a bounded number.
pub(crate) fn outer_subscenes(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    let outer = |&inner: &Entity| Some(world.get::<InSubScene>(inner)?.subscene);
    core::iter::successors(outer(&entity), outer)
}

fn join(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let of = world.get::<InSubScene>(entity).copied();
    let Some((of, mut memberships)) = of.zip(world.get_resource_mut::<Memberships>()) else {
        return;
    };
    let list = memberships.list(of);
    list.joined.push(entity);
    if list.joined.len() == 1 {
        memberships.noticed.push(of.subscene);
    } else if list.joined.len() > 2 * list.len_after_tidying + 32 {
        let mut joined = core::mem::take(&mut list.joined);
        let mut seen = EntityHashSet::with_capacity(joined.len());
        let is_member = is_member(&world, of);
        joined.retain(move |entity| is_member(entity) && seen.insert(*entity));
        let len_after_tidying = joined.len();
        *world.resource_mut::<Memberships>().list(of) = MemberList {
            joined,
            len_after_tidying,
        };
    }
    #[cfg(feature = "bevy_world_serialization")]
    crate::stable_id::name_joiner(&mut world, of.subscene, entity);
}
