//! The number that a member keeps across unloads and saves.

use core::hash::Hasher;

use bevy_ecs::{
    component::component_clone_ignore, lifecycle::HookContext, prelude::*, world::DeferredWorld,
};
use bevy_lifespan_core::{Pooled, internal::catch_and_report};
use bevy_platform::collections::HashMap;
use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

/// Saves hold its results, so the algorithm and the order of the bytes are part of the format.
#[derive(Default)]
pub(crate) struct StableHasher(SipHasher13);

impl StableHasher {
    pub fn number(&mut self, number: u64) -> &mut Self {
        self.0.write(&number.to_le_bytes());
        self
    }

    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.number(bytes.as_ref().len() as u64);
        self.0.write(bytes.as_ref());
        self
    }

    pub fn finish(&self) -> u64 {
        self.0.finish()
    }

    pub fn of_text(text: &str) -> u64 {
        Self::default().bytes(text).finish()
    }

    pub fn of_numbers(numbers: impl IntoIterator<Item = u64>) -> u64 {
        let mut hasher = Self::default();
        numbers.into_iter().for_each(|it| _ = hasher.number(it));
        hasher.finish()
    }
}

/// On each subscene that remembers, on its members, and on what those name.
#[derive(
    Component,
    Reflect,
    Serialize,
    Deserialize,
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
)]
// Not `Ignore`, which would also keep it out of saves.
#[component(immutable, clone_behavior = Custom(component_clone_ignore))]
#[component(on_insert = list, on_discard = unlist)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[serde(transparent)]
#[type_path = "bevy_lifespan"]
pub(crate) struct StableId(pub u64);

impl StableId {
    const SINGLE_USE: u64 = 1;
    /// Set in each id, so that it is also the bits of a valid `Entity`, and not the placeholder's.
    const ALWAYS: u64 = 2;

    pub fn derive(parts: impl IntoIterator<Item = u64>) -> Self {
        Self(StableHasher::of_numbers(parts) & !Self::SINGLE_USE | Self::ALWAYS)
    }

    /// The same, marked as the id of a subscene that no later one can take the place of.
    pub fn single_use(self) -> Self {
        Self(self.0 | Self::SINGLE_USE)
    }

    pub fn is_single_use(self) -> bool {
        self.0 & Self::SINGLE_USE != 0
    }

    /// What a remembered value holds in place of the entity with this id.
    pub fn token(self) -> Entity {
        Entity::from_bits(self.0 | Self::ALWAYS)
    }

    pub fn of_token(token: Entity) -> Self {
        Self(token.to_bits())
    }

    /// The id of `entity`. One that a later entity has taken over does not count.
    pub fn of(world: &World, entity: Entity) -> Option<Self> {
        let id = *world.get::<Self>(entity)?;
        (id.entity(world) == Some(entity)).then_some(id)
    }

    pub fn entity(self, world: &World) -> Option<Entity> {
        world.get_resource::<StableIds>()?.get(self)
    }

    pub fn give_to(self, world: &mut World, entity: Entity) {
        catch_and_report(world, "an observer of a member", |world| {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert(self);
            }
        });
    }
}

/// The entities that are in the world, by their ids.
#[derive(Resource, Default)]
pub(crate) struct StableIds {
    entities: HashMap<StableId, Entity>,
    pub serial: Serial,
}

impl StableIds {
    pub fn get(&self, id: StableId) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    /// An id for something that no source describes.
    pub fn next(world: &mut World, scope: Option<StableId>) -> StableId {
        world.get_resource_or_init::<Self>().serial.next(scope)
    }
}

/// Counts the ids that do not follow from a source.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[serde(transparent)]
pub(crate) struct Serial(u64);

impl Serial {
    /// `scope` keeps the ids of a saved subscene apart from those of the game that restores it.
    pub fn next(&mut self, scope: Option<StableId>) -> StableId {
        self.0 = self.0.wrapping_add(1);
        StableId::derive([scope.map_or(0, |id| id.0), self.0])
    }
}

fn list(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let id = world.get::<StableId>(entity).copied();
    if let Some((id, mut all)) = id.zip(world.get_resource_mut::<StableIds>()) {
        all.entities.insert(id, entity);
    }
}

fn unlist(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(id) = StableId::of(&world, entity) {
        world.resource_mut::<StableIds>().entities.remove(&id);
    }
}

/// Gives an id to `member`, which has just joined, if `subscene` has one.
pub(crate) fn name_joiner(world: &mut DeferredWorld, subscene: Entity, member: Entity) {
    // An id would keep a pool from reusing the entity.
    let lacks_id = move |world: &World| {
        (world.get_entity(member))
            .is_ok_and(|it| !it.contains::<StableId>() && !it.contains::<Pooled>())
    };
    if let Some(&scope) = world.get::<StableId>(subscene).filter(|_| lacks_id(world)) {
        world.commands().queue(move |world: &mut World| {
            if lacks_id(world) {
                let id = StableIds::next(world, Some(scope));
                world.entity_mut(member).insert(id);
            }
        });
    }
}
