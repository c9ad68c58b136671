//! The scene root, the active level, and what outlasts it.

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_lifespan_core::internal::including_hidden;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

use crate::membership::InSubScene;

/// The scene root, and the level under it.
///
/// Change the level with [`SubSceneExt::swap_level`](crate::SubSceneExt::swap_level). The old one
/// stays active until the new one has been read and checked.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// game.world_mut().swap_level(SceneSource::code(|_| Ok(())));
/// assert_eq!(game.world().resource::<Levels>().active(), None);
///
/// let world = game.step().world();
/// let levels = world.resource::<Levels>();
/// let level = levels.active().unwrap();
/// assert_eq!(world.get::<ChildOf>(level).unwrap().parent(), levels.scene_root());
/// ```
#[derive(Resource, Debug)]
pub struct Levels {
    root: Entity,
    active: Option<Entity>,
    pub(crate) incoming: Option<Entity>,
}

impl Levels {
    /// The entity above the level and the persistent entities.
    pub fn scene_root(&self) -> Entity {
        self.root
    }

    /// The active level: a subscene, and the parent of its topmost members.
    pub fn active(&self) -> Option<Entity> {
        self.active
    }

    /// The level that is being prepared to replace the active one.
    pub fn incoming(&self) -> Option<Entity> {
        self.incoming
    }

    /// The scene root, which is spawned anew if something has despawned it.
    pub(crate) fn ensure_root(world: &mut World) -> Entity {
        let known = world.get_resource::<Self>().map(|levels| levels.root);
        if let Some(root) = known.filter(|&root| world.entities().contains_spawned(root)) {
            return root;
        }
        let root = world.spawn((Name::new("scene root"), propagation())).id();
        // The level that waits is not under the root, and so outlives it.
        let incoming = world.get_resource::<Self>().and_then(Self::incoming);
        world.insert_resource(Self {
            root,
            active: None,
            incoming,
        });
        root
    }

    /// Makes `level` the active one, and returns the one that was.
    pub(crate) fn set_active(world: &mut World, level: Entity) -> Option<Entity> {
        Self::ensure_root(world);
        let mut levels = world.resource_mut::<Self>();
        levels.incoming.take_if(|incoming| *incoming == level);
        levels.active.replace(level)
    }

    /// Puts the new active level under the root, and the entities that wait for a level into it.
    pub(crate) fn attach(world: &mut World, level: Entity) {
        let root = Self::ensure_root(world);
        if let Ok(mut level) = world.get_entity_mut(level) {
            let level = level.insert_if_new(propagation()).id();
            world.entity_mut(root).insert_children(0, &[level]);
        }
        let mut waiting = including_hidden(world, QueryState::<Entity, With<InLevel>>::new);
        for entity in waiting.iter(world).collect::<Vec<_>>() {
            place_in_level(world, entity);
        }
    }
}

/// Without these on an entity, nothing under it would get a transform or be visible.
fn propagation() -> impl Bundle {
    (
        #[cfg(feature = "bevy_transform")]
        bevy_transform::components::Transform::IDENTITY,
        #[cfg(feature = "bevy_camera")]
        bevy_camera::visibility::Visibility::Inherited,
        (),
    )
}

/// Marks a subscene that is a level. `swap_level` adds it.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[component(on_remove = forget_level)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_lifespan"]
#[non_exhaustive]
pub struct Level;

fn forget_level(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut levels) = world.get_resource_mut::<Levels>() {
        levels.active.take_if(|level| *level == context.entity);
        levels.incoming.take_if(|level| *level == context.entity);
    }
}

/// Spawns an entity into the active level: it becomes a member, under its own parent or else under
/// the level. While there is no level, it waits for the first.
///
/// The component is removed once that is done.
///
/// During a swap the old level is still the active one, so spawn into the new level on
/// [`SubSceneReady`](crate::SubSceneReady).
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// # let [forest, desert] = [(); 2].map(|()| SceneSource::code(|_| Ok(())));
/// game.world_mut().swap_level(forest);
/// let torch = game.step().world_mut().spawn(InLevel).id();
///
/// game.world_mut().swap_level(desert);
/// assert!(game.step().world().get_entity(torch).is_err());
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(on_add = queue_for_level)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct InLevel;

fn queue_for_level(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    world
        .commands()
        .queue(move |world: &mut World| place_in_level(world, entity));
}

fn place_in_level(world: &mut World, entity: Entity) {
    let level = world.get_resource::<Levels>().and_then(Levels::active);
    let Ok(mut entity) = world.get_entity_mut(entity) else {
        return;
    };
    if entity.contains::<Persistent>() {
        entity.remove::<InLevel>();
    } else if let Some(level) = level {
        entity
            .remove::<InLevel>()
            .insert_if_new((ChildOf(level), InSubScene::new(level)));
    }
}

/// Lets an entity, with all that it owns, survive level swaps and unloads.
///
/// Without a parent it goes under the scene root. If it has been attached to something that
/// unloads, it goes back there.
///
/// It still dies with an owner that gameplay destroys, and `restore_game` replaces it with the
/// saved one. A scene that contains a persistent entity leaves another behind with each load.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// # let [forest, desert] = [(); 2].map(|()| SceneSource::code(|_| Ok(())));
/// game.world_mut().swap_level(forest);
/// let cart = game.step().world_mut().spawn(InLevel).id();
/// let hero = game.world_mut().spawn((Persistent, ChildOf(cart))).id();
///
/// game.world_mut().swap_level(desert);
/// assert!(game.step().world().get_entity(cart).is_err());
/// assert!(game.world().get_entity(hero).is_ok());
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(on_add = queue_for_root)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct Persistent;

fn queue_for_root(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    world
        .commands()
        .queue(move |world: &mut World| place_under_root(world, entity));
}

fn place_under_root(world: &mut World, entity: Entity) {
    if world.contains_resource::<Levels>() {
        let root = Levels::ensure_root(world);
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.insert_if_new(ChildOf(root));
        }
    }
}

/// Moves an entity under the scene root, where it stays in place.
pub(crate) fn move_under_root(world: &mut World, entity: Entity) {
    let root = Levels::ensure_root(world);
    let Ok(mut entity) = world.get_entity_mut(entity) else {
        return;
    };
    #[cfg(feature = "bevy_transform")]
    bevy_transform::commands::BuildChildrenTransformExt::set_parent_in_place(&mut entity, root);
    #[cfg(not(feature = "bevy_transform"))]
    entity.insert(ChildOf(root));
}
