//! Loads and unloads that end when the test says.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{Enableable, internal::is_fully_paused};
use bevy_lifespan_subscene::{
    LoadError, LoadSubScene, SubSceneSet, SubSceneState,
    internal::{LoadGate, is_ready},
};

use crate::Harness;

impl Harness {
    /// The most frames that [`Self::load`] and [`Self::unload`] wait.
    pub const WAIT_FRAMES: u32 = 10_000;

    /// Switches a subscene on, and steps until it is ready or has failed. In a full pause it stops
    /// at loaded, since nothing is initialized then.
    ///
    /// # Panics
    ///
    /// After [`Self::WAIT_FRAMES`], or if the entity is no subscene.
    #[track_caller]
    pub fn load(&mut self, subscene: Entity) -> Result<(), LoadError> {
        self.switch(subscene, true, |world, state| {
            let is_frozen = is_fully_paused(world);
            let is_set = world.get::<SubSceneSet>(subscene).is_some();
            state.error().is_some()
                || (*state == SubSceneState::Loaded
                    && (is_frozen || is_set || is_ready(world, subscene)))
        });
        let state = self.world().get::<SubSceneState>(subscene);
        state
            .and_then(SubSceneState::error)
            .cloned()
            .map_or(Ok(()), Err)
    }

    /// Switches a subscene off, and steps until its members are gone.
    ///
    /// # Panics
    ///
    /// As [`Self::load`] does.
    #[track_caller]
    pub fn unload(&mut self, subscene: Entity) -> &mut Self {
        self.switch(subscene, false, |_, state| {
            matches!(state, SubSceneState::Unloaded | SubSceneState::Failed(_))
        });
        self
    }

    /// Keeps the subscene's loads pending, as a slow disk would, until [`Self::release_load`].
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// let mut game = Harness::default();
    /// let cave = SubScene::new(SceneSource::code(|_| Ok(()))).required().load_at_start();
    /// let cave = game.world_mut().spawn(cave).id();
    ///
    /// game.hold_load(cave).step_frames(10);
    /// assert!(game.world().resource::<PauseGame>().is_paused());
    ///
    /// assert!(game.fail_load(cave, "the disk is gone").load(cave).is_err());
    /// assert!(!game.world().resource::<PauseGame>().is_paused());
    /// ```
    pub fn hold_load(&mut self, subscene: Entity) -> &mut Self {
        self.gate().held.insert(subscene);
        self
    }

    /// Lets a held load go on.
    pub fn release_load(&mut self, subscene: Entity) -> &mut Self {
        self.gate().held.remove(&subscene);
        self
    }

    /// Makes the subscene's pending load, or else its next, fail with `cause`. It ends a hold.
    pub fn fail_load(&mut self, subscene: Entity, cause: impl Into<String>) -> &mut Self {
        self.gate().failing.insert(subscene, cause.into());
        self.release_load(subscene)
    }

    fn gate(&mut self) -> Mut<'_, LoadGate> {
        self.world_mut().get_resource_or_init()
    }

    #[track_caller]
    fn switch(
        &mut self,
        subscene: Entity,
        on: bool,
        is_done: impl Fn(&World, &SubSceneState) -> bool,
    ) {
        let Some(mut load) = self.world_mut().get_mut::<LoadSubScene>(subscene) else {
            panic!("entity {subscene} is not a subscene");
        };
        load.set_enabled(on);
        let state = |world: &World| world.get::<SubSceneState>(subscene).cloned();
        let is_done = |world: &mut World| state(world).is_none_or(|state| is_done(world, &state));
        assert!(
            self.step().wait(Self::WAIT_FRAMES, is_done),
            "subscene {subscene} is still {:?} after {} frames",
            state(self.world()).unwrap_or_default(),
            Self::WAIT_FRAMES,
        );
    }
}
