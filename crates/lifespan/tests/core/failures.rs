//! Users' code fails in the middle of a pass, and the error handler goes on.

use crate::support::*;

/// Takes three entities through life, and asserts that each group served each of them once.
#[track_caller]
fn assert_life_goes_on(game: &mut Game) {
    let (seen, list) = List::pair();
    let note = move |new: Initializing<Entity>, dying: Destroying<Entity>| {
        list.extend(new.iter().chain(&dying))
    };
    game.add_systems(InitializeSystemGroup, note.clone().in_set(OrderLast))
        .add_systems(DestroySystemGroup, note.in_set(OrderLast));
    let owner = game.spawn(Value(0));
    let all = [
        owner,
        game.spawn((Value(1), ChildOf(owner))),
        game.spawn(Value(2)),
    ];
    game.step().step().entity(owner).dispose();
    game.mark(all[2]).step_frames(3);
    assert_same(game.born(), all);
    assert_same(game.died(), all);
    assert_same(seen.take(), [all, all].concat());
    assert!(game.values().is_empty());
}

#[test]
fn a_system_condition_or_plain_command_that_fails() {
    on_both_paths(|game| {
        let errors = collect_errors!(game);
        let failing = || {
            (
                || -> Result { Err("returned".into()) },
                || -> Result { panic!("in a system") },
                (|| {}).run_if(|| -> bool { panic!("in a condition") }),
                |mut commands: Commands| {
                    commands.queue(|_: &mut World| -> Result { panic!("in a command") })
                },
                |_: &mut World| -> Result { panic!("in an exclusive system") },
            )
        };
        game.add_systems(InitializeSystemGroup, failing())
            .add_systems(DestroySystemGroup, failing());
        assert_life_goes_on(game);
        assert_eq!(errors.take().len(), 10);
    });
}

#[test]
fn a_phase_command_that_fails_does_not_stop_the_rest() {
    on_both_paths(|game| {
        let errors = collect_errors!(game);
        let words = List::default();
        let last = words.clone();
        game.add_systems(DestroySystemGroup, move |mut buffer: DestroyCommands| {
            buffer.queue(|_: &mut World| -> Result { Err("returned".into()) });
            let lost = buffer.spawn_with(|_| -> Tag { panic!("in a closure") });
            let made = buffer.spawn(());
            buffer.insert(lost, Value(9));
            let last = last.say("ran");
            buffer.insert_with(made, move |_| last());
        });
        assert_life_goes_on(game);
        assert_eq!(
            (
                errors.take().len(),
                words.take(),
                game.stats().dropped_commands
            ),
            (2, vec!["ran"], 1)
        );
    });
}

#[test]
fn what_a_system_recorded_before_its_panic_still_plays() {
    on_both_paths(|game| {
        let errors = collect_errors!(game);
        let fail = |mut buffer: InstantiateCommands| -> Result {
            buffer.spawn(Value(1));
            panic!("after recording");
        };
        game.add_systems(PreUpdate, fail);
        assert_eq!((game.step().values(), errors.take().len()), (vec![1], 1));
    });
}

#[test]
fn a_disposer_or_a_watch_callback_that_fails() {
    on_both_paths(|game| {
        let errors = collect_errors!(game);
        game.add_disposer(|_: Value, _: &mut World| panic!("in a disposer"));
        let watch = Watch::<&Value>::new()
            .on_qualify(|_: In<Entity>| -> Result { Err("returned".into()) })
            .on_disqualify(|_: In<Entity>| -> Result { panic!("in a callback") });
        game.world_mut().watch(watch);
        assert_life_goes_on(game);
        assert_eq!(errors.take().len(), 2 + 3 + 3);
    });
}

#[test]
fn a_despawn_observer_that_panics_once() {
    on_both_paths(|game| {
        let errors = collect_errors!(game);
        game.add_observer(|_: On<Remove<Value>>, mut calls: Local<u32>| {
            *calls += 1;
            assert_ne!(*calls, 2);
        });
        assert_life_goes_on(game);
        assert_eq!(errors.take().len(), 1);
    });
}

#[test]
fn an_entity_whose_despawn_always_panics_is_hidden_and_never_served_again() {
    on_both_paths(|game| {
        let errors = collect_errors!(game);
        game.add_observer(|_: On<Remove<Value>>| -> Result { panic!("in an observer") });
        assert_life_goes_on(game);
        game.world_mut().shut_down();
        assert_eq!((game.died(), errors.take().len()), (vec![], 6));
    });
}

#[test]
fn an_observer_that_panics_when_an_heir_is_unlinked() {
    on_both_paths(|game| {
        let errors = collect_errors!(game);
        game.add_observer(|_: On<Remove<LinkedTo>>| -> Result { panic!("in an observer") });
        let owner = game.spawn(());
        let heir = game.spawn((OutlivesOwner, LinkedTo(owner)));
        assert_eq!(game.mark(owner).step().step().died(), [owner]);
        assert_eq!(
            (game.exists(owner), game.exists(heir), errors.take().len()),
            (false, true, 1)
        );
    });
}

#[test]
fn with_bevys_default_handler_the_panic_reaches_the_caller() {
    on_both_paths(|game| {
        game.add_systems(InitializeSystemGroup, || -> Result {
            panic!("out of fuel")
        });
        game.spawn(());
        assert_says(&panic_message(|| _ = game.step()), &["out of fuel"]);
    });
}
