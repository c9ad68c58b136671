use super::*;

type InMatch = Or<(With<Player>, With<Enemy>, With<Shot>, With<Spark>)>;

/// Fires at the enemies that come from the left, until the first has burst.
fn play_to_first_kill(game: &mut Game) {
    game.tap(KeyCode::Space);
    game.tap(KeyCode::ArrowLeft);
    game.hold(KeyCode::Space);
    game.hold(KeyCode::ArrowLeft);
    game.step_until("a kill", |game| game.tally().score > 0);
}

#[test]
fn a_match_replaces_the_menu_and_leaves_nothing_behind() {
    in_both_orders(|mut game| {
        play_to_first_kill(&mut game);
        assert_eq!(game.banner_pixels(), 0);
        assert_eq!(game.count::<With<Spark>>(), 10);
        assert!(game.count::<With<Enemy>>() > 0 && game.count::<With<Shot>>() > 0);

        game.tap(KeyCode::Escape);
        assert_eq!(game.count::<InMatch>(), 0);
        assert_eq!(game.tally().score, 1);
        game.step_until("the banner", |game| game.banner_pixels() > 0);
        game.assert_once_each().assert_no_findings();
    });
}

#[test]
fn the_pause_key_stops_the_match_and_drawing_goes_on() {
    in_both_orders(|mut game| {
        play_to_first_kill(&mut game);
        game.tap(KeyCode::KeyP);
        let (frozen, draws) = (game.positions::<InMatch>(), game.tally().draws);
        // Longer than a spark's timer.
        game.step_frames(50);
        assert_eq!(game.positions::<InMatch>(), frozen);
        assert_eq!(game.tally().draws, draws + 100);

        game.tap(KeyCode::KeyP);
        assert_ne!(game.positions::<InMatch>(), frozen);
    });
}

#[test]
fn the_shield_takes_the_first_bite_and_the_second_ends_the_match() {
    in_both_orders(|mut game| {
        game.tap(KeyCode::Space);
        let at = game.positions::<With<Player>>()[0].extend(0.0);
        for survivors in [1, 0] {
            game.world_mut()
                .spawn((Enemy, Lifecycle::default(), Transform::from_translation(at)));
            game.step_frames(3);
            assert_eq!(game.count::<WithDisabled<Shield>>(), survivors);
        }
        assert_eq!(*game.world().resource::<State<Screen>>(), Screen::Menu);
    });
}

#[test]
fn closing_the_window_ends_every_sprite_that_was_born() {
    in_both_orders(|mut game| {
        play_to_first_kill(&mut game);
        let window = game.all::<With<Window>>()[0];
        game.world_mut()
            .write_message(bevy::window::WindowCloseRequested { window });
        game.step_until("the exit", |game| game.should_exit().is_some());
        assert_eq!(game.count::<With<Sprite>>(), 0);
        assert_eq!(game.tally().deaths, game.tally().births);
    });
}

#[test]
fn a_steady_stream_of_shots_reuses_its_sprites() {
    in_both_orders(|mut game| {
        game.tap(KeyCode::Space);
        game.hold(KeyCode::Space);
        let stats = game.step_frames(60).world().resource::<LifecycleStats>();
        assert!(stats.reuses > 20, "{stats:?}");
        // It would grow with each life if the pool took `Mesh2d` away.
        for shot in game.all::<With<Shot>>() {
            let classes = game
                .world()
                .get::<bevy::camera::visibility::VisibilityClass>(shot);
            assert_eq!(classes.unwrap().len(), 1);
        }
        game.assert_once_each().assert_no_findings();
    });
}
