//! Carries a game into a second app, through each form of a save.

use bevy_app::App;
use bevy_lifespan::{Harness, LoadError, SaveData, prelude::*};

use crate::support::*;

pub const FORMATS: [SaveFormat; 2] = [SaveFormat::Text, SaveFormat::Compact];

pub fn game_with(set_up: impl FnOnce(&mut App)) -> Harness {
    let mut game = game();
    set_up(&mut game);
    game
}

#[track_caller]
pub fn save(game: &Harness, format: SaveFormat) -> SaveData {
    let request = SaveRequest::game().with_format(format);
    game.world().save_with(request).unwrap()
}

#[track_caller]
pub fn restore(mut game: Harness, save: impl Into<SceneSource>) -> Harness {
    game.world_mut().restore_game(save);
    assert_eq!(game.step().world().resource::<Errors>().0, []);
    game
}

/// The error of a restore that must leave the game as it is.
#[track_caller]
pub fn refusal(game: &mut Harness, save: impl Into<SceneSource>) -> LoadError {
    if game.find("bystander").is_none() {
        game.world_mut().spawn(member("bystander"));
    }
    let before = (game.step().picture(), game.named("bystander"));
    game.world_mut().restore_game(save);
    let error = game.step().only_error();
    assert_eq!((game.picture(), game.named("bystander")), before);
    error
}

/// One app for each form, set up by `later`, with what `from` has saved.
pub fn restored(from: &Harness, later: impl Fn(&mut App)) -> [Harness; 2] {
    FORMATS.map(|format| restore(game_with(&later), save(from, format)))
}

/// The component of the entity with this name.
pub fn on<'a, C: bevy_ecs::component::Component>(
    game: &'a mut Harness,
    name: &str,
) -> Option<&'a C> {
    let entity = game.named(name);
    game.world().get(entity)
}

/// Declares reflected components under the path `game`.
macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(bevy_ecs::component::Component, bevy_reflect::Reflect, Clone, Debug, PartialEq)]
        #[reflect(Component)]
        #[type_path = "game"]
        $item
    )*};
}
pub(crate) use components;
