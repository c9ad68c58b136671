//! Opens any bytes as a scene and as a save. Whatever comes of it, nothing may be left afterwards.

#![no_main]

use std::cell::RefCell;

use bevy_lifespan::{Harness, LoadErrorKind, prelude::*};
use fuzz::{assert_saves_and_ends, new_game, population};

thread_local! {
    static GAME: RefCell<Option<Harness>> = const { RefCell::new(None) };
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Paths would reach out of the corpus.
    if bytes.windows(4).any(|word| word == b"File") {
        return;
    }
    let mut game = GAME.take().unwrap_or_else(new_game);
    let before = population(&mut game);

    let subscene = SubScene::new(SceneSource::bytes(bytes)).load_at_start();
    let subscene = game.world_mut().spawn(subscene).id();
    let state = game.step().world().get::<SubSceneState>(subscene).cloned();
    let fault = state.and_then(|state| Some(state.error()?.kind));
    game.step().world_mut().despawn(subscene);
    if fault == Some(LoadErrorKind::WrongFormat) {
        game.world_mut().restore_game(SceneSource::bytes(bytes));
        game.step_frames(2);
    }

    if matches!(fault, None | Some(LoadErrorKind::WrongFormat)) {
        // What entered may be persistent, so this world is not used again.
        assert_saves_and_ends(game);
    } else {
        assert_eq!(population(&mut game), before);
        GAME.set(Some(game));
    }
});
