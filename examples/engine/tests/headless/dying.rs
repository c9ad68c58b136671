//! Deaths that fade out, and an index that no entity escapes.

use super::*;

const FADE_FRAMES: u32 = 32;

/// Starts a match, and waits until it has enemies.
fn with_enemies(game: &mut Game) -> Vec<Entity> {
    game.tap(KeyCode::Space);
    game.step_until("enemies", |game| game.count::<With<Enemy>>() >= 4);
    game.all::<With<Enemy>>()
}

fn alpha(game: &Game, entity: Entity) -> f32 {
    game.world().get::<Sprite>(entity).unwrap().color.alpha()
}

/// Returns how many entities the index has.
#[track_caller]
fn assert_index_is_the_world(game: &mut Game) -> usize {
    let world = game.world_mut();
    let mut enemies = world.query_filtered::<(Entity, &Transform), (With<Enemy>, Alive)>();
    let enemies = enemies
        .iter(world)
        .map(|(enemy, at)| (enemy, Cell::at(at.translation.xy())));
    let (mut enemies, mut index) = (
        Vec::from_iter(enemies),
        Vec::from_iter(world.resource::<Grid>().iter()),
    );
    enemies.sort_by_key(|&(entity, _)| entity);
    index.sort_by_key(|&(entity, _)| entity);
    assert_eq!(index, enemies);
    index.len()
}

#[test]
fn a_killed_enemy_counts_at_once_and_then_fades_out() {
    in_both_orders(|mut game| {
        let enemy = with_enemies(&mut game)[0];
        let eye = game.world().get::<Children>(enemy).unwrap()[0];
        game.world_mut().entity_mut(enemy).destroy();
        game.step();
        assert_eq!(game.tally().score, 1);
        let place = game.positions::<(With<Enemy>, With<Remains>)>();

        game.step_frames(FADE_FRAMES / 4);
        let faded = alpha(&game, enemy);
        assert!(
            0.0 < faded && faded < 0.9 && alpha(&game, eye) == faded,
            "{faded}"
        );
        game.tap(KeyCode::KeyP);
        let paused = alpha(&game, enemy);
        game.step_frames(FADE_FRAMES);
        assert_eq!(alpha(&game, enemy), paused);
        assert_eq!(game.positions::<(With<Enemy>, With<Remains>)>(), place);

        game.tap(KeyCode::KeyP);
        game.step_frames(FADE_FRAMES);
        assert!(game.world().get_entity(enemy).is_err() && game.world().get_entity(eye).is_err());
        assert_eq!(game.tally().score, 1);
        game.assert_once_each().assert_no_findings();
    });
}

#[test]
fn a_body_neither_bites_nor_stops_a_shot() {
    let mut game = Game::new(Path::new(ASSETS), true);
    let enemy = with_enemies(&mut game)[0];
    game.world_mut().entity_mut(enemy).destroy();
    let on_player = game.positions::<With<Player>>()[0].extend(2.0);
    game.step();
    game.world_mut()
        .get_mut::<Transform>(enemy)
        .unwrap()
        .translation = on_player + Vec3::X * 10.0;
    game.tap(KeyCode::Space);
    game.hold(KeyCode::Space);
    game.step_frames(4);
    assert_eq!(game.count::<WithDisabled<Shield>>(), 0);
    assert_eq!(game.count::<With<Shot>>(), 3);
}

#[test]
fn the_index_equals_the_world_however_enemies_come_and_go() {
    let mut game = Game::new(Path::new(ASSETS), false);
    let enemies = with_enemies(&mut game);
    let step = |game: &mut Game| {
        game.step();
        assert_index_is_the_world(game)
    };
    // Long enough to cross cells, and for a nest to hatch.
    for _ in 0..64 {
        step(&mut game);
    }
    // No enemy hatches in a pause, so the counts are known.
    game.tap(KeyCode::KeyP);
    let count = step(&mut game);

    game.world_mut().entity_mut(enemies[0]).destroy();
    assert_eq!(step(&mut game), count - 1, "a kill");
    assert_eq!(game.count::<(With<Enemy>, With<Remains>)>(), 1);

    game.world_mut().entity_mut(enemies[1]).clone_and_spawn();
    assert_eq!(step(&mut game), count, "a clone");

    let pack = game
        .world_mut()
        .spawn((Transform::default(), Visibility::default()))
        .add_children(&enemies[1..3])
        .id();
    step(&mut game);
    game.world_mut().entity_mut(pack).despawn_children();
    assert_eq!(step(&mut game), count - 2, "despawn_children");

    let save = game.world().save_game().unwrap();
    assert_eq!(save.skipped_components(), [""; 0]);
    let level = SubScene::new(SceneSource::asset("arena.scn.ron"));
    let old_wall = game.all::<With<Wall>>()[0];
    game.world_mut().swap_level(level);
    game.step_until("the swap", |game| {
        game.world().get_entity(old_wall).is_err()
    });
    assert_eq!(step(&mut game), 0, "a level swap");
    assert_eq!(game.count::<With<Remains>>(), 0);

    game.world_mut().restore_game(save);
    game.step_until("the restore", |game| game.count::<With<Enemy>>() > 0);
    assert_eq!(assert_index_is_the_world(&mut game), count - 2, "a restore");

    // Bevy's own scope despawns directly, where ours goes through the destroy group.
    let deaths = game.tally().deaths;
    for enemy in game.all::<With<Enemy>>() {
        (game
            .world_mut()
            .entity_mut(enemy)
            .remove::<DestroyOnExit<Screen>>())
        .insert(DespawnOnExit(Screen::Playing));
    }
    let others = game.count::<Or<(With<Player>, With<Shot>, With<Spark>)>>();
    game.tap(KeyCode::Escape);
    assert_eq!(step(&mut game), 0, "DespawnOnExit");
    assert_eq!(game.tally().deaths, deaths + others);
}

#[test]
fn a_match_that_is_restored_in_a_second_app_plays_on_the_same() {
    let (mut game, mut second) = (
        Game::new(Path::new(ASSETS), true),
        Game::new(Path::new(ASSETS), true),
    );
    with_enemies(&mut game);
    game.hold(KeyCode::Space);
    game.step_frames(20);
    // A shot that still waits in a buffer is not saved.
    game.key(KeyCode::Space, ButtonState::Released);
    game.step();
    second.tap(KeyCode::Space);
    let mut both = game.compare_restored(second.0);
    both.on_both(|game| {
        game.world_mut()
            .resource_mut::<ButtonInput<KeyCode>>()
            .press(KeyCode::Space)
    });
    both.assert_same_for(100);
}
