//! Each command spawns a value into one table, so the rows show the order of playback.

use bevy_ecs::schedule::ScheduleLabel;
use bevy_lifespan::{InstantiatePhase, SystemOrderPass};

use crate::support::*;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Inner;

fn record<const N: u32>(mut buffer: InstantiateCommands) {
    buffer.spawn(Value(N));
}

/// What one frame recorded, in the order in which it plays.
fn played(game: &mut Game) -> Vec<u32> {
    game.step().world_mut().run_rounds();
    game.values()
}

#[test]
fn schedules_play_in_the_order_in_which_they_started() {
    on_both_paths(|game| {
        let nest = |world: &mut World| world.run_schedule(Inner);
        game.add_systems(Last, record::<6>)
            .add_systems(Inner, record::<5>)
            .add_systems(Update, (record::<3>, nest, record::<4>).chain())
            .add_systems(FixedUpdate, (record::<1>, record::<2>));
        game.step_by(Harness::FRAME * 2).world_mut().run_rounds();
        assert_eq!(game.values(), [1, 2, 1, 2, 3, 4, 5, 6]);
    });
}

#[test]
fn systems_play_by_their_place_and_not_by_when_they_ran() {
    on_both_paths(|game| {
        // The first waits for others that the second does not.
        game.add_systems(Update, (|| {}, || {}, || {}, record::<1>).chain())
            .add_systems(
                Update,
                (record::<2>, record::<4>.after(record::<3>), record::<3>),
            )
            .add_systems(
                Update,
                (
                    record::<6>.in_set(Priority(1)),
                    record::<5>.in_set(Priority(0)),
                ),
            );
        assert_eq!(played(game), [1, 2, 3, 4, 5, 6]);
    });
}

#[test]
fn a_rebuild_hands_out_places_again() {
    on_both_paths(|game| {
        game.add_systems(Update, record::<2>);
        assert_eq!(played(game), [2]);
        game.add_systems(Update, record::<1>.before(record::<2>));
        assert_eq!(played(game), [2, 1, 2]);
    });
}

#[test]
fn commands_without_a_key_come_first_then_keys_then_the_order_of_recording() {
    on_both_paths(|game| {
        game.add_systems(Update, |mut buffer: InstantiateCommands| {
            buffer.parallel(u64::MAX, |buffer| buffer.spawn(Value(7)));
            buffer.parallel(3, |buffer| buffer.spawn(Value(5)));
            buffer.spawn(Value(1));
            buffer.parallel(-1, |buffer| buffer.spawn(Value(4)));
            buffer.parallel(-2, |buffer| buffer.spawn(Value(3)));
            buffer.parallel(3_usize, |buffer| buffer.spawn(Value(6)));
            buffer.spawn_batch([Value(2)]);
        });
        assert_eq!(played(game), [1, 2, 3, 4, 5, 6, 7]);
    });
}

#[test]
fn observers_and_one_shots_follow_their_schedule_and_senders_come_last() {
    #[derive(Event)]
    struct Bell;
    on_both_paths(|game| {
        let sender = game.world_mut().phase_sender::<InstantiatePhase>();
        let ring = move |mut commands: Commands| {
            sender.send(|buffer| _ = buffer.spawn(Value(6))).unwrap();
            commands.trigger(Bell);
            commands.run_system_cached(record::<3>);
            commands.trigger(Bell);
        };
        game.add_observer(|_: On<Bell>, buffer: InstantiateCommands| record::<2>(buffer))
            .add_systems(Update, (ring, record::<1>).chain())
            .add_systems(Last, record::<5>);
        assert_eq!(played(game), [1, 2, 3, 2, 5, 6]);
    });
}

#[test]
fn a_schedule_kept_outside_the_world_takes_the_pass_by_hand() {
    on_both_paths(|game| {
        let mut schedule = Schedule::new(Inner);
        schedule.add_build_pass(SystemOrderPass::new(&schedule));
        schedule.add_systems((
            record::<2>.in_set(Priority(2)),
            record::<1>.in_set(Priority(1)),
            record::<3>,
        ));
        schedule.run(game.world_mut());
        assert_eq!(played(game), [1, 2, 3]);
    });
}
