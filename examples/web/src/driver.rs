//! Steps the game, and returns to the browser between frames, as Bevy's own runners do.

use bevy_asset::AssetPlugin;
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use crate::{game, orders, page};

pub fn new_game() -> Harness {
    let plugins = (AssetPlugin::default(), LifecyclePlugins);
    Harness::new((plugins, game::plugin, orders::plugin))
}

/// Plays until `find` has an answer.
pub async fn until<T>(game: &mut Harness, mut find: impl FnMut(&mut World) -> Option<T>) -> T {
    for _ in 0..Harness::WAIT_FRAMES {
        if let Some(found) = find(game.step().world_mut()) {
            return found;
        }
        page::next_frame().await;
    }
    panic!("still waiting after {} frames", Harness::WAIT_FRAMES);
}

#[derive(Resource)]
struct Outcome<T>(Result<T, String>);

/// Plays until the event `S` or the event `F`, and returns what it says.
async fn outcome<S: Event, F: Event, T: Send + Sync + 'static>(
    game: &mut Harness,
    success: fn(&S) -> T,
    failure: fn(&F) -> String,
) -> Result<T, String> {
    let on_success = move |event: On<S>, mut commands: Commands| {
        commands.insert_resource(Outcome(Ok(success(&event))));
    };
    let on_failure = move |event: On<F>, mut commands: Commands| {
        commands.insert_resource(Outcome::<T>(Err(failure(&event))));
    };
    let world = game.world_mut();
    let observers = [
        world.add_observer(on_success).id(),
        world.add_observer(on_failure).id(),
    ];
    let Outcome(outcome) = until(game, World::remove_resource).await;
    for observer in observers {
        game.world_mut().despawn(observer);
    }
    outcome
}

pub async fn load(game: &mut Harness, scene: SubScene) -> Result<(), String> {
    game.world_mut().spawn((scene, LoadSubScene::ENABLED));
    let failure = |failed: &SubSceneFailed| failed.error.to_string();
    outcome(game, |_: &SubSceneReady| (), failure).await
}

pub async fn save(game: &mut Harness, request: SaveRequest) -> Result<Vec<u8>, String> {
    game.world_mut().save_in_background(request);
    let success = |finished: &SaveFinished| finished.data.bytes().to_vec();
    outcome(game, success, |failed: &SaveFailed| {
        failed.error.to_string()
    })
    .await
}

pub async fn restore(game: &mut Harness, source: SceneSource) -> Result<(), String> {
    game.world_mut().restore_game(source);
    let failure = |failed: &RestoreFailed| failed.error.to_string();
    outcome(game, |_: &Restored| (), failure).await
}
