use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

use crate::destroy_flag::DestroyEntity;

/// What part this world plays in a game.
///
/// Insert it as a resource. See [`Ghost`] for an example.
#[derive(Resource, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[reflect(Clone, Debug, Default, PartialEq, Hash)]
#[type_path = "bevy_lifespan"]
#[non_exhaustive]
pub enum WorldRole {
    /// A whole game on one machine.
    #[default]
    Game,
    /// Shows a game that a server runs. Only here does [`Ghost`] have an effect.
    Client,
    /// Runs a game for clients.
    Server,
    /// A world beside the game, such as a lobby or a tool.
    Service,
}

/// Marks a client's copy of an entity that the server owns.
///
/// A local request to destroy it stays pending, and can be cancelled. Only
/// `DestroyExt::confirm_removal`, on it or on a ghost that owns it, or shutdown starts its pass.
/// When a local owner dies, the ghost is unlinked.
///
/// The marker has an effect only while the [`WorldRole`] is `Client`. The crate
/// `bevy_lifespan_replicon` sets the role, adds the marker and confirms removals for you.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// game.insert_resource(WorldRole::Client);
/// let enemy = game.world_mut().spawn((Lifecycle::default(), Ghost)).destroy().id();
/// assert!(game.step().world().get_entity(enemy).is_ok());
///
/// game.world_mut().entity_mut(enemy).confirm_removal();
/// assert!(game.step().world().get_entity(enemy).is_err());
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[require(DestroyEntity)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct Ghost;

/// Whether a server owns this world's ghosts.
pub fn is_client(world: &World) -> bool {
    world.get_resource() == Some(&WorldRole::Client)
}

/// Whether `entity` is the server's to end.
pub fn is_ghost(world: &World, entity: Entity) -> bool {
    is_client(world) && world.get::<Ghost>(entity).is_some()
}
