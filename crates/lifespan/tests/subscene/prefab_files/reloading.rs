//! An edited prefab file serves later instances.

use bevy_asset::AssetServer;

use super::*;

/// Tells the `AssetServer` of a change, as its watcher would, and waits for the outcome.
fn notice(game: &mut Harness, path: &'static str) {
    game.step().world_mut().resource_mut::<Ready>().0.clear();
    game.world_mut().resource_mut::<Errors>().0.clear();
    game.world().resource::<AssetServer>().reload(path);
    game.step_until(Harness::WAIT_FRAMES, |world| {
        let events = world.resource::<Ready>().0.len() + world.resource::<Errors>().0.len();
        events > 0 && !world.resource::<PrefabFiles>().is_loading()
    });
}

fn with_axe() -> [&'static str; 3] {
    let axe = r#""Name": "axe", "ChildOf": (11), "Target": (11)"#;
    [axe, GOBLIN[1], GOBLIN[2]]
}

fn spawn_chief(game: &mut Harness) {
    let chief = game.world().resource::<PrefabFiles>().get("chief").cloned();
    record(game, move |buffer| {
        buffer.instantiate(chief.as_ref().unwrap(), ());
    });
}

#[test]
fn an_edit_of_the_base_reaches_its_variants_and_a_broken_one_keeps_the_old() {
    for game in [game(), background_game()] {
        let (mut game, folder) = with_prefabs(game);
        (game.world_mut()).load_prefab(PrefabFile::new("chief").reload_on_change());
        game.step_until(Harness::WAIT_FRAMES, |world| {
            !world.resource::<Ready>().0.is_empty()
        });
        let cycle = scene_text(&[&instance("chief")]);
        for broken in ["(oops", &cycle] {
            folder.write_bytes("goblin", broken);
            notice(&mut game, "goblin");
            assert_eq!(game.only_error().file, "goblin");
        }
        spawn_chief(&mut game);
        load_scene(&mut game, &[&instance("goblin")]).unwrap();

        folder.write("goblin", &with_axe());
        notice(&mut game, "goblin");
        assert_eq!(game.world().resource::<Ready>().0, ["goblin", "chief"]);
        spawn_chief(&mut game);
        let new = "chief 9>axe (axe^ crown^) [shadow]";
        assert_eq!(monsters(&mut game), [new, A_CHIEF, A_GOBLIN]);
    }
}

#[test]
fn a_watched_scene_watches_its_prefabs_and_is_tried_again_when_one_is_mended() {
    let (mut game, folder) = with_prefabs(game());
    folder.write("camp", &[&instance("goblin")]);
    folder.write_bytes("goblin", "(oops");
    let scene = SubScene::new(SceneSource::asset("camp")).reload_on_change();
    let camp = game.subscene("camp", scene);
    assert_eq!(game.load(camp).unwrap_err().file, "goblin");

    folder.write("goblin", &GOBLIN);
    notice(&mut game, "goblin");
    assert_eq!(monsters(game.step()), [A_GOBLIN]);

    folder.write("goblin", &with_axe());
    notice(&mut game, "goblin");
    assert_eq!(monsters(game.step()), [A_GOBLIN]);
    game.world_mut().reload_subscene(camp);
    assert_eq!(
        monsters(game.step_frames(2)),
        ["goblin 5>axe (axe^) [shadow]"]
    );
}

#[test]
fn a_file_that_is_loaded_already_can_be_watched_from_then_on() {
    let (mut game, folder) = with_prefabs(game());
    load(&mut game, "chief").unwrap();
    (game.step().world_mut()).load_prefab(PrefabFile::new("chief").reload_on_change());
    folder.write("goblin", &with_axe());
    notice(&mut game, "goblin");
    spawn_chief(&mut game);
    assert_eq!(monsters(&mut game), ["chief 9>axe (axe^ crown^) [shadow]"]);
}

#[test]
fn a_file_that_was_unloaded_is_watched_no_longer() {
    let (mut game, folder) = with_prefabs(game());
    folder.write("troll", &GOBLIN);
    for path in ["goblin", "troll"] {
        (game.world_mut()).load_prefab(PrefabFile::new(path).reload_on_change());
    }
    game.step().world_mut().unload_prefab("goblin");
    game.world().resource::<AssetServer>().reload("goblin");
    // The second change is sure to be noticed after that of the goblin.
    notice(&mut game, "troll");
    notice(&mut game, "troll");
    let files = game.world().resource::<PrefabFiles>();
    assert!(files.get("goblin").is_none());
}
