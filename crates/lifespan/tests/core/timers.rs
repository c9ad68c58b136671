use core::time::Duration;

use crate::support::*;

#[derive(Component, Countdown)]
struct Own {
    seconds: f32,
}

fn left(game: &Game, entity: Entity) -> f32 {
    game.get::<Fuse>(entity).unwrap().0
}

#[test]
fn a_timer_enrols_counts_down_clamps_and_marks() {
    on_both_paths(|game| {
        let entity = game.spawn_plain(Fuse(0.3));
        game.step_by(Duration::from_millis(250));
        assert_eq!(left(game, entity), 0.3 - 0.25);
        game.step_by(Duration::from_millis(250));
        assert_eq!((left(game, entity), game.died()), (0.0, vec![]));
        assert_eq!(
            game.step().deaths(),
            [(entity, DestroyReason::Timer, entity)]
        );
    });
}

#[test]
fn each_timer_of_a_large_table_expires_in_its_own_frame() {
    on_both_paths(|game| {
        let frame = Harness::FRAME.as_secs_f32();
        let all: Vec<_> = (0..150)
            .map(|n| game.spawn(Fuse(frame * (1 + n % 5) as f32)))
            .collect();
        game.step();
        for n in 0..5 {
            assert_same(game.step().died(), all.iter().copied().skip(n).step_by(5));
        }
    });
}

#[test]
fn zero_negative_and_nan_expire_at_the_next_tick_and_infinity_never() {
    on_both_paths(|game| {
        let expired =
            [0.0, -0.0, -1.0, f32::NEG_INFINITY, f32::NAN].map(|left| game.spawn(Fuse(left)));
        let endless = game.spawn(Fuse(f32::INFINITY));
        game.step_by(Duration::ZERO);
        assert_eq!(expired.map(|entity| left(game, entity)), [0.0; 5]);
        game.run(|mut timers: Countdowns<Fuse>| timers.tick(f32::INFINITY));
        assert_eq!(
            (game.step().step().died(), left(game, endless)),
            (expired.to_vec(), f32::INFINITY)
        );
    });
}

#[test]
fn a_cancelled_mark_comes_back_unless_the_timer_is_reset_or_removed() {
    on_both_paths(|game| {
        let [kept, reset, removed] = [(); 3].map(|()| game.spawn(Fuse(0.0)));
        game.step().cancel(kept).cancel(reset).cancel(removed);
        game.get_mut::<Fuse>(reset).0 = 9.0;
        game.entity(removed).remove::<Fuse>();
        assert_eq!(game.step().died(), []);
        assert_eq!(game.step().step().died(), [kept]);
    });
}

#[test]
fn a_timer_does_not_overwrite_an_earlier_reason() {
    on_both_paths(|game| {
        let entity = game.spawn(Fuse(0.0));
        game.mark(entity)
            .run(|mut timers: Countdowns<Fuse>| timers.tick(1.0));
        assert_eq!(
            game.step().deaths(),
            [(entity, DestroyReason::Request, entity)]
        );
    });
}

#[test]
fn counting_changes_every_timer_and_only_the_flags_that_it_enables() {
    on_both_paths(|game| {
        let (seen, list) = List::pair();
        game.add_systems(
            Update,
            move |timers: Query<(), Changed<Fuse>>,
                  flags: Query<(), (With<Fuse>, Changed<DestroyEntity>)>| {
                list.push((timers.count(), flags.count()));
            },
        );
        // Two whole chunks of the vectorised loop, and a remainder.
        for row in 0..150 {
            game.spawn(Fuse(if row == 70 { 0.04 } else { 9.0 }));
        }
        game.step_frames(3);
        assert_eq!(seen.take(), [(150, 150), (150, 0), (150, 1)]);
    });
}

#[test]
fn timers_tick_in_a_public_set_after_the_rest_of_their_schedule() {
    on_both_paths(|game| {
        let seen = List::default();
        let read = || {
            let list = seen.clone();
            move |fuse: Single<&Fuse>| list.push(fuse.0 < 1.0)
        };
        game.add_systems(
            BeginSimulationSystemGroup,
            (read().after(DestroyTimerSystems).in_set(OrderLast), read()),
        );
        game.spawn(Fuse(1.0));
        game.step();
        assert_eq!(seen.take(), [false, true]);
    });
}

#[test]
fn a_timer_in_another_schedule_goes_by_that_clock() {
    on_both_paths(|game| {
        game.add_plugins(DestroyTimer::<Own>::in_schedule(FixedUpdate));
        let entity = game.spawn(Own { seconds: 1.0 });
        game.step_by(Harness::FRAME * 5 / 2);
        assert_eq!(game.get::<Own>(entity).unwrap().seconds, 1.0 - 2.0 / 64.0);
    });
}

#[test]
fn a_system_can_drive_a_timer_with_its_own_delta() {
    on_both_paths(|game| {
        game.add_plugins(DestroyTimer::<Own>::manual());
        let entity = game.spawn(Own { seconds: 2.0 });
        for delta in [0.5, -1.0, f32::NAN] {
            game.step()
                .run(move |mut timers: Countdowns<Own>| timers.tick(delta));
        }
        assert_eq!(game.get::<Own>(entity).unwrap().seconds, 1.5);
        game.run(|mut timers: Countdowns<Own>| timers.tick(1.5));
        assert_eq!(game.step().died(), [entity]);
    });
}

#[test]
fn a_sparse_timer_whose_plugin_comes_after_its_first_entity_works() {
    #[derive(Component, Countdown)]
    #[component(storage = "SparseSet")]
    struct Late(f32);
    on_both_paths(|game| {
        let before = game.spawn_plain(Late(0.0));
        game.add_plugins(DestroyTimer::<Late>::default());
        let after = game.spawn_plain(Late(0.0));
        assert_same(game.step().step().died(), [before, after]);
    });
}

#[test]
fn a_hidden_timer_stands_still() {
    on_both_paths(|game| {
        let entity = game.spawn(Fuse(1.0));
        assert_eq!(left(game.hide(entity).step(), entity), 1.0);
        assert!(left(game.show(entity).step(), entity) < 1.0);
    });
}

#[test]
fn timers_are_as_accurate_as_the_docs_say() {
    const TICK: f32 = 1.0 / 60.0;
    let mut game = Game::new(false);
    for (seconds, tolerance) in [(60.0, 0.01), (3600.0, 15.0)] {
        let entity = game.spawn(Fuse(seconds));
        let mut ticks = (seconds - tolerance) * 60.0;
        let mut left_after = |ticks: f32| {
            game.run(move |mut timers: Countdowns<Fuse>| {
                (0..ticks as u32).for_each(|_| timers.tick(TICK))
            });
            left(&game, entity)
        };
        let early = left_after(ticks);
        ticks = (seconds + tolerance) * 60.0 - ticks.floor();
        // What is left after the last whole tick counts toward the error.
        let late = left_after(ticks);
        assert!(
            early > 0.0 && late <= (ticks.fract() * TICK),
            "{seconds} s: {early}, {late}"
        );
        game.entity(entity).despawn();
    }
    let limit = 2_f32.powi(19);
    let [at, above] = [limit, limit.next_up()].map(|seconds| game.spawn(Fuse(seconds)));
    game.run(|mut timers: Countdowns<Fuse>| timers.tick(TICK));
    assert!(left(&game, at) < limit && left(&game, above) == limit.next_up());
}

#[test]
fn enough_timers_for_threads_expire_each_in_its_own_row() {
    const ROWS: u32 = 270_000;
    let is_due = |row: u32| row % 65_537 == 1 || row == ROWS - 1;
    let fuse = move |row| Fuse(if is_due(row) { 0.0 } else { 100.0 });

    bevy_lifespan::assert_same_on_threads([1, 2], |_| {
        let mut game = Game::new(false);
        let world = game.world_mut();
        let mut all: Vec<_> = world.spawn_batch((0..ROWS).map(fuse)).collect();
        all.extend(world.spawn_batch((0..ROWS).map(|row| (fuse(row + 3), Tag))));
        let rows = (0..ROWS).chain(3..ROWS + 3);
        let due = all.iter().zip(rows).filter(|&(_, row)| is_due(row));
        let due: Vec<_> = due.map(|(&entity, _)| entity).collect();

        let (counted, list) = List::pair();
        game.add_systems(Update, move |fuses: Query<&Fuse, Changed<Fuse>>| {
            list.push(fuses.iter().filter(|fuse| fuse.0 < 100.0).count());
        });
        assert_eq!(game.step().step().died(), due);
        assert_eq!(counted.take(), [all.len(), all.len() - due.len()]);
    });
}
