use super::scene::*;

#[test]
fn a_sleeping_stack_stays_asleep_and_does_not_move() {
    let mut game = new_game();
    add_sleeping_stack(&mut game);
    let mut both = game.compare_restored(new_game());
    assert!(both.assert_same_for(10).restored().has::<Sleeping>("upper"));
}

#[test]
fn a_restored_stack_wakes_as_one_when_it_is_hit() {
    let mut game = new_game();
    add_sleeping_stack(&mut game);
    game.save_and_restore(SaveFormat::Compact).step_frames(3);
    game.add("ball", drifting(-12.0, 0.6, 20.0));
    game.step_frames(6);
    assert!(!game.has::<Sleeping>("lower") && !game.has::<Sleeping>("upper"));
    assert!(game.read::<Position>("lower").x > -9.95);
}

#[test]
fn sleep_outlasts_two_restores_with_no_step_between() {
    let mut game = new_game();
    add_sleeping_stack(&mut game);
    let before = game.read::<Position>("upper");
    game.save_and_restore(SaveFormat::Text)
        .save_and_restore(SaveFormat::Compact)
        .step();
    assert!(game.has::<Sleeping>("upper"));
    assert_eq!(game.read::<Position>("upper"), before);
}

#[test]
fn a_sleeper_that_is_disturbed_just_before_the_save_or_after_the_restore_wakes() {
    let disturbances: [fn(EntityWorldMut); 3] = [
        |mut body| body.get_mut::<LinearVelocity>().unwrap().y = 5.0,
        |mut body| body.get_mut::<Position>().unwrap().y = 5.0,
        |mut body| body.get_mut::<Transform>().unwrap().translation.y = 5.0,
    ];
    for (disturb, is_before) in disturbances
        .into_iter()
        .flat_map(|d| [(d, true), (d, false)])
    {
        let mut game = new_game();
        add_sleeping_stack(&mut game);
        if is_before {
            disturb(game.edit("upper"));
        }
        game.save_and_restore(SaveFormat::Compact);
        if !is_before {
            disturb(game.edit("upper"));
        }
        assert!(!game.step_frames(3).has::<Sleeping>("upper"));
        assert!(game.read::<Position>("upper").y > 1.6);
    }
}

#[test]
fn a_body_that_is_about_to_sleep_does_so_in_the_same_step() {
    let mut game = new_game();
    game.add("ball", drifting(0.0, 0.0, 0.0));
    assert!(!game.step_frames(20).has::<Sleeping>("ball"));
    let mut both = game.compare_restored(new_game());
    assert!(both.assert_same_for(20).restored().has::<Sleeping>("ball"));
}
