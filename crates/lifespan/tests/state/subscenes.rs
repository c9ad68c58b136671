use super::*;

fn blocking_game() -> Harness {
    let mut game = game();
    game.insert_resource(SubSceneSettings::default().with_blocking_loads());
    game
}

fn scene(member: &'static str, screen: Screen) -> impl Bundle {
    let source = SceneSource::code(move |scene| {
        scene.spawn(named(member));
        Ok(())
    });
    (SubScene::new(source), LoadInState(screen))
}

#[test]
fn a_subscene_is_loaded_while_its_state_holds() {
    let mut game = blocking_game();
    game.world_mut().spawn(scene("button", Screen::Menu));
    game.world_mut().spawn(scene("tree", Screen::Playing));
    assert_eq!(take_log(game.step()), ["button born"]);
    assert_eq!(
        go_to(&mut game, Screen::Playing),
        ["button died: scene unload", "tree born"]
    );
    assert_eq!(
        go_to(&mut game, Screen::Menu),
        ["tree died: scene unload", "button born"]
    );
    game.assert_once_each();
}

#[test]
fn one_that_is_spawned_in_its_state_loads_and_re_entering_loads_it_afresh() {
    let mut game = blocking_game();
    go_to(&mut game, Screen::Playing);
    game.world_mut().spawn(scene("tree", Screen::Playing));
    assert_eq!(take_log(game.step()), ["tree born"]);
    assert_eq!(
        go_to(&mut game, Screen::Playing),
        ["tree died: scene unload", "tree born"]
    );
}

#[test]
fn inserting_another_state_switches_the_subscene_at_once() {
    let mut game = blocking_game();
    let subscene = game.world_mut().spawn(scene("button", Screen::Menu)).id();
    take_log(game.step());
    game.world_mut()
        .entity_mut(subscene)
        .insert(LoadInState(Screen::Playing));
    assert_eq!(take_log(game.step()), ["button died: scene unload"]);
}
