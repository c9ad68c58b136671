//! Streaming with pauses, saves, levels and ghosts.

use bevy_lifespan::EndsWithSubScene;

use super::support::*;

#[test]
fn required_cells_hold_a_pause_in_which_streaming_goes_on() {
    let mut game = game();
    let cells = game.row(5, field().required());
    game.hold_load(cells[0]).hold_load(cells[4]);
    let player = game.anchor(5.0, 1.0, 2.0);
    assert_eq!(game.step().pause(), Some(PauseMode::Full));
    assert_eq!(game.put(player, 40.0).step().loaded(), [3]);
    assert_eq!(game.pause(), Some(PauseMode::Full));
    assert_eq!(game.release_load(cells[4]).step().loaded(), [3, 4]);
    assert_eq!(game.pause(), None);
}

#[test]
fn a_level_is_ready_after_its_near_cells_and_no_frame_between_is_unpaused() {
    let mut game = game();
    let level = SceneSource::code(|scene| {
        for index in 0..5 {
            scene.spawn(cell(index, field().required()));
        }
        Ok(())
    });
    game.anchor(25.0, 1.0, 2.0);
    game.step().log();
    game.world_mut().swap_level(SubScene::new(level).required());
    assert_eq!(game.step().pause(), Some(PauseMode::Full));
    assert_eq!(game.step().log(), ["ready 2", "ready level"]);
}

#[test]
fn a_swap_takes_the_cells_and_their_roamers_and_the_next_level_streams() {
    let mut game = game();
    game.anchor(25.0, 1.0, 2.0);
    game.world_mut().swap_level(SceneSource::named("row"));
    assert_eq!(game.step_frames(2).loaded(), [2]);
    for (name, x) in [("inside", 25.0), ("waiting", 75.0)] {
        game.world_mut().spawn((member(name), Roaming, at(x)));
    }
    let moved = SubScene::new(SceneSource::named("row")).at(at(-40.0));
    game.step().world_mut().swap_level(moved);
    assert_eq!(game.step_frames(2).loaded(), [6]);
    assert_eq!((game.find("inside"), game.find("waiting")), (None, None));
}

#[test]
fn a_restore_neither_loads_nor_unloads_a_cell() {
    let mut first = game();
    first.world_mut().swap_level(SceneSource::named("row"));
    let player = first.anchor(25.0, 6.0, 14.0);
    // Cell 1 is on and cell 4 is off, and both are between the radii.
    assert_eq!(
        first.step_frames(2).put(player, 32.0).step().loaded(),
        [1, 2, 3]
    );
    let save = first.world().save_game().unwrap();
    first.put(player, 85.0).step();

    for mut game in [first, game()] {
        let births = game.world().resource::<LifecycleStats>().births;
        game.world_mut().restore_game(save.clone());
        assert_eq!(game.step().loaded(), [1, 2, 3]);
        game.changes();
        assert_eq!(game.step_frames(5).changes(), 0);
        assert_eq!(game.world().resource::<LifecycleStats>().births, births);
        let player = game.named("player");
        assert_eq!(game.put(player, 35.0).step().loaded(), [2, 3, 4]);
    }
}

#[test]
fn an_anchor_that_is_not_saved_can_be_moved_when_the_restore_is_told() {
    let mut game = game();
    game.row(10, field());
    let camera = game.anchor(25.0, 1.0, 2.0);
    game.world_mut().entity_mut(camera).insert(NotSaved);
    game.add_observer(move |_: On<Restored>, mut commands: Commands| {
        commands.entity(camera).insert(at(25.0));
    });
    let save = game.step().world().save_game().unwrap();
    game.put(camera, 85.0).step().world_mut().restore_game(save);
    let births = game.world().resource::<LifecycleStats>().births;
    assert_eq!(game.step_frames(3).loaded(), [2]);
    assert_eq!(game.world().resource::<LifecycleStats>().births, births);
}

#[test]
fn a_saved_cell_keeps_its_bounds() {
    let mut game = game();
    let cells = game.row(1, field());
    let player = game.anchor(5.0, 1.0, 2.0);
    let save = game.step().world().save_subscene(cells[0]).unwrap();
    let copy = game.world_mut().spawn(Name::new("7")).id();
    game.world_mut().restore_subscene(copy, save);
    assert_eq!(game.step_frames(2).loaded(), [0, 7]);
    assert!(game.put(player, 50.0).step().loaded().is_empty());
}

#[test]
fn ghosts_roam_and_outlive_their_cell_unless_they_end_with_it() {
    let mut game = game();
    game.insert_resource(WorldRole::Client);
    let cells = game.row(4, field());
    let player = game.anchor(10.0, 1.0, 2.0);
    let [sent, claimed] = ["sent", "claimed"].map(|name| {
        (game
            .world_mut()
            .spawn((member(name), Ghost, Roaming, at(5.0))))
        .id()
    });
    game.world_mut()
        .entity_mut(claimed)
        .insert(EndsWithSubScene);
    game.step_frames(2)
        .put(claimed, 15.0)
        .put(player, 15.0)
        .step();
    assert_eq!(
        [sent, claimed].map(|it| game.subscene_of(it)),
        [None, Some(cells[1])]
    );

    game.put(player, 35.0).step().changes();
    assert_eq!(game.step_frames(5).changes(), 0);
    assert_eq!(
        (game.find("sent"), game.find("claimed")),
        (Some(sent), None)
    );
}
