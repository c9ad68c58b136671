//! Which entities belong to which subscene.

use std::collections::BTreeMap;

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    lifecycle::HookContext,
    prelude::*,
    world::DeferredWorld,
};
use bevy_platform::collections::hash_map::Entry;
use bevy_reflect::Reflect;

/// Makes an entity a member of a subscene, to be unloaded with it.
///
/// Loading inserts it. Insert it yourself to join or to change the section, and remove it to
/// leave. A member of a subscene that is switched off, or of a released section, is unloaded in
/// the next round.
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

/// The members by subscene and section, so that an unload never searches the world.
#[derive(Resource, Default)]
pub(crate) struct Memberships {
    rolls: EntityHashMap<BTreeMap<u32, Roll>>,
    /// Subscenes that need a look, for a reason that change detection does not show.
    pub noticed: Vec<Entity>,
}

/// Those who have joined one section, in that order. It may still list some who have left, and
/// list some twice: a hook on each despawn would cost more than all the rest of an unload.
#[derive(Default)]
struct Roll {
    joined: Vec<Entity>,
    len_after_tidying: usize,
}

impl Memberships {
    pub fn notice(mut world: DeferredWorld, context: HookContext) {
        if let Some(mut memberships) = world.get_resource_mut::<Self>() {
            memberships.noticed.push(context.entity);
        }
    }

    /// The sections that may have members, in order.
    pub fn sections(&self, subscene: Entity) -> impl DoubleEndedIterator<Item = u32> {
        let rolls = self.rolls.get(&subscene);
        rolls.into_iter().flat_map(|rolls| rolls.keys().copied())
    }

    /// The members of all sections, the highest section first. One may come twice.
    pub fn all_members(world: &World, subscene: Entity) -> impl Iterator<Item = Entity> {
        let rolls = world
            .get_resource::<Self>()
            .and_then(|all| all.rolls.get(&subscene));
        rolls
            .into_iter()
            .flatten()
            .rev()
            .flat_map(move |(&section, roll)| {
                let is_member = is_member(world, InSubScene { subscene, section });
                roll.joined.iter().copied().filter(is_member)
            })
    }

    /// Appends the members of one section, and forgets the section if it has none.
    pub fn call_roll(world: &mut World, of: InSubScene, members: &mut Vec<Entity>) {
        let before = members.len();
        let rolls = world.resource::<Self>().rolls.get(&of.subscene);
        let joined = rolls
            .and_then(|rolls| rolls.get(&of.section))
            .map_or(&[][..], |r| &r.joined);
        members.extend(joined.iter().copied().filter(is_member(world, of)));
        if members.len() == before
            && let Entry::Occupied(mut rolls) =
                world.resource_mut::<Self>().rolls.entry(of.subscene)
        {
            rolls.get_mut().remove(&of.section);
            if rolls.get().is_empty() {
                rolls.remove();
            }
        }
    }

    /// Spares a section that is about to get `members` at once from being tidied on the way.
    pub fn expect(&mut self, of: InSubScene, members: usize) {
        if members > 0 {
            let roll = self.roll(of);
            roll.joined.reserve(members);
            roll.len_after_tidying += members;
        }
    }

    pub fn len(&self) -> usize {
        self.rolls.len()
    }

    fn roll(&mut self, of: InSubScene) -> &mut Roll {
        self.rolls
            .entry(of.subscene)
            .or_default()
            .entry(of.section)
            .or_default()
    }
}

fn is_member(world: &World, of: InSubScene) -> impl Fn(&Entity) -> bool {
    move |&entity| world.entities().contains_spawned(entity) && world.get(entity) == Some(&of)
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
    let roll = memberships.roll(of);
    roll.joined.push(entity);
    if roll.joined.len() == 1 {
        memberships.noticed.push(of.subscene);
    } else if roll.joined.len() > 2 * roll.len_after_tidying + 32 {
        let mut joined = core::mem::take(&mut roll.joined);
        let mut seen = EntityHashSet::with_capacity(joined.len());
        let is_member = is_member(&world, of);
        joined.retain(move |entity| is_member(entity) && seen.insert(*entity));
        let len_after_tidying = joined.len();
        *world.resource_mut::<Memberships>().roll(of) = Roll {
            joined,
            len_after_tidying,
        };
    }
}
