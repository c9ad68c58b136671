//! Entities and subscenes whose life follows a Bevy state.

mod destroy;
mod subscenes;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use bevy_state::{app::StatesPlugin, prelude::*};

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Menu,
    Playing,
}

#[derive(Resource, Default)]
struct Log(Vec<String>);

fn game() -> Harness {
    Harness::new((StatesPlugin, LifecyclePlugins, logging))
}

fn logging(app: &mut App) {
    let births = |new: Initializing<&Name>, mut log: ResMut<Log>| {
        log.0.extend(new.iter().map(|name| format!("{name} born")));
    };
    let deaths = |dying: Destroying<&Name>, mut log: ResMut<Log>| {
        for (name, death) in dying.with_deaths() {
            log.0.push(format!("{name} died: {}", death.reason));
        }
    };
    app.init_state::<Screen>()
        .init_resource::<Log>()
        .add_systems(InitializeSystemGroup, births)
        .add_systems(DestroySystemGroup, deaths);
}

fn named(name: &'static str) -> impl Bundle {
    (Lifecycle::default(), Name::new(name))
}

fn take_log(game: &mut Harness) -> Vec<String> {
    std::mem::take(&mut game.world_mut().resource_mut::<Log>().0)
}

/// Returns the log of the frame in which the transition happens.
fn go_to(game: &mut Harness, screen: Screen) -> Vec<String> {
    take_log(game);
    (game.world_mut().resource_mut::<NextState<Screen>>()).set(screen);
    take_log(game.step())
}
