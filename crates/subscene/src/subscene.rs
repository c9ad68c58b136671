//! The components of a subscene's entity.

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_lifespan_core::{Enableable, WorldRole};
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
#[cfg(feature = "bevy_transform")]
use bevy_transform::components::Transform;

use crate::{
    error::LoadError, membership::Memberships, sections::SubSceneSections, source::SceneSource,
};

/// A part of the world that loads and unloads as a unit. Switch it with [`LoadSubScene`].
///
/// If its entity is destroyed or despawned, its members are unloaded as usual, except for those
/// that it owns, as a level does. Inserting another `SubScene` changes the next load or reload.
///
/// The next round starts a load. Once the source has been read, its entities enter in
/// `SceneSystemGroup`, and are initialized before that frame's gameplay. That takes some frames
/// unless loads are blocking, as they are in this example, so wait for
/// [`SubSceneReady`](crate::SubSceneReady).
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// let cave = SceneSource::code(|scene| {
///     scene.spawn((Name::new("bat"), Lifecycle::default()));
///     Ok(())
/// });
/// let cave = game.world_mut().spawn(SubScene::new(cave).load_at_start()).id();
/// assert_eq!(game.step().world().get(cave), Some(&SubSceneState::Loaded));
///
/// game.world_mut().get_mut::<LoadSubScene>(cave).unwrap().disable();
/// assert_eq!(game.step().world().resource::<LifecycleStats>().deaths, 1);
/// ```
#[derive(Component, Reflect, Clone, Debug)]
#[component(immutable, summary_tick, on_insert = announce, on_remove = Memberships::notice)]
#[require(LoadSubScene, SubSceneLoaded, SubSceneState, SubSceneSections)]
#[reflect(Component, Clone, Debug)]
#[type_path = "bevy_lifespan"]
pub struct SubScene {
    pub(crate) source: SceneSource,
    #[reflect(default)]
    pub(crate) load_at_start: bool,
    #[reflect(default)]
    pub(crate) required: bool,
    #[reflect(default)]
    pub(crate) wait_for_load: bool,
    #[reflect(default)]
    pub(crate) wait_for_models: bool,
    #[reflect(default)]
    pub(crate) roles: Vec<WorldRole>,
    #[reflect(default)]
    pub(crate) preload: Vec<String>,
    #[reflect(default)]
    pub(crate) sections_on_request: bool,
    #[cfg(feature = "bevy_transform")]
    #[reflect(default)]
    pub(crate) at: Option<Transform>,
    #[reflect(default)]
    pub(crate) overwrite_resources: bool,
    #[reflect(default)]
    pub(crate) reload_on_change: bool,
    #[reflect(default)]
    pub(crate) remember: bool,
}

impl SubScene {
    /// A subscene that stays unloaded until its [`LoadSubScene`] is enabled.
    pub fn new(source: SceneSource) -> Self {
        Self {
            source,
            load_at_start: false,
            required: false,
            wait_for_load: false,
            wait_for_models: false,
            roles: Vec::new(),
            preload: Vec::new(),
            sections_on_request: false,
            #[cfg(feature = "bevy_transform")]
            at: None,
            overwrite_resources: false,
            reload_on_change: false,
            remember: false,
        }
    }

    /// Where its content comes from.
    pub fn source(&self) -> &SceneSource {
        &self.source
    }

    /// Enables [`LoadSubScene`] when this component is inserted.
    #[must_use]
    pub fn load_at_start(mut self) -> Self {
        self.load_at_start = true;
        self
    }

    /// Holds a full pause during each load. Failing or cancelling releases it.
    #[must_use]
    pub fn required(mut self) -> Self {
        self.required = true;
        self
    }

    /// Like [`Self::required`], until it has loaded once.
    #[must_use]
    pub fn wait_for_load(mut self) -> Self {
        self.wait_for_load = true;
        self
    }

    /// Initializes each section only once Bevy has spawned the models of its members: each
    /// `WorldAssetRoot` and `DynamicWorldRoot`, and those inside them. Until then the subscene is
    /// loading, so the ready event and the pause of [`Self::required`] wait too. A model that fails
    /// to load fails the load.
    ///
    /// The models that a file names load before it enters. A member that gets its model from code,
    /// a hook or a memory waits in the world, where gameplay can see it uninitialized unless the
    /// subscene is required or the model is preloaded. A model that an initialize system adds is
    /// not waited for.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::prelude::*;
    /// fn start(mut commands: Commands) {
    ///     let town = SubScene::new(SceneSource::asset("town.scn.ron"));
    ///     commands.swap_level(town.wait_for_models().required());
    /// }
    /// # bevy_ecs::system::assert_is_system(start);
    /// ```
    #[cfg(feature = "bevy_world_serialization")]
    #[must_use]
    pub fn wait_for_models(mut self) -> Self {
        self.wait_for_models = true;
        self
    }

    /// Loads only in worlds that have one of these roles. By default it loads in all.
    #[must_use]
    pub fn for_roles(mut self, roles: impl IntoIterator<Item = WorldRole>) -> Self {
        self.roles.extend(roles);
        self
    }

    /// Loads this asset, with its dependencies, before any entity, and keeps it until the unload.
    #[cfg(feature = "bevy_asset")]
    #[must_use]
    pub fn preload(mut self, asset_path: impl Into<String>) -> Self {
        self.preload.push(asset_path.into());
        self
    }

    /// Loads section 0 alone, and the others when [`SubSceneSections::request`] asks for them.
    #[must_use]
    pub fn sections_on_request(mut self) -> Self {
        self.sections_on_request = true;
        self
    }

    /// Places the subscene in the world, so that one source serves many times.
    ///
    /// Each topmost member that has a `Transform` is moved as it enters, before its hooks run, and
    /// gets no parent for it. The subscenes among the members and the `StreamingBounds` move too.
    /// So it moves nothing that has entered, and the `Transform` of the subscene's own entity plays
    /// no part. A transform that is not finite fails the load.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// # use bevy_transform::components::Transform;
    /// # let mut game = Harness::default();
    /// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
    /// let hut = SceneSource::code(|scene| {
    ///     scene.spawn(Transform::from_xyz(1.0, 0.0, 0.0));
    ///     Ok(())
    /// });
    /// let hut = SubScene::new(hut).at(Transform::from_xyz(100.0, 0.0, 0.0));
    /// game.world_mut().spawn(hut.load_at_start());
    ///
    /// let world = game.step().world_mut();
    /// let mut members = world.query_filtered::<&Transform, With<InSubScene>>();
    /// assert_eq!(members.single(world).unwrap().translation.x, 101.0);
    /// ```
    #[cfg(feature = "bevy_transform")]
    #[must_use]
    pub fn at(mut self, transform: Transform) -> Self {
        self.at = Some(transform);
        self
    }

    /// Where [`Self::at`] has placed it. For a member of another subscene, that includes the outer
    /// one's placement.
    #[cfg(feature = "bevy_transform")]
    pub fn placement(&self) -> Transform {
        self.at.unwrap_or_default()
    }

    /// Keeps what has changed when the subscene or a section unloads, and puts it back at the next
    /// load: the components that a save would hold, the members that died or left, and those that
    /// joined. Saves hold that memory too.
    ///
    /// Only differences from the source are kept, so all else comes from the source as it is then.
    /// Members that come back are seen by `Entering`, and are not initialized again. The memory is
    /// taken just before the unload's clean-up.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// # let mut game = Harness::default();
    /// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
    /// let camp = SceneSource::code(|scene| {
    ///     scene.spawn((StableName::new("chief"), Lifecycle::default()));
    ///     Ok(())
    /// });
    /// let camp = game.world_mut().spawn(SubScene::new(camp).remember().load_at_start()).id();
    /// let chief = StableRef::named("chief");
    /// let entity = chief.resolve(game.step().world()).unwrap();
    /// game.world_mut().get_mut::<DestroyEntity>(entity).unwrap().enable();
    ///
    /// game.world_mut().reload_subscene(camp);
    /// assert_eq!(chief.resolve(game.step().world()), None);
    /// ```
    #[cfg(feature = "bevy_world_serialization")]
    #[must_use]
    pub fn remember(mut self) -> Self {
        self.remember = true;
        self
    }

    /// Lets the file's resources replace live ones. Otherwise such a load fails.
    #[must_use]
    pub fn overwrite_resources(mut self) -> Self {
        self.overwrite_resources = true;
        self
    }

    /// Reloads when the `AssetServer` sees its [`SceneSource::asset`] change, or the nodes of its
    /// [`SceneSource::world_asset`].
    #[cfg(feature = "bevy_world_serialization")]
    #[must_use]
    pub fn reload_on_change(mut self) -> Self {
        self.reload_on_change = true;
        self
    }

    /// The fields that format 1 lacks, each with whether it is in use. A save leaves out the others.
    #[cfg(feature = "bevy_world_serialization")]
    pub(crate) fn fields_of_format_2(&self) -> impl Iterator<Item = (&'static str, bool)> {
        [
            #[cfg(feature = "bevy_transform")]
            ("at", self.at.is_some()),
            ("remember", self.remember),
            ("wait_for_models", self.wait_for_models),
        ]
        .into_iter()
    }

    /// Whether it loads in a world with this role.
    pub fn is_for_role(&self, role: WorldRole) -> bool {
        self.roles.is_empty() || self.roles.contains(&role)
    }
}

impl From<SceneSource> for SubScene {
    fn from(source: SceneSource) -> Self {
        Self::new(source)
    }
}

fn announce(mut world: DeferredWorld, context: HookContext) {
    let entity = context.entity;
    if world
        .get::<SubScene>(entity)
        .is_some_and(|scene| scene.load_at_start)
        && let Some(mut load) = world.get_mut::<LoadSubScene>(entity)
    {
        load.enable();
    }
    Memberships::notice(world, context);
}

macro_rules! subscene_flag {
    ($(#[$doc:meta])* $flag:ident) => {
        $(#[$doc])*
        #[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[component(summary_tick)]
        #[reflect(Component, Clone, Debug, Default, PartialEq)]
        #[type_path = "bevy_lifespan"]
        pub struct $flag {
            pub(crate) enabled: bool,
        }

        impl Enableable for $flag {
            fn is_enabled(&self) -> bool {
                self.enabled
            }

            fn set_enabled(&mut self, enabled: bool) {
                self.enabled = enabled;
            }
        }
    };
}

subscene_flag! {
    /// Enable it to load the subscene, and disable it to unload. It is read in each round.
    ///
    /// A failed load disables it, so enabling it again is the retry.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// # let mut game = Harness::default();
    /// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
    /// # let source = SceneSource::code(|_| Ok(()));
    /// let cave = game.world_mut().spawn(SubScene::new(source)).id();
    /// assert_eq!(game.step().world().get(cave), Some(&SubSceneState::Unloaded));
    ///
    /// game.world_mut().get_mut::<LoadSubScene>(cave).unwrap().enable();
    /// assert_eq!(game.step().world().get(cave), Some(&SubSceneState::Loaded));
    /// ```
    LoadSubScene
}

subscene_flag! {
    /// Enabled while the subscene's members are in the world. In a full pause they may not be
    /// initialized yet. Switching it yourself does nothing.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// # let mut game = Harness::default();
    /// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
    /// # let source = SceneSource::code(|_| Ok(()));
    /// let cave = game.world_mut().spawn(SubScene::new(source).load_at_start()).id();
    /// assert!(!game.world().get::<SubSceneLoaded>(cave).unwrap().is_enabled());
    /// assert!(game.step().world().get::<SubSceneLoaded>(cave).unwrap().is_enabled());
    /// ```
    SubSceneLoaded
}

impl LoadSubScene {
    /// The flag switched on.
    pub const ENABLED: Self = Self { enabled: true };
}

/// Where a subscene is. Changing it yourself does nothing.
///
/// Read it for a progress bar. `Loaded` does not say that the members are initialized, or that the
/// subscenes among them have loaded: [`SubSceneReady`](crate::SubSceneReady) does.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let cave = SubScene::new(SceneSource::code(|_| Ok(()))).load_at_start();
/// let cave = game.world_mut().spawn(cave).id();
///
/// game.hold_load(cave).step(); // As a slow disk would.
/// assert!(matches!(game.world().get(cave), Some(SubSceneState::Loading { .. })));
///
/// game.release_load(cave).load(cave).unwrap();
/// assert_eq!(game.world().get::<SubSceneState>(cave).unwrap().progress(), 1.0);
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum SubSceneState {
    /// None of it is in the world.
    #[default]
    Unloaded,
    /// It is being read, its sections are entering, or it waits for their models.
    #[non_exhaustive]
    Loading {
        /// From 0 to 1, and never less than before in one load. It is the share of the entities that
        /// have entered with their models. If assets must load first, those are the first half.
        progress: f32,
    },
    /// The sections that were wanted have entered. Streaming more does not change this.
    Loaded,
    /// Its members are on their way through the destroy group.
    Unloading,
    /// The last load failed, and none of it is in the world.
    Failed(LoadError),
}

impl SubSceneState {
    /// From 0 when nothing has entered to 1 when it is loaded.
    pub fn progress(&self) -> f32 {
        match self {
            Self::Loading { progress } => *progress,
            Self::Loaded => 1.0,
            _ => 0.0,
        }
    }

    /// Why the last load failed, if it did.
    pub fn error(&self) -> Option<&LoadError> {
        match self {
            Self::Failed(error) => Some(error),
            _ => None,
        }
    }

    /// Writes the state and [`SubSceneLoaded`]. Returns whether more than the progress changed.
    pub(crate) fn publish(&self, world: &mut World, entity: Entity) -> bool {
        if let Some(mut loaded) = world.get_mut::<SubSceneLoaded>(entity) {
            let enabled = *self == Self::Loaded;
            loaded.set_if_neq(SubSceneLoaded { enabled });
        }
        let old = (world.get_mut::<Self>(entity)).and_then(|mut s| s.replace_if_neq(self.clone()));
        old.is_some_and(|old| core::mem::discriminant(&old) != core::mem::discriminant(self))
    }
}
