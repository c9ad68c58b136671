//! States, flags, the ready event and failures.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering},
};

use bevy_app::Update;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_lifespan::{LoadErrorKind, SubSceneChanged, prelude::*};

use crate::support::*;

#[test]
fn a_subscene_goes_through_its_states_in_order() {
    let mut game = game();
    let cave = game.subscene("cave", of(&["bat"]));
    let states = Arc::new(Mutex::new(Vec::new()));
    let seen = states.clone();
    game.add_observer(move |changed: On<SubSceneChanged>| {
        seen.lock().unwrap().push(format!("{:?}", changed.state));
    });
    let is_loaded = |world: &World| world.get::<SubSceneLoaded>(cave).unwrap().is_enabled();
    assert!(game.step().find("bat").is_none() && !is_loaded(game.world()));
    game.load(cave).unwrap();
    assert!(is_loaded(game.world()));
    assert!(!is_loaded(game.unload(cave).world()));
    let expected = [
        "Loading { progress: 0.0 }",
        "Loaded",
        "Unloading",
        "Unloaded",
    ];
    assert_eq!(*states.lock().unwrap(), expected);
    assert_eq!(game.log(), ["+bat", "ready cave", "-bat (scene unload)"]);
}

#[test]
fn gameplay_never_sees_a_member_uninitialized() {
    let mut game = background_game();
    game.add_systems(
        InitializeSystemGroup,
        |new: Initializing<&Name>, mut buffer: EndInitializeCommands| {
            for _ in new.iter().filter(|name| name.as_str() == "bat") {
                buffer.spawn(member("pup"));
            }
        },
    );
    type Waiting = Or<(
        WithEnabled<InitializeEntity>,
        WithEnabled<InitializeSubSceneEntity>,
    )>;
    game.add_systems(Update, |waiting: Query<&Name, Waiting>| {
        assert_eq!(waiting.iter().next(), None)
    });
    let cave = game.subscene("cave", of(&["bat"]));
    game.load(cave).unwrap();
    assert_eq!(game.log(), ["+bat", "ready cave", "+pup"]);
}

#[test]
fn members_come_out_with_only_the_subscene_flag_and_can_be_seen_in_a_full_pause() {
    let mut game = game();
    let turret = Prefab::new(Name::new("turret")).with_linked(Prefab::new(Name::new("gun")));
    let source = SceneSource::code(move |scene| {
        scene.spawn((Name::new("a"), InitializeEntity::DISABLED));
        scene.spawn((
            Name::new("b"),
            InitializeSubSceneEntity::DISABLED,
            children![member("c")],
        ));
        scene.spawn(Name::new("rock"));
        scene.instantiate(&turret, ());
        Ok(())
    });
    let cave = game.subscene("cave", source);
    game.world_mut()
        .resource_mut::<PauseGame>()
        .hold("menu", PauseMode::Full);
    game.load(cave).unwrap();
    assert_eq!(game.step_frames(3).log(), [""; 0]);
    for name in ["a", "b", "c", "turret", "gun"] {
        let entity = game.named(name);
        let entity = game.world().entity(entity);
        assert!(
            entity
                .get::<InitializeSubSceneEntity>()
                .unwrap()
                .is_enabled(),
            "{name}"
        );
        assert!(
            !entity
                .get::<InitializeEntity>()
                .is_some_and(Enableable::is_enabled),
            "{name}"
        );
        assert_eq!(entity.get(), Some(&InSubScene::new(cave)), "{name}");
    }
    let rock = game.named("rock");
    assert!(game.world().get::<DestroyEntity>(rock).is_none());

    game.world_mut().resource_mut::<PauseGame>().release("menu");
    let log = game.step_frames(2).log();
    assert_eq!((log.len(), log.last().unwrap().as_str()), (6, "ready cave"));
}

#[test]
fn a_hidden_member_does_not_hold_the_ready_event_back() {
    let mut game = game();
    let source = SceneSource::code(|scene| {
        scene.spawn((member("ghost"), Disabled));
        Ok(())
    });
    let cave = game.subscene("cave", source);
    game.load(cave).unwrap();
    assert_eq!(game.unload(cave).log(), ["ready cave"]);
    assert_eq!(game.find("ghost"), None);
}

#[test]
fn a_load_that_is_cancelled_and_asked_for_again_gives_one_instance() {
    let mut game = background_game();
    let cave = game.subscene("cave", of(&["bat"]));
    let before = game.step().population();
    game.hold_load(cave).switch(cave, true);
    assert!(matches!(
        game.step_frames(3).state(cave),
        SubSceneState::Loading { .. }
    ));
    game.unload(cave).switch(cave, true);
    game.step().release_load(cave).load(cave).unwrap();
    assert_eq!(game.step_frames(20).log(), ["+bat", "ready cave"]);
    assert_eq!(game.population(), before + 1);
}

#[test]
fn inner_subscenes_are_ready_first_and_go_first() {
    let around = |name: &'static str, inner: &'static str, source: SceneSource| {
        SceneSource::code(move |scene| {
            scene.spawn(member(name));
            scene.spawn((
                Name::new(inner),
                SubScene::new(source.clone()).load_at_start(),
            ));
            scene.spawn(SubScene::new(of(&["never asked for"])));
            Ok(())
        })
    };
    let mut game = game();
    let town = game.subscene(
        "town",
        around("gate", "house", around("door", "cellar", of(&["rat"]))),
    );
    let before = game.population();
    game.load(town).unwrap();
    let expected = [
        "+gate",
        "+door",
        "+rat",
        "ready cellar",
        "ready house",
        "ready town",
    ];
    assert_eq!(game.step_frames(3).log(), expected);
    let expected = [
        "-rat (scene unload)",
        "-door (scene unload)",
        "-gate (scene unload)",
    ];
    assert_eq!(game.unload(town).log(), expected);
    assert_eq!(game.population(), before);
}

#[test]
fn a_failed_inner_subscene_does_not_hold_the_outer_back() {
    let mut game = game();
    let source = SceneSource::code(|scene| {
        scene.spawn(SubScene::new(SceneSource::named("nowhere")).load_at_start());
        Ok(())
    });
    let town = game.subscene("town", source);
    game.load(town).unwrap();
    assert_eq!(game.log(), ["ready town"]);
    let error = game.only_error();
    assert_eq!(
        (error.kind, error.file.as_str()),
        (LoadErrorKind::NotSetUp, "nowhere")
    );
}

#[test]
fn code_that_nests_without_end_is_stopped() {
    fn endless() -> SceneSource {
        SceneSource::code(|scene| {
            scene.spawn(SubScene::new(endless()).load_at_start());
            Ok(())
        })
    }
    let mirror = SceneSource::code(|scene| {
        scene.spawn(SubScene::new(SceneSource::named("mirror")).load_at_start());
        Ok(())
    });
    for (source, kind) in [
        (endless(), LoadErrorKind::PastLimit),
        (SceneSource::named("mirror"), LoadErrorKind::ContainsItself),
    ] {
        let mut game = game();
        game.add_scene_source("mirror", mirror.clone());
        game.world_mut()
            .resource_mut::<SubSceneSettings>()
            .max_nesting = 5;
        let outer = game.subscene("outer", source);
        game.load(outer).unwrap();
        assert_eq!(game.only_error().kind, kind);
    }
}

#[test]
fn a_source_that_errs_or_panics_fails_the_load_which_can_be_tried_again() {
    for (mut game, panics) in [(game(), true), (background_game(), true), (game(), false)] {
        let is_mended = Arc::new(AtomicBool::new(false));
        let mended = is_mended.clone();
        let source = SceneSource::code(move |scene| {
            scene.spawn(member("bat"));
            if mended.load(Ordering::Relaxed) {
                return Ok(());
            }
            assert!(!panics, "no map");
            Err("no map".into())
        });
        let cave = game.subscene("cave", SubScene::new(source).required());
        let error = game.load(cave).unwrap_err();
        assert!(error.to_string().ends_with("no map"), "{error}");
        assert_eq!(
            (error.kind, game.pause(), game.find("bat")),
            (LoadErrorKind::Source, None, None)
        );
        assert_eq!(game.step_frames(3).only_error(), error);

        is_mended.store(true, Ordering::Relaxed);
        game.load(cave).unwrap();
        assert_eq!(game.log(), ["+bat", "ready cave"]);
    }
}

#[test]
fn a_panic_while_a_section_enters_takes_its_entities_out_again() {
    #[derive(Component)]
    #[component(on_add = explode)]
    struct Bomb;
    fn explode(_: bevy_ecs::world::DeferredWorld, _: bevy_ecs::lifecycle::HookContext) {
        panic!("bang");
    }
    let mut game = game();
    let source = SceneSource::code(|scene| {
        scene.spawn(member("bat"));
        scene.spawn(Bomb);
        Ok(())
    });
    let cave = game.subscene("cave", source);
    let before = game.population();
    assert!(game.load(cave).unwrap_err().cause.contains("bang"));
    assert_eq!((game.population(), game.log()), (before, vec![]));
}

#[test]
fn a_reload_replaces_the_members_in_one_frame_and_a_failed_one_keeps_them() {
    let mut game = game();
    let cave = game.subscene("cave", of(&["bat"]));
    game.load(cave).unwrap();
    let (old, _) = (game.named("bat"), game.log());

    game.fail_load(cave, "broken edit")
        .world_mut()
        .reload_subscene(cave);
    assert_eq!(game.step_frames(2).only_error().cause, "broken edit");
    assert_eq!(
        (game.named("bat"), game.state(cave)),
        (old, SubSceneState::Loaded)
    );

    game.world_mut()
        .entity_mut(cave)
        .insert(SubScene::new(of(&["owl"])));
    game.world_mut().reload_subscene(cave);
    assert_eq!(
        game.step().log(),
        ["-bat (scene unload)", "+owl", "ready cave"]
    );
}
