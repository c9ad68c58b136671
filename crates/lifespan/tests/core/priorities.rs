use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel, SingleThreadedExecutor};

use crate::support::*;

#[derive(Resource, Default)]
struct Order(Vec<u32>);

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Set(u8);

fn push<const N: u32>(mut order: ResMut<Order>) {
    order.0.push(N);
}

fn spawn(mut commands: Commands) {
    commands.spawn(Tag);
}

fn count(all: Query<&Tag>, mut order: ResMut<Order>) {
    order.0.push(all.count() as u32);
}

/// Runs `test` for one of our schedules and for one of Bevy's.
fn in_both_kinds(test: impl Fn(&mut Game, InternedScheduleLabel)) {
    for schedule in [LateUpdate.intern(), Update.intern()] {
        let mut game = Game::new(false);
        game.init_resource::<Order>().init_schedule(schedule);
        test(&mut game, schedule);
    }
}

fn order(game: &mut Game) -> Vec<u32> {
    core::mem::take(&mut game.step().world_mut().resource_mut::<Order>().0)
}

/// Whether the built schedule holds two systems that conflict and have no order.
fn is_ambiguous(game: &mut Game, schedule: impl ScheduleLabel) -> bool {
    let graph = game.step().get_schedule(schedule).unwrap().graph();
    !graph.conflicting_systems().is_empty()
}

fn sync_points(game: &mut Game, schedule: impl ScheduleLabel) -> usize {
    let systems = game
        .step()
        .get_schedule(schedule)
        .unwrap()
        .systems()
        .unwrap();
    systems
        .filter(|(_, system)| system.system_type() == ApplyDeferred.system_type())
        .count()
}

#[test]
fn sets_come_first_then_numbers_lowest_first() {
    in_both_kinds(|game, schedule| {
        game.configure_sets(schedule, Set(0).in_set(Priority(5)))
            .add_systems(
                schedule,
                (
                    push::<6>.in_set(OrderLast),
                    push::<5>.in_set(OrderLast).in_set(Priority(i32::MIN)),
                    push::<4>.in_set(Priority(i32::MAX)),
                    push::<3>.in_set(Set(0)),
                    push::<2>.in_set(Priority(-5)),
                    push::<1>.in_set(OrderFirst).in_set(Priority(9)),
                ),
            );
        assert_eq!(order(game), [1, 2, 3, 4, 5, 6]);
    });
}

#[test]
fn in_our_schedules_the_default_is_zero_and_conflicts_go_by_registration() {
    on_both_paths(|game| {
        game.init_resource::<Order>().add_systems(
            InitializeSystemGroup,
            (
                push::<6>.in_set(Priority(1)),
                push::<2>,
                push::<3>.in_set(Priority(0)),
                push::<5>.after(push::<4>),
                push::<4>,
                push::<1>.in_set(Priority(-1)),
            ),
        );
        game.spawn(());
        assert_eq!(order(game), [1, 2, 3, 4, 5, 6]);
        assert!(!is_ambiguous(game, InitializeSystemGroup));
    });
}

#[test]
fn systems_that_do_not_conflict_stay_parallel() {
    bevy_lifespan::assert_same_on_threads([2, 8], |witness| {
        let mut game = Game::new(false);
        let note = |witness: Res<bevy_lifespan::ThreadWitness>,
                    _: InstantiateCommands,
                    _: Initializing<&Value>| witness.note();
        game.insert_resource(witness)
            .add_systems(InitializeSystemGroup, (note, note));
        game.spawn(());
        game.step().born()
    });
}

#[test]
fn a_run_condition_counts_as_access_on_a_system_or_a_set() {
    for on_set in [false, true] {
        let mut game = Game::new(false);
        let words = List::default();
        let is_open = |order: Res<Order>| !order.0.is_empty();
        // Without an order, the system that has no predecessor would start first.
        game.init_resource::<Order>()
            .add_systems(SceneSystemGroup, (|| {}, || {}, push::<1>).chain());
        if on_set {
            game.add_systems(SceneSystemGroup, (words.say("ran"), || {}).run_if(is_open));
        } else {
            game.add_systems(SceneSystemGroup, words.say("ran").run_if(is_open));
        }
        game.step();
        assert_eq!(words.take(), ["ran"]);
    }
}

#[test]
fn in_bevys_schedules_only_systems_with_a_priority_are_ordered() {
    let mut game = Game::new(false);
    game.init_resource::<Order>().add_systems(
        Update,
        (
            push::<1>.in_set(Priority(7)).before(push::<2>),
            push::<2>,
            push::<3>.in_set(Priority(8)),
        ),
    );
    assert!(is_ambiguous(&mut game, Update));
}

#[test]
fn commands_are_applied_between_priorities() {
    in_both_kinds(|game, schedule| {
        game.add_systems(
            schedule,
            (count.in_set(Priority(2)), spawn.in_set(Priority(1))),
        );
        assert_eq!(order(game), [1]);
    });
}

#[test]
fn a_shared_sync_point_closes_no_false_cycle() {
    in_both_kinds(|game, schedule| {
        // Bevy gives both chains one sync point, which puts the second `spawn` before `count`.
        game.add_systems(schedule, (spawn, count).chain().in_set(Priority(1)))
            .add_systems(schedule, (spawn, count).chain().in_set(Priority(2)));
        assert_eq!(order(game), [1, 2]);
    });
}

#[test]
fn an_edge_that_ignores_commands_still_does() {
    in_both_kinds(|game, schedule| {
        game.add_systems(
            schedule,
            (spawn, count).chain_ignore_deferred().in_set(Priority(2)),
        )
        .add_systems(schedule, push::<9>.in_set(Priority(1)));
        assert_eq!(order(game), [9, 0]);
    });
}

#[test]
fn a_weak_order_holds_between_systems_that_conflict() {
    in_both_kinds(|game, schedule| {
        game.add_systems(
            schedule,
            (
                push::<3>.in_set(Set(1)),
                push::<2>.in_set(Set(0)),
                push::<1>.in_set(OrderFirst),
            ),
        )
        .configure_sets(schedule, (Set(0), Set(1)).chain_weak().in_set(Priority(0)));
        assert_eq!(order(game), [1, 2, 3]);
    });
}

#[test]
fn neither_a_conflict_nor_a_phase_buffer_adds_a_sync_point() {
    in_both_kinds(|game, schedule| {
        let record = |_: InstantiateCommands| {};
        let own = sync_points(game, schedule);
        game.add_systems(schedule, ((record, record).chain(), record, record));
        assert!(!is_ambiguous(game, schedule));
        game.add_systems(schedule, (|_: Commands, _: ResMut<Order>| {}, count));
        assert_eq!(sync_points(game, schedule), own);
    });
}

#[test]
fn a_rebuild_keeps_the_order_and_takes_in_new_systems() {
    in_both_kinds(|game, schedule| {
        game.add_systems(
            schedule,
            (count.in_set(Priority(30)), spawn.in_set(Priority(10))),
        );
        assert_eq!(order(game), [1]);
        game.add_systems(
            schedule,
            (count.in_set(Priority(0)), spawn.in_set(Priority(20))),
        );
        assert_eq!(order(game), [1, 3]);
        game.get_schedule_mut(schedule)
            .unwrap()
            .set_executor(SingleThreadedExecutor::new());
        game.add_systems(schedule, push::<0>.in_set(OrderLast));
        assert_eq!(order(game), [3, 5, 0]);
    });
}

#[test]
fn an_order_written_after_the_first_build_gets_its_sync_point() {
    let mut game = Game::new(false);
    let spawn = |commands: Commands, _: ResMut<Order>| spawn(commands);
    game.init_resource::<Order>().add_systems(
        LateUpdate,
        (
            spawn.in_set(Set(0)),
            count.in_set(Set(1)),
            push::<9>.in_set(OrderFirst),
        ),
    );
    assert_eq!(order(&mut game), [9, 0]);
    game.configure_sets(LateUpdate, Set(0).before(Set(1)));
    assert_eq!(order(&mut game), [9, 2]);
}

#[test]
fn a_schedule_that_is_created_later_has_priorities_too() {
    #[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
    struct Turn;
    let mut game = Game::new(false);
    game.step()
        .init_resource::<Order>()
        .add_systems(
            Turn,
            (
                push::<2>.in_set(Priority(2)),
                push::<3>.in_set(Priority(3)),
                push::<1>.in_set(Priority(1)),
            ),
        )
        .add_systems(Update, |world: &mut World| world.run_schedule(Turn));
    assert_eq!(order(&mut game), [1, 2, 3]);
}

#[test]
fn an_order_that_contradicts_a_priority_names_both_systems() {
    #[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
    struct Turn;
    let mut game = Game::new(false);
    let chain = (
        push::<1>.in_set(Priority(2)),
        push::<2>,
        push::<3>.in_set(Priority(1)),
    );
    game.add_systems(Turn, chain.chain());
    let message = panic_message(|| game.step().world_mut().run_schedule(Turn));
    assert_says(
        &message,
        &[
            "system 3 of Turn",
            "(priority 1) must run before",
            "system 1 of Turn",
            "change a priority",
        ],
    );

    let mut game = Game::new(false);
    game.add_systems(
        DestroySystemGroup,
        (push::<1>, push::<2>.in_set(OrderFirst)).chain(),
    );
    let message = panic_message(|| game.world_mut().run_schedule(DestroySystemGroup));
    assert_says(
        &message,
        &[
            "of DestroySystemGroup",
            "(OrderFirst, priority 0) must run before",
        ],
    );
}

#[test]
fn two_priorities_on_one_system_are_refused() {
    in_both_kinds(|game, schedule| {
        game.add_systems(schedule, push::<1>.in_set(Priority(1)).in_set(Priority(2)));
        assert_says(
            &panic_message(|| _ = game.step()),
            &["Update", "Keep one `Priority`"],
        );
    });
}

#[test]
fn a_schedule_that_turns_sync_points_off_gets_none_between_priorities() {
    use bevy_ecs::schedule::{ScheduleBuildSettings, ScheduleLabel};

    for label in [Update.intern(), LateUpdate.intern()] {
        // Before the schedule has our build pass, and after.
        for frames in [0, 2] {
            let game = &mut Game::new(false);
            game.step_frames(frames);
            game.edit_schedule(label, |schedule| {
                schedule.set_build_settings(ScheduleBuildSettings {
                    auto_insert_apply_deferred: false,
                    ..Default::default()
                });
            });
            let (counts, seen) = List::pair();
            let seen_exclusively = seen.clone();
            let spawn = |mut commands: Commands| _ = commands.spawn(Tag);
            let count = move |tags: Query<&Tag>| seen.push(tags.count());
            let count_exclusively = move |world: &mut World| {
                seen_exclusively.push(world.query::<&Tag>().iter(world).count());
            };
            let systems = (
                count_exclusively.in_set(Priority(3)),
                count.in_set(Priority(2)),
                spawn.in_set(Priority(1)),
            );
            game.add_systems(label, systems);
            game.step().step();
            assert_eq!(counts.take(), [0, 0, 1, 1], "{label:?}, {frames}");
        }
    }
}
