//! Requests from a world, from commands and from an app.

use bevy_app::App;
use bevy_ecs::prelude::*;

use crate::{
    level::Levels,
    load, request,
    sealed::Sealed,
    source::{NamedSources, SceneSource},
    subscene::SubScene,
};

/// Requests to the subscene loader, from a [`World`] or from [`Commands`].
///
/// Each reads and checks the new content first. Only then do the old entities go through the
/// destroy group, and the new ones start to enter in the same frame. A failure keeps the old.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// # game.add_scene_source("forest", SceneSource::code(|_| Ok(())));
/// let hero = game.world_mut().spawn(Persistent).id();
/// game.world_mut().swap_level(SceneSource::named("forest"));
/// let forest = game.step().world().resource::<Levels>().active();
///
/// game.world_mut().swap_level(SceneSource::named("no such level"));
/// assert_eq!(game.step().world().resource::<Levels>().active(), forest);
/// assert!(game.world().get_entity(hero).is_ok());
/// ```
pub trait SubSceneExt: Sealed {
    /// Replaces the active level, or loads the first. A swap that still waits fails, with
    /// `LoadErrorKind::Cancelled`.
    ///
    /// A failure triggers `SubSceneFailed`, and then the new level's entity is despawned.
    fn swap_level(&mut self, level: impl Into<SubScene>);

    /// Reads a loaded subscene's source again, and replaces its members. It ends in
    /// `SubSceneReady` or `SubSceneFailed`.
    fn reload_subscene(&mut self, subscene: Entity);

    /// Clears what `subscene` and the subscenes inside it remember, so that the next load is like
    /// the first. What is loaded stays as it is, and is forgotten when it unloads. So to reset a
    /// subscene at once, call this and then [`Self::reload_subscene`].
    #[cfg(feature = "bevy_world_serialization")]
    fn forget_subscene(&mut self, subscene: Entity);

    /// Replaces the game with one that `save_game` saved. It ends in `Restored` or `RestoreFailed`.
    ///
    /// All that `save_game` would save now is destroyed, with scene unload as the reason.
    #[cfg(feature = "bevy_world_serialization")]
    fn restore_game(&mut self, save: impl Into<SceneSource>);

    /// Makes `subscene` the one that `save_subscene` saved, in place of what it holds. It may be any
    /// entity, such as a new empty one. It ends in `Restored` or `RestoreFailed`.
    #[cfg(feature = "bevy_world_serialization")]
    fn restore_subscene(&mut self, subscene: Entity, save: impl Into<SceneSource>);
}

fn assert_set_up(world: &World) {
    assert!(
        world.contains_resource::<Levels>(),
        "nothing loads subscenes in this world. Add `LifecyclePlugins` to the app"
    );
}

impl SubSceneExt for World {
    fn swap_level(&mut self, level: impl Into<SubScene>) {
        assert_set_up(self);
        load::request_swap(self, level.into());
    }

    fn reload_subscene(&mut self, subscene: Entity) {
        assert_set_up(self);
        request::reload(self, subscene);
    }

    #[cfg(feature = "bevy_world_serialization")]
    fn forget_subscene(&mut self, subscene: Entity) {
        assert_set_up(self);
        crate::remember::forget(self, subscene);
    }

    #[cfg(feature = "bevy_world_serialization")]
    fn restore_game(&mut self, save: impl Into<SceneSource>) {
        assert_set_up(self);
        load::request_restore(self, None, save.into());
    }

    #[cfg(feature = "bevy_world_serialization")]
    fn restore_subscene(&mut self, subscene: Entity, save: impl Into<SceneSource>) {
        assert_set_up(self);
        load::request_restore(self, Some(subscene), save.into());
    }
}

impl SubSceneExt for Commands<'_, '_> {
    fn swap_level(&mut self, level: impl Into<SubScene>) {
        let level = level.into();
        self.queue(move |world: &mut World| world.swap_level(level));
    }

    fn reload_subscene(&mut self, subscene: Entity) {
        self.queue(move |world: &mut World| world.reload_subscene(subscene));
    }

    #[cfg(feature = "bevy_world_serialization")]
    fn forget_subscene(&mut self, subscene: Entity) {
        self.queue(move |world: &mut World| world.forget_subscene(subscene));
    }

    #[cfg(feature = "bevy_world_serialization")]
    fn restore_game(&mut self, save: impl Into<SceneSource>) {
        let save = save.into();
        self.queue(move |world: &mut World| world.restore_game(save));
    }

    #[cfg(feature = "bevy_world_serialization")]
    fn restore_subscene(&mut self, subscene: Entity, save: impl Into<SceneSource>) {
        let save = save.into();
        self.queue(move |world: &mut World| world.restore_subscene(subscene, save));
    }
}

/// Sets subscenes up from an [`App`].
///
/// A save cannot hold a closure, so a subscene that is built in code needs a name to be saved.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// game.add_scene_source("cave", SceneSource::code(|scene| {
///     scene.spawn((Lifecycle::default(), Name::new("bat")));
///     Ok(())
/// }));
///
/// let cave = game.world_mut().spawn(SubScene::new(SceneSource::named("cave"))).id();
/// game.load(cave).unwrap();
/// assert_eq!(game.world().resource::<LifecycleStats>().births, 1);
/// ```
pub trait SubSceneAppExt: Sealed {
    /// Registers `source` for `SceneSource::named`, in place of any with that name.
    fn add_scene_source(&mut self, name: impl Into<String>, source: SceneSource) -> &mut Self;

    /// Has `SubScene::at` also move `T`, a component that holds coordinates of the world, such as a
    /// patrol route. `place` gets the value of the source and the placement, for each member that
    /// enters from a source and is given a `T` there. Call it once for a type.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// # use bevy_math::Vec3;
    /// #[derive(Component)]
    /// struct Home(Vec3);
    ///
    /// # let mut app = Harness::default();
    /// app.place_with::<Home>(|home, at| home.0 = at.transform_point(home.0));
    /// ```
    #[cfg(feature = "bevy_transform")]
    fn place_with<T: Component>(
        &mut self,
        place: fn(&mut T, &bevy_transform::components::Transform),
    ) -> &mut Self;

    /// Adds a rule that edits each node of every [`SceneSource::world_asset`], by its name or its
    /// glTF extras. An error fails the load, and names the node.
    ///
    /// Rules run in the order in which they were added, on a task pool, each time a source is read.
    /// What they add is part of the source: it enters with the node, costs a memory nothing, and
    /// does not overwrite what was saved or remembered, as an observer would. A
    /// [`SceneSection`](crate::SceneSection) also applies to the nodes below.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// # use bevy_reflect::Reflect;
    /// #[derive(Component, Reflect)]
    /// #[require(InitializeEntity)]
    /// #[reflect(Component)]
    /// struct Door;
    ///
    /// # let mut app = Harness::default();
    /// app.register_type::<Door>().add_node_rule(|node| {
    ///     if node.name().starts_with("door") {
    ///         node.insert(Door);
    ///     }
    ///     Ok(())
    /// });
    /// ```
    #[cfg(feature = "bevy_world_serialization")]
    fn add_node_rule(
        &mut self,
        rule: impl Fn(&mut crate::file::SceneNode) -> Result + Send + Sync + 'static,
    ) -> &mut Self;

    /// Registers the resource `R`, and makes it part of what `save_game` saves.
    #[cfg(feature = "bevy_world_serialization")]
    fn save_resource<R>(&mut self) -> &mut Self
    where
        R: Resource + bevy_reflect::Reflectable + bevy_reflect::FromReflect;
}

impl SubSceneAppExt for App {
    #[cfg(feature = "bevy_transform")]
    fn place_with<T: Component>(
        &mut self,
        place: fn(&mut T, &bevy_transform::components::Transform),
    ) -> &mut Self {
        let world = self.world_mut();
        world
            .get_resource_or_init::<crate::placement::PlacementRules>()
            .add(place);
        self
    }

    fn add_scene_source(&mut self, name: impl Into<String>, source: SceneSource) -> &mut Self {
        self.world_mut()
            .get_resource_or_init::<NamedSources>()
            .0
            .insert(name.into(), source);
        self
    }

    #[cfg(feature = "bevy_world_serialization")]
    fn add_node_rule(
        &mut self,
        rule: impl Fn(&mut crate::file::SceneNode) -> Result + Send + Sync + 'static,
    ) -> &mut Self {
        let mut rules = (self.world_mut()).get_resource_or_init::<crate::file::NodeRules>();
        rules.0.push(std::sync::Arc::new(rule));
        self
    }

    #[cfg(feature = "bevy_world_serialization")]
    fn save_resource<R>(&mut self) -> &mut Self
    where
        R: Resource + bevy_reflect::Reflectable + bevy_reflect::FromReflect,
    {
        let mut saved = self
            .world_mut()
            .get_resource_or_init::<crate::save::SavedResources>();
        saved.0.insert(R::type_path());
        self.register_type::<R>()
            .register_type_data::<R, ReflectComponent>()
            .register_type_data::<R, ReflectResource>()
    }
}
