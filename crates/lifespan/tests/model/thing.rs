//! The words in which the game and the model are compared.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_lifespan::DestroyReason;
use bevy_reflect::Reflect;

pub const SCENES: usize = 2;

/// Names an entity across loads and saves. An owner's is lower than its members'.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[reflect(Component)]
pub struct Id(pub u64);

impl Id {
    /// The first that no subscene's content uses.
    pub const FIRST_FREE: u64 = 100;

    pub fn of_debris(self) -> Self {
        Self(self.0 + (1 << 32))
    }
}

/// What a destroy system spawns when gameplay ends this entity.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(Component)]
pub enum Debris {
    Free,
    /// Linked to the dying entity, in the middle of its pass.
    Linked,
}

/// All that can be read from one entity.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub participates: bool,
    pub is_unborn: bool,
    pub mark: Option<DestroyReason>,
    /// In frames.
    pub fuse: Option<u8>,
    pub is_hidden: bool,
    pub parent: Option<Id>,
    pub owner: Option<Id>,
    pub outlives_owner: bool,
    pub ignores_pause: bool,
    pub is_switched_off: bool,
    pub scene: Option<usize>,
    pub debris: Option<Debris>,
    /// The flag of its behavior, if it has one.
    pub behavior: Option<bool>,
}

impl Facts {
    pub fn newborn() -> Self {
        Self {
            participates: true,
            is_unborn: true,
            ..Self::default()
        }
    }

    /// The members of a subscene: a small tree with one entity that does not participate.
    pub fn of_scene(scene: usize) -> [(Id, Self); 4] {
        let id = |slot: u64| Id(10 * scene as u64 + slot);
        let member = Self {
            scene: Some(scene),
            ..Self::newborn()
        };
        let plain = Self {
            scene: Some(scene),
            parent: Some(id(0)),
            ..Self::default()
        };
        [
            (
                id(0),
                Self {
                    behavior: Some(true),
                    ..member.clone()
                },
            ),
            (id(1), plain),
            (
                id(2),
                Self {
                    behavior: Some(true),
                    parent: Some(id(1)),
                    ..member.clone()
                },
            ),
            (
                id(3),
                Self {
                    fuse: Some(5),
                    owner: Some(id(0)),
                    ..member
                },
            ),
        ]
    }

    /// The child that a prefab's instance comes with.
    pub fn of_prefab_part(root: Id) -> (Id, Self) {
        let parent = Some(root);
        (
            Id(root.0 + 1),
            Self {
                parent,
                ..Self::newborn()
            },
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Born,
    Died(DestroyReason),
    /// Of several marked owners, any may give the reason.
    DiedWithKilledOwner,
    Callback(&'static str),
    Qualified,
    Disqualified,
}

/// What happened to each entity, in order.
#[derive(Resource, Default)]
pub struct History(pub BTreeMap<Id, Vec<Event>>);

impl History {
    pub fn note(&mut self, id: Id, event: Event) {
        self.0.entry(id).or_default().push(event);
    }
}
