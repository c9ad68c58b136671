//! Which cell a roamer belongs to.

use super::support::*;

fn roamer(game: &mut Harness, name: &str, x: f32) -> Entity {
    game.world_mut().spawn((member(name), Roaming, at(x))).id()
}

#[test]
fn a_roamer_changes_cell_with_what_it_owns_before_its_old_cell_goes() {
    let mut game = game();
    let lair = SceneSource::code(|scene| {
        let boss = scene.spawn((member("boss"), Roaming, at(5.0)));
        let arm = scene.spawn_with(move |ids| (member("arm"), ChildOf(ids.get(boss))));
        scene.spawn_with(move |ids| (member("axe"), LinkedTo(ids.get(arm))));
        scene.spawn(member("throne"));
        Ok(())
    });
    let cells = game.row(3, field());
    game.world_mut()
        .entity_mut(cells[0])
        .insert(SubScene::new(lair));
    let player = game.anchor(10.0, 1.0, 2.0);
    game.step().log();

    let boss = game.named("boss");
    game.put(boss, 12.0).put(player, 15.0).step();
    assert_eq!(game.log(), ["-throne (scene unload)"]);
    for name in ["boss", "arm", "axe"] {
        let entity = game.named(name);
        assert_eq!(game.subscene_of(entity), Some(cells[1]), "{name}");
    }
    assert_eq!(game.put(player, 25.0).step().find("axe"), None);
}

#[test]
fn a_roamer_is_moved_before_an_unload_that_the_game_asks_for_in_the_middle_of_a_frame() {
    let mut game = game();
    let cells = game.row(2, field().load_at_start());
    let cat = roamer(game.step(), "cat", 5.0);
    game.step().put(cat, 15.0).switch(cells[0], false);
    game.world_mut().run_rounds();
    assert_eq!(
        (game.loaded(), game.subscene_of(cat)),
        (vec![1], Some(cells[1]))
    );
}

#[test]
fn on_a_border_outside_every_cell_and_at_nan_a_roamer_keeps_its_cell() {
    let mut game = game();
    let cells = game.row(2, field().load_at_start());
    let cat = roamer(&mut game, "cat", -50.0);
    assert_eq!(game.step_frames(2).subscene_of(cat), None);
    for (inside, cell) in [(5.0, cells[0]), (15.0, cells[1])] {
        for x in [inside, 10.0, -50.0, f32::NAN, f32::INFINITY] {
            assert_eq!(game.put(cat, x).step().subscene_of(cat), Some(cell), "{x}");
        }
    }
}

#[test]
fn a_roamer_that_follows_an_anchor_off_the_map_does_not_vanish() {
    let mut game = game();
    game.row(1, field());
    let player = game.anchor(5.0, 3.0, 4.0);
    let [dog, cat] = ["dog", "cat"].map(|name| roamer(&mut game, name, 5.0));
    game.step_frames(2)
        .put(player, -50.0)
        .put(dog, -51.0)
        .put(cat, 99.0);
    assert!(game.step().loaded().is_empty());
    assert_eq!((game.subscene_of(dog), game.find("cat")), (None, None));
}

#[test]
fn a_roamer_waits_in_the_world_for_a_cell_that_is_slow_has_failed_or_would_forget_it() {
    let mut game = game();
    let cells = game.row(6, field());
    let player = game.anchor(5.0, 1.0, 2.0);
    let dog = roamer(&mut game, "dog", 5.0);
    game.step_frames(2)
        .hold_load(cells[3])
        .fail_load(cells[4], "no disk");
    for x in [35.0, 45.0] {
        game.put(player, x).put(dog, x).step_frames(3);
        assert_eq!((game.loaded(), game.subscene_of(dog)), (vec![], None));
    }
    game.put(dog, 55.0).step().changes();
    assert_eq!(game.step_frames(5).changes(), 0);
    game.put(player, 55.0).step_frames(2);
    assert_eq!(game.subscene_of(dog), Some(cells[5]));
}

#[test]
fn the_smallest_cell_has_the_roamer() {
    let mut game = game();
    let everywhere = StreamingBounds::new(Vec3::NEG_INFINITY, Vec3::INFINITY);
    let land = (game
        .world_mut()
        .spawn((field().load_at_start(), everywhere)))
    .id();
    let cells = game.row(1, field().load_at_start());
    let cat = roamer(game.step(), "cat", 50.0);
    assert_eq!(game.step().subscene_of(cat), Some(land));
    assert_eq!(game.put(cat, 5.0).step().subscene_of(cat), Some(cells[0]));
}

#[test]
fn loot_that_is_picked_up_goes_with_its_carrier_until_it_is_dropped() {
    let mut game = game();
    let cells = game.row(4, field());
    let player = game.anchor(5.0, 1.0, 2.0);
    let coin = roamer(&mut game, "coin", 5.0);
    assert_eq!(game.step_frames(2).subscene_of(coin), Some(cells[0]));

    game.world_mut()
        .entity_mut(coin)
        .insert((ChildOf(player), at(0.0)));
    assert_eq!(game.put(player, 35.0).step().subscene_of(coin), None);
    game.world_mut().entity_mut(coin).remove::<ChildOf>();
    assert_eq!(
        game.put(coin, 35.0).step().subscene_of(coin),
        Some(cells[3])
    );
}

#[test]
fn a_child_of_the_level_roams_as_if_it_had_no_owner() {
    let mut game = game();
    game.world_mut().swap_level(SceneSource::code(|_| Ok(())));
    let level = game.step().world().resource::<Levels>().active().unwrap();
    let cells = game.row(2, field().load_at_start());
    let cat = roamer(game.step(), "cat", 5.0);
    game.world_mut().entity_mut(cat).insert(ChildOf(level));
    for (x, cell) in [(5.0, cells[0]), (15.0, cells[1])] {
        assert_eq!(game.put(cat, x).step().subscene_of(cat), Some(cell));
    }
}

#[test]
fn persistent_entities_and_remains_do_not_roam() {
    let mut game = game();
    let cells = game.row(2, field().load_at_start());
    let [hero, corpse] = ["hero", "corpse"].map(|name| roamer(&mut game, name, 5.0));
    game.world_mut().entity_mut(hero).insert(Persistent);
    let world = game.step_frames(2).world_mut();
    world
        .entity_mut(corpse)
        .insert(Linger::until_released())
        .destroy();
    game.step().put(corpse, 15.0).step();
    assert_eq!(
        [hero, corpse].map(|it| game.subscene_of(it)),
        [None, Some(cells[0])]
    );
    assert_eq!(game.unload(cells[0]).find("corpse"), None);
}
