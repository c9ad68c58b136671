//! Opens any bytes as a scene and as a save. Whatever comes of it, nothing may be left afterwards.

#![no_main]

use std::{cell::RefCell, collections::BTreeMap};

use bevy_ecs::{entity_disabling::Disabled, prelude::*, resource::IsResource};
use bevy_lifespan::{Harness, LoadError, LoadErrorKind, TracePlugin, prelude::*};
use bevy_reflect::Reflect;

/// The types of the sample files, and one with every shape that reflection has.
macro_rules! component {
    ($path:literal, $($item:item)*) => {$(
        #[derive(Component, Reflect)]
        #[reflect(Component, no_field_bounds)]
        #[type_path = $path]
        $item
    )*};
}

component! { "game",
    struct Health { now: u32, most: u32 }
    struct Fuse(f32);
    struct Target(#[entities] Entity);
    enum Shape { Dot, Pair(char, [i8; 2]), Tree { name: Option<String>, rest: Vec<Shape>, by: BTreeMap<u8, bool> } }
}

#[derive(Resource, Reflect)]
#[reflect(Resource)]
#[type_path = "game"]
struct Gravity(f32);

#[derive(Resource, Reflect)]
#[reflect(Resource)]
#[type_path = "game"]
struct Score(u32);

fn new_game() -> Harness {
    let mut game = Harness::new(TracePlugin::default().with_capacity(0));
    let settings = SubSceneSettings::default().with_blocking_loads();
    game.insert_resource(settings)
        .register_type::<(Health, Fuse, Target, Shape, Gravity, Score)>()
        .add_scene_source("cellar", SceneSource::code(|_| Ok(())))
        .add_observer(|failed: On<SubSceneFailed>| assert_no_panic(&failed.error))
        .add_observer(|failed: On<RestoreFailed>| assert_no_panic(&failed.error));
    game
}

fn assert_no_panic(error: &LoadError) {
    assert_ne!(error.kind, LoadErrorKind::Source, "{error}");
}

fn population(game: &mut Harness) -> usize {
    let world = game.world_mut();
    let mut all = world.query_filtered::<(), (Without<IsResource>, Allow<Disabled>)>();
    all.iter(world).count()
}

thread_local! {
    static GAME: RefCell<Option<Harness>> = const { RefCell::new(None) };
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Paths would reach out of the corpus.
    if bytes.windows(4).any(|word| word == b"File") {
        return;
    }
    let path = std::env::temp_dir().join(format!("fuzz-{}.scn.ron", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    let mut game = GAME.take().unwrap_or_else(new_game);
    let before = population(&mut game);

    let subscene = SubScene::new(SceneSource::file(&path)).load_at_start();
    let subscene = game.world_mut().spawn(subscene).id();
    let state = game.step().world().get::<SubSceneState>(subscene).cloned();
    let fault = state.and_then(|state| Some(state.error()?.kind));
    game.step().world_mut().despawn(subscene);
    if fault == Some(LoadErrorKind::WrongFormat) {
        game.world_mut().restore_game(SceneSource::file(&path));
        game.step_frames(2);
    }

    if matches!(fault, None | Some(LoadErrorKind::WrongFormat)) {
        // What entered may be persistent, so this world is not used again.
        if let Ok(save) = game.world().save_game() {
            game.world_mut().restore_game(save);
        }
        game.step().world_mut().shut_down();
        let world = game.world_mut();
        let mut participants = world.query_filtered::<&DestroyEntity, Allow<Disabled>>();
        assert_eq!(participants.iter(world).count(), 0);
    } else {
        assert_eq!(population(&mut game), before);
        GAME.set(Some(game));
    }
});
