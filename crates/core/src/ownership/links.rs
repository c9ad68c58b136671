use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

/// Makes this entity die with its owner, without making it a child in the hierarchy.
///
/// Both go through the same pass of `DestroySystemGroup`, so a system there can read either. A
/// member without `DestroyEntity` is despawned too, but the group does not see it.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let ship = game.world_mut().spawn(Lifecycle::default()).id();
/// let health_bar = game.world_mut().spawn((Lifecycle::default(), LinkedTo(ship))).id();
///
/// game.world_mut().entity_mut(ship).destroy();
/// assert!(game.step().world().get_entity(health_bar).is_err());
/// assert_eq!(game.world().resource::<LifecycleStats>().deaths, 2);
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = LinkedEntityGroup)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct LinkedTo(#[entities] pub Entity);

/// The entities that are [`LinkedTo`] this one. Bevy keeps it up to date.
///
/// It derefs to a slice. To change it, insert or remove `LinkedTo` on the members.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let ship = game.world_mut().spawn(Lifecycle::default()).id();
/// let health_bar = game.world_mut().spawn(LinkedTo(ship)).id();
///
/// let members = game.world().get::<LinkedEntityGroup>(ship).unwrap();
/// assert_eq!(members.to_vec(), [health_bar]);
/// ```
#[derive(Component, Reflect, Debug, Default, PartialEq, Eq)]
#[relationship_target(relationship = LinkedTo, linked_spawn)]
#[reflect(Component, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct LinkedEntityGroup(Vec<Entity>);

impl core::ops::Deref for LinkedEntityGroup {
    type Target = [Entity];

    fn deref(&self) -> &[Entity] {
        &self.0
    }
}

/// When an owner of this entity is destroyed, the entity is unlinked and lives on.
///
/// A direct `despawn` of the owner still takes it along.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let horse = game.world_mut().spawn(Lifecycle::default()).id();
/// let rider = game.world_mut().spawn((ChildOf(horse), OutlivesOwner)).id();
///
/// game.world_mut().entity_mut(horse).destroy();
/// assert!(!game.step().world().entity(rider).contains::<ChildOf>());
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct OutlivesOwner;
