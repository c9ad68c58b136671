//! A missing or misplaced piece gets a message that says what to do.

use bevy_ecs::system::RunSystemOnce;

use crate::support::*;

#[test]
fn a_parameter_without_the_plugins() {
    let mut world = World::new();
    let errors = [
        world.run_system_once(|_: InstantiateCommands| {}),
        world.run_system_once(|_: Initializing<()>| {}),
        world.run_system_once(|_: Destroying<()>| {}),
    ];
    for error in errors {
        assert_says(&error.unwrap_err().to_string(), &["Add `LifecyclePlugins`"]);
    }
}

#[test]
fn a_phase_that_nothing_plays() {
    struct Forgotten;
    impl Phase for Forgotten {}
    let error = Game::new(false)
        .world_mut()
        .run_system_once(|_: PhaseCommands<Forgotten>| {});
    assert_says(
        &error.unwrap_err().to_string(),
        &["Forgotten", "`add_phase`"],
    );
}

#[test]
fn lifecycle_components_without_the_plugins_warn_once() {
    let logged = warnings(|| {
        let mut world = World::new();
        world.spawn_batch([Lifecycle::default(); 2]);
        world.spawn(Lifecycle::default());
    });
    assert_eq!(logged.len(), 1);
    assert_says(&logged[0], &["Add `LifecyclePlugins`", "`init_lifecycle`"]);
}

#[test]
fn a_timer_added_before_the_plugins_is_no_misuse() {
    let logged = warnings(|| {
        let mut game = Harness::new((DestroyTimer::<Fuse>::default(), LifecyclePlugins));
        let entity = game.world_mut().spawn(Fuse(0.0)).id();
        assert!(game.step_frames(2).world().get_entity(entity).is_err());
    });
    assert!(logged.is_empty());
}

#[test]
fn a_timer_without_the_plugins_or_without_a_clock() {
    let message = panic_message(|| {
        App::new()
            .add_plugins(DestroyTimer::<Fuse>::default())
            .finish()
    });
    assert_says(&message, &["Fuse", "Add `LifecyclePlugins`"]);

    let mut app = App::new();
    let errors = collect_errors!(app);
    app.add_plugins((LifecyclePlugins, DestroyTimer::<Fuse>::default()))
        .update();
    assert_says(&errors.take().concat(), &["Add Bevy's `TimePlugin`"]);
}

#[test]
fn rounds_on_a_world_that_is_not_set_up() {
    let mut world = World::new();
    let errors = collect_errors!(world);
    world.run_rounds();
    assert_says(&errors.take()[0], &["`init_lifecycle`"]);
}

#[test]
fn rounds_or_shutdown_from_inside_a_round() {
    on_both_paths(|game| {
        let errors = collect_errors!(game);
        game.add_systems(InitializeSystemGroup, (World::run_rounds, World::shut_down));
        let entity = game.spawn(());
        assert_eq!((game.step().born(), game.died()), (vec![entity], vec![]));
        let errors = errors.take();
        assert_eq!(errors.len(), 2);
        assert_says(&errors[1], &["inside a round", "write `AppExit`"]);
    });
}

#[test]
fn a_pass_query_that_conflicts_with_itself_leaves_hidden_entities_hidden() {
    on_both_paths(|game| {
        let entity = game.spawn(Value(1));
        game.hide(entity);
        let conflicting = |_: Initializing<(&mut Value, &Value)>| {};
        assert_says(&panic_message(|| game.run(conflicting)), &["conflicts"]);
        assert!(game.values().is_empty());
    });
}
