//! One run of the game, from its start to its exit, with the time of each frame.

use std::time::{Duration, Instant};

use bevy_app::{App, TaskPoolOptions, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_lifespan::{LoadError, prelude::*};
use bevy_time::TimePlugin;

use crate::{
    census::{self, Census},
    land::{self, Side},
    options::Options,
    play::{self, Player, Way},
};

/// How the latest load of the level or of a save has ended, or the failure of any load.
#[derive(Resource, Default)]
struct Outcome(Option<Result<(), LoadError>>);

pub struct Run {
    pub app: App,
    /// The frames of the walk, without those of the loading screen.
    pub frame_times: Vec<Duration>,
}

impl Run {
    pub fn new(options: &Options) -> Self {
        let mut task_pool_options = TaskPoolOptions::default();
        if let Some(threads) = options.threads {
            task_pool_options.compute.min_threads = threads.into();
            task_pool_options.compute.max_threads = threads.into();
        }
        let mut app = App::new();
        app.add_plugins((
            TaskPoolPlugin { task_pool_options },
            TimePlugin,
            LifecyclePlugins,
        ))
        .insert_resource(Side(options.side))
        .init_resource::<Outcome>()
        .add_plugins((land::plugin, play::plugin))
        .add_observer(
            |ready: On<SubSceneReady>, levels: Res<Levels>, mut outcome: ResMut<Outcome>| {
                if levels.active() == Some(ready.entity) {
                    outcome.0.get_or_insert(Ok(()));
                }
            },
        )
        .add_observer(|_: On<Restored>, mut outcome: ResMut<Outcome>| outcome.0 = Some(Ok(())))
        .add_observer(|failed: On<SubSceneFailed>, mut outcome: ResMut<Outcome>| {
            outcome.0 = Some(Err(failed.error.clone()));
        })
        .add_observer(|failed: On<RestoreFailed>, mut outcome: ResMut<Outcome>| {
            outcome.0 = Some(Err(failed.error.clone()));
        });
        if options.blocking {
            app.insert_resource(SubSceneSettings::default().with_blocking_loads());
        }
        app.finish();
        app.cleanup();
        Self {
            app,
            frame_times: Vec::new(),
        }
    }

    /// Runs frames until the level or the save that `ask` asks for is in. Returns how long that took.
    pub fn load(&mut self, ask: impl FnOnce(&mut World)) -> Result<Duration> {
        let start = Instant::now();
        ask(self.app.world_mut());
        while self.take_outcome()?.is_none() {
            self.app.update();
        }
        Ok(start.elapsed())
    }

    /// Walks until the player is at `goal`, and shows `look` the loaded cells after each frame.
    pub fn walk(&mut self, way: Way, goal: u32, mut look: impl FnMut(Census)) -> Result {
        self.app.insert_resource(way);
        while self.player()?.step != goal {
            look(self.frame()?);
        }
        // The last cells load, and what has just moved or fallen joins its cell.
        self.app.insert_resource(Way::Rest);
        look(self.frame()?);
        while self.app.world().resource::<PauseGame>().mode().is_some() {
            look(self.frame()?);
        }
        look(self.frame()?);
        Ok(())
    }

    pub fn player(&mut self) -> Result<Player> {
        let player = |player: Single<&Player>| **player;
        Ok(self.app.world_mut().run_system_cached(player)?)
    }

    fn frame(&mut self) -> Result<Census> {
        let start = Instant::now();
        self.app.update();
        self.frame_times.push(start.elapsed());
        self.take_outcome()?;
        Ok(self.app.world_mut().run_system_cached(census::take)?)
    }

    fn take_outcome(&mut self) -> Result<Option<()>> {
        Ok(self
            .app
            .world_mut()
            .resource_mut::<Outcome>()
            .0
            .take()
            .transpose()?)
    }
}
