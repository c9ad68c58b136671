//! The game on `DefaultPlugins`, without a window or a GPU.

mod drawing;
mod dying;
mod playing;
mod reloading;
mod saving;

use std::{
    path::Path,
    thread,
    time::{Duration, Instant},
};

use bevy::{
    app::PluginGroupBuilder,
    ecs::query::QueryFilter,
    input::{
        ButtonState,
        keyboard::{Key, KeyboardInput},
    },
    log::LogPlugin,
    prelude::*,
    render::{RenderPlugin, settings::WgpuSettings},
    winit::WinitPlugin,
};
use bevy_lifespan::{Harness, prelude::*};
use game::*;

const ASSETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets");
const WALLS: usize = 8;

/// Runs `check` on the game at its menu, with our plugins before `DefaultPlugins` and after them.
fn in_both_orders(check: impl Fn(Game)) {
    for lifecycle_first in [true, false] {
        check(Game::new(Path::new(ASSETS), lifecycle_first));
    }
}

fn default_plugins(assets: &Path) -> PluginGroupBuilder {
    let render_creation = WgpuSettings {
        backends: None,
        ..default()
    }
    .into();
    let file_path = assets.to_str().unwrap().into();
    (DefaultPlugins.build())
        .set(RenderPlugin {
            render_creation,
            ..default()
        })
        .set(AssetPlugin {
            file_path,
            ..default()
        })
        .disable::<LogPlugin>()
        .disable::<WinitPlugin>()
}

#[derive(Deref, DerefMut)]
struct Game(Harness);

impl Game {
    fn new(assets: &Path, lifecycle_first: bool) -> Self {
        let bevy = default_plugins(assets);
        let mut game = Self(if lifecycle_first {
            Harness::new((
                LifecyclePlugins,
                bevy,
                game::plugin,
                drawing::check_every_frame,
            ))
        } else {
            Harness::new((
                bevy,
                LifecyclePlugins,
                game::plugin,
                drawing::check_every_frame,
            ))
        });
        game.step_until("the level and the banner", |game| {
            game.count::<With<Wall>>() == WALLS && game.banner_pixels() > 0
        });
        game
    }

    /// Files are read on other threads, so this waits in real time.
    fn step_until(&mut self, what: &str, is_done: impl Fn(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !is_done(self) {
            assert!(Instant::now() < deadline, "timed out waiting for {what}");
            self.step();
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn key(&mut self, key_code: KeyCode, state: ButtonState) {
        self.world_mut().write_message(KeyboardInput {
            key_code,
            logical_key: Key::Dead(None),
            state,
            text: None,
            repeat: false,
            window: Entity::PLACEHOLDER,
        });
    }

    fn hold(&mut self, key: KeyCode) {
        self.key(key, ButtonState::Pressed);
    }

    /// Runs the frame that sees the key, and the one in which a new state begins.
    fn tap(&mut self, key: KeyCode) {
        self.hold(key);
        self.key(key, ButtonState::Released);
        self.step_frames(2);
    }

    fn all<F: QueryFilter>(&mut self) -> Vec<Entity> {
        let world = self.world_mut();
        world.query_filtered::<Entity, F>().iter(world).collect()
    }

    fn count<F: QueryFilter>(&mut self) -> usize {
        self.all::<F>().len()
    }

    fn banner_pixels(&mut self) -> usize {
        self.count::<(With<Sprite>, Without<DestroyEntity>)>()
    }

    /// Where the matching entities are drawn.
    fn positions<F: QueryFilter>(&mut self) -> Vec<Vec2> {
        let drawn_at = |world: &World, entity| {
            world
                .get::<GlobalTransform>(entity)
                .unwrap()
                .translation()
                .xy()
        };
        (self.all::<F>().into_iter())
            .map(|entity| drawn_at(self.world(), entity))
            .collect()
    }

    fn tally(&self) -> &Tally {
        self.world().resource()
    }
}
