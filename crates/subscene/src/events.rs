//! What observers are told.

use bevy_ecs::prelude::*;

use crate::{error::LoadError, subscene::SubSceneState};

/// A subscene's members are initialized, and the subscenes inside it are ready. Once for each load.
///
/// It is triggered before that frame's gameplay. In a full pause nothing is initialized, so it
/// waits for the end of the pause. A restore triggers [`Restored`] in its place.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// #[derive(Resource)]
/// struct LoadingScreen;
///
/// game.insert_resource(LoadingScreen);
/// game.add_observer(|_: On<SubSceneReady>, mut commands: Commands| {
///     commands.remove_resource::<LoadingScreen>();
/// });
/// game.world_mut().swap_level(SceneSource::code(|_| Ok(())));
/// assert!(!game.step().world().contains_resource::<LoadingScreen>());
/// ```
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct SubSceneReady {
    /// The subscene.
    pub entity: Entity,
}

/// A load, a reload or a level swap has failed, and none of the new content is in the world.
///
/// It also ends a request that a newer one has overtaken, so check the kind of the error first.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// use bevy_lifespan::LoadErrorKind;
///
/// game.add_scene_source("menu", SceneSource::code(|_| Ok(())));
/// game.add_observer(|failed: On<SubSceneFailed>, mut commands: Commands| {
///     if failed.error.kind != LoadErrorKind::Cancelled {
///         commands.swap_level(SceneSource::named("menu"));
///     }
/// });
/// game.world_mut().swap_level(SceneSource::named("no such level"));
/// assert!(game.step_frames(3).world().resource::<Levels>().active().is_some());
/// ```
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct SubSceneFailed {
    /// The subscene.
    pub entity: Entity,
    /// Why.
    pub error: LoadError,
}

/// A subscene is in another [`SubSceneState`]. Progress alone does not count.
///
/// `Unloaded` ends an unload, and a load that the game has switched off. It comes even if the
/// subscene's entity is gone by then.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// #[derive(Resource, Default)]
/// struct History(Vec<SubSceneState>);
///
/// game.init_resource::<History>();
/// game.add_observer(|changed: On<SubSceneChanged>, mut history: ResMut<History>| {
///     history.0.push(changed.state.clone());
/// });
/// let cave = game.world_mut().spawn(SubScene::new(SceneSource::code(|_| Ok(())))).id();
/// game.load(cave).unwrap();
///
/// let history = game.unload(cave).step().world().resource::<History>();
/// assert!(history.0.contains(&SubSceneState::Loaded));
/// assert_eq!(history.0.last(), Some(&SubSceneState::Unloaded));
/// ```
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct SubSceneChanged {
    /// The subscene.
    pub entity: Entity,
    /// Its new state.
    pub state: SubSceneState,
}

/// A section has entered, and some of what its subscene remembered fits no member of the source as
/// it is now. Those changes are gone. All others have been applied.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # use bevy_reflect::Reflect;
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// #[derive(Component, Reflect)]
/// #[reflect(Component)]
/// struct Looted;
///
/// #[derive(Resource, Default)]
/// struct Lost(Vec<String>);
///
/// game.register_type::<Looted>().init_resource::<Lost>();
/// game.add_observer(|dropped: On<ChangesDropped>, mut lost: ResMut<Lost>| {
///     lost.0.extend_from_slice(&dropped.members);
/// });
/// let room_with = |name: &'static str| {
///     SceneSource::code(move |scene| {
///         scene.spawn((Lifecycle::default(), StableName::new(name)));
///         Ok(())
///     })
/// };
/// game.add_scene_source("vault", room_with("chest"));
/// let vault = game.world_mut().spawn(SubScene::new(SceneSource::named("vault")).remember()).id();
/// game.load(vault).unwrap();
/// let chest = StableRef::named("chest").resolve(game.world()).unwrap();
/// game.world_mut().entity_mut(chest).insert(Looted);
///
/// game.unload(vault).add_scene_source("vault", room_with("statue")); // As a patch would.
/// game.load(vault).unwrap();
/// assert_eq!(game.step().world().resource::<Lost>().0.len(), 1);
/// ```
#[cfg(feature = "bevy_world_serialization")]
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct ChangesDropped {
    /// The subscene.
    pub entity: Entity,
    /// The section.
    pub section: u32,
    /// The members that the changes were for, by name, or else by their key in the earlier source.
    pub members: Vec<String>,
}

/// A save is back in the world. Its entities are not initialized again, so this is the moment to
/// rebuild what was not saved.
///
/// The entities have new ids, so an `Entity` that you kept outside the save no longer names them.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # #[cfg(feature = "bevy_world_serialization")] {
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// #[derive(Resource, Default)]
/// struct Hero(Option<Entity>);
///
/// game.init_resource::<Hero>().add_observer(|restored: On<Restored>, mut hero: ResMut<Hero>| {
///     hero.0 = restored.entities.first().copied();
/// });
/// game.world_mut().spawn((Lifecycle::default(), Name::new("hero")));
/// let save = game.step().world().save_game().unwrap();
///
/// game.world_mut().restore_game(save);
/// let hero = game.step().world().resource::<Hero>().0.unwrap();
/// assert_eq!(game.world().get::<Name>(hero).unwrap().as_str(), "hero");
/// # }
/// ```
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Restored {
    /// The subscene that was restored, or `None` for a whole game.
    pub subscene: Option<Entity>,
    /// The new entities, in the order of the file.
    pub entities: Vec<Entity>,
    /// What a lenient restore has passed over: the paths of types, and `path.field` for fields.
    pub skipped: Vec<String>,
}

/// A save could not be restored, and the world is as it was. The exception is a hook or observer
/// that panics while the save enters: then the old entities are gone, and no saved one stays.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # #[cfg(feature = "bevy_world_serialization")] {
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// #[derive(Resource, Default)]
/// struct Dialog(String);
///
/// game.init_resource::<Dialog>();
/// game.add_observer(|failed: On<RestoreFailed>, mut dialog: ResMut<Dialog>| {
///     dialog.0 = failed.error.to_string();
/// });
/// let hero = game.world_mut().spawn(Lifecycle::default()).id();
///
/// game.step().world_mut().restore_game(SceneSource::text("(damaged"));
/// assert!(!game.step_frames(2).world().resource::<Dialog>().0.is_empty());
/// assert!(game.world().get_entity(hero).is_ok());
/// # }
/// ```
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct RestoreFailed {
    /// The subscene that was to be restored, or `None` for a whole game.
    pub subscene: Option<Entity>,
    /// Why.
    pub error: LoadError,
}
