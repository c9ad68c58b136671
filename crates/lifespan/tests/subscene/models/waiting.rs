//! `wait_for_models`.

use bevy_app::Update;
use bevy_asset::{AssetPlugin, AssetServer, Assets, Handle};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_lifespan::{Harness, LoadErrorKind, SubSceneSections, prelude::*};
use bevy_world_serialization::{DynamicWorld, DynamicWorldRoot, WorldAssetRoot};

use super::support::*;
use crate::support::*;

const KNIGHT: &[(u32, &str, &str)] = &[(0, "knight", "armor")];

fn folder() -> Folder {
    Folder::with(&[
        ("armor", "torso\nhand in=torso model=sword"),
        ("sword", "blade"),
        ("horse", "saddle"),
        ("unarmed", "torso model=gone"),
        ("mirror", "glass model=mirror"),
    ])
}

/// Fails the test if the knight is initialized or enters before the innermost model is in.
fn checked(mut game: Harness) -> Harness {
    game.add_systems(
        InitializeSystemGroup,
        |new: Entering<&Name>, all: Query<&Name>| {
            if new.iter().any(|name| name.as_str() == "knight") {
                assert!(all.iter().any(|name| name.as_str() == "blade"));
            }
        },
    );
    game
}

fn is_loading(game: &Harness, subscene: Entity) -> bool {
    matches!(game.state(subscene), SubSceneState::Loading { .. })
}

/// A game whose knight is in the world, and waits for the sword.
fn waiting(folder: &Folder, options: fn(SubScene) -> SubScene) -> (Harness, Entity) {
    folder.hold("sword");
    let mut game = checked(folder.background_game());
    let camp = options(coded(&game, KNIGHT)).load_at_start();
    let camp = game.subscene("camp", camp);
    assert_eq!(game.until_there("torso").step_frames(5).log(), [""; 0]);
    assert!(is_loading(&game, camp));
    (game, camp)
}

#[test]
fn members_are_initialized_once_their_nested_models_are_in() {
    let folder = folder();
    let (mut game, camp) = waiting(&folder, |scene| scene);
    game.world_mut().spawn(member("crow"));
    assert_eq!(game.step().log(), ["+crow"]);
    folder.release("sword");
    assert_eq!(game.until_loaded(camp).log(), ["+knight", "ready camp"]);
    assert_eq!(game.unload(camp).log(), ["-knight (scene unload)"]);
}

#[test]
fn the_members_of_a_file_wait_outside_the_world() {
    let folder = folder();
    folder.hold("sword");
    let mut game = checked(folder.background_game());
    let camp = game.subscene("camp", written(&[("knight", "armor")]).load_at_start());
    game.until(|world| world.get::<SubSceneState>(camp).unwrap().progress() > 0.0);
    assert_eq!(game.step_frames(10).find("knight"), None);
    folder.release("sword");
    assert_eq!(game.until_there("knight").log(), ["+knight", "ready camp"]);
}

#[test]
fn a_blocking_load_ends_in_its_first_frame_before_gameplay() {
    let folder = folder();
    for is_code in [false, true] {
        let mut game = checked(folder.game());
        game.add_systems(Update, |all: Query<&InitializeSubSceneEntity>| {
            assert!(all.iter().all(|flag| !flag.is_enabled()));
        });
        let camp = match is_code {
            true => coded(&game, KNIGHT),
            false => written(&[("knight", "armor")]),
        };
        game.subscene("camp", camp.load_at_start());
        assert_eq!(game.step().log(), ["+knight", "ready camp"]);
        let population = game.population();
        assert_eq!(game.step_frames(5).population(), population);
    }
}

#[test]
fn a_required_subscene_keeps_its_pause_until_the_models_are_in() {
    let folder = folder();
    let (mut game, camp) = waiting(&folder, SubScene::required);
    assert_eq!(game.pause(), Some(PauseMode::Full));
    folder.release("sword");
    let log = game.until_loaded(camp).step().log();
    assert_eq!(log, ["+knight", "ready camp"]);
    assert_eq!(game.pause(), None);
}

#[test]
fn a_model_that_can_never_be_in_fails_the_load_by_its_name() {
    use LoadErrorKind::*;
    const MEMBERS: [&[(u32, &str, &str)]; 3] = [
        &[(0, "knight", "gone")],
        &[(0, "knight", "unarmed")],
        &[(0, "knight", "mirror")],
    ];
    let folder = folder();
    let faults = [("gone", Asset), ("gone", Asset), ("mirror", ContainsItself)];
    for (members, (name, kind)) in MEMBERS.into_iter().zip(faults) {
        for mut game in [folder.game(), folder.background_game()] {
            for scene in [coded(&game, members), written(&[("knight", members[0].2)])] {
                let camp = game.subscene("camp", scene.required());
                let before = game.step().population();
                let error = game.load(camp).unwrap_err();
                assert_eq!(error.kind, kind, "{error}");
                assert!(error.cause.contains(&scene_of(name)), "{error}");
                assert_eq!(game.step_frames(2).only_error(), error);
                assert_eq!((game.log(), game.pause()), (vec![], None));
                assert_eq!(game.population(), before);
            }
        }
    }
}

#[test]
fn models_nest_as_deep_as_the_limit_and_no_deeper() {
    let folder = folder();
    for (limit, fault) in [(2, None), (1, Some(LoadErrorKind::PastLimit))] {
        let mut game = folder.game();
        game.world_mut()
            .resource_mut::<SubSceneSettings>()
            .max_nesting = limit;
        let camp = game.subscene("camp", coded(&game, KNIGHT));
        let error = game.load(camp).err();
        assert_eq!(error.as_ref().map(|error| error.kind), fault);
        assert!(error.is_none_or(|error| error.to_string().contains("sword.model")));
    }
}

#[test]
fn a_wait_in_a_game_that_cannot_spawn_models_names_the_missing_plugin() {
    let mut game = game();
    game.add_plugins(AssetPlugin::default());
    let source = SceneSource::code(|scene| {
        scene.spawn((member("knight"), WorldAssetRoot::default()));
        Ok(())
    });
    let camp = game.subscene("camp", SubScene::new(source).wait_for_models());
    let error = game.load(camp).unwrap_err();
    assert_eq!(error.kind, LoadErrorKind::NotSetUp, "{error}");
    assert!(error.cause.contains("WorldSerializationPlugin"), "{error}");
}

#[test]
fn a_load_that_failed_for_a_model_can_be_tried_again() {
    let folder = folder();
    let mut game = folder.game();
    let camp = game.subscene("camp", coded(&game, &[(0, "knight", "late")]));
    game.load(camp).unwrap_err();
    folder.write("late", "torso");
    game.load(camp).unwrap();
    assert_eq!(game.log(), ["+knight", "ready camp"]);
}

#[test]
fn a_dynamic_world_counts_a_hidden_root_does_not_and_an_empty_handle_fails() {
    let folder = folder();
    let mut game = checked(folder.game());
    let world = game.world_mut();
    let mut model = World::new();
    let sword = world.resource::<AssetServer>().load(scene_of("sword"));
    model.spawn(WorldAssetRoot(sword));
    let model = DynamicWorld::from_world_with(&model, &world.resource::<AppTypeRegistry>().read());
    let model = world.resource_mut::<Assets<DynamicWorld>>().add(model);
    for (model, loads) in [(model, true), (Handle::default(), false)] {
        let source = SceneSource::code(move |scene| {
            scene.spawn((member("knight"), DynamicWorldRoot(model.clone())));
            scene.spawn((Disabled, WorldAssetRoot::default()));
            Ok(())
        });
        let camp = game.subscene("camp", SubScene::new(source).wait_for_models());
        assert_eq!(game.load(camp).is_ok(), loads);
    }
    assert_eq!(game.log(), ["+knight", "ready camp"]);
}

#[test]
fn a_cancelled_wait_shows_its_members_to_neither_group_and_frees_the_persistent() {
    let folder = folder();
    let (mut game, camp) = waiting(&folder, SubScene::required);
    assert_eq!(game.unload(camp).step().log(), [""; 0]);
    assert_eq!((game.find("torso"), game.pause()), (None, None));

    let camp = game.subscene(
        "camp",
        coded(&game, &[(0, "page", "sword")]).load_at_start(),
    );
    let page = game.until_there("page").named("page");
    game.world_mut().entity_mut(page).insert(Persistent);
    game.world_mut().despawn(camp);
    assert_eq!(game.step_frames(2).log(), ["+page"]);
}

#[test]
fn a_swap_keeps_the_old_level_while_the_models_of_a_file_load_or_fail() {
    let folder = folder();
    folder.hold("sword");
    let mut game = checked(folder.background_game());
    game.world_mut().swap_level(of(&["inn"]));
    game.until_there("inn").log();

    game.world_mut().swap_level(written(&[("knight", "gone")]));
    game.until(|world| !world.resource::<Errors>().0.is_empty());
    game.world_mut().swap_level(written(&[("knight", "armor")]));
    assert_eq!(game.step_frames(20).log(), [""; 0]);
    folder.release("sword");
    let log = game.until_there("knight").log();
    assert_eq!(log, ["-inn (scene unload)", "+knight", "ready level"]);
}

#[test]
fn a_swap_ends_a_level_that_waits() {
    let folder = folder();
    folder.hold("sword");
    let mut game = checked(folder.background_game());
    let camp = coded(&game, KNIGHT).required();
    game.world_mut().swap_level(camp);
    game.until_there("knight")
        .world_mut()
        .swap_level(of(&["inn"]));
    assert_eq!(
        game.until_there("inn").step().log(),
        ["+inn", "ready level"]
    );
    assert_eq!((game.find("knight"), game.pause()), (None, None));
}

#[test]
fn a_section_that_streams_in_waits_or_fails_by_itself() {
    const MEMBERS: &[(u32, &str, &str)] = &[
        (0, "steed", "horse"),
        (1, "knight", "armor"),
        (2, "ghost", "gone"),
    ];
    let folder = folder();
    folder.hold("sword");
    let mut game = checked(folder.background_game());
    let camp = game.subscene("camp", coded(&game, MEMBERS).sections_on_request());
    game.load(camp).unwrap();
    assert_eq!(game.log(), ["+steed", "ready camp"]);
    let request = |game: &mut Harness, section| {
        let sections = game.world_mut().get_mut::<SubSceneSections>(camp);
        sections.unwrap().request(section);
    };
    request(&mut game, 1);
    assert_eq!(game.until_there("torso").step().log(), [""; 0]);
    request(&mut game, 2);
    game.until(|world| !world.resource::<Errors>().0.is_empty());
    assert_eq!(game.step_frames(2).find("ghost"), None);
    assert!(game.only_error().cause.contains("gone.model"));
    folder.release("sword");
    assert_eq!(game.until_there("blade").step().log(), ["+knight"]);
    assert_eq!(game.state(camp), SubSceneState::Loaded);
}

#[test]
fn a_save_from_the_wait_goes_on_waiting() {
    let folder = folder();
    folder.hold("sword");
    let new_game = || {
        let mut game = checked(folder.background_game());
        let camp = coded(&game, KNIGHT).source().clone();
        game.add_scene_source("camp", camp);
        game
    };
    let mut first = new_game();
    let camp = SubScene::new(SceneSource::named("camp")).wait_for_models();
    first.subscene("camp", camp.load_at_start());
    let save = first.until_there("torso").world().save_game().unwrap();
    assert_eq!(save.report().skipped_components, [""; 0]);

    let mut games = [first, new_game()];
    for game in &mut games {
        let old = game.find("knight");
        game.world_mut().restore_game(save.clone());
        game.until(|world| old.is_none_or(|old| world.get_entity(old).is_err()));
        assert_eq!(game.until_there("torso").step_frames(5).log(), [""; 0]);
    }
    folder.release("sword");
    for game in &mut games {
        let camp = game.named("camp");
        assert_eq!(game.until_loaded(camp).log(), ["+knight", "ready camp"]);
        game.named("blade");
    }
}

#[test]
fn the_doctor_names_the_model_that_a_load_waits_for() {
    let folder = folder();
    let (mut game, _) = waiting(&folder, |scene| scene);
    game.subscene("inn", written(&[("guard", "sword")]).load_at_start());
    let report = |game: &mut Harness| game.world_mut().checkup().to_string();
    let names_it = |report: String| report.matches("the model `sword.model#Scene0`").count();
    assert!((0..Harness::WAIT_FRAMES).any(|_| names_it(report(game.step_frames(10))) == 2));
}
