use core::time::Duration;

use bevy_app::AppLabel;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy_time::{Fixed, Time, Virtual};

use crate::support::*;

const MODES: [PauseMode; 2] = [PauseMode::Gameplay, PauseMode::Full];
const HOUR: Duration = Duration::from_secs(3600);

fn elapsed(game: &Game) -> Duration {
    game.world().resource::<Time<Virtual>>().elapsed()
}

#[test]
fn each_mode_stops_what_it_should() {
    on_both_paths(|game| {
        let words = List::default();
        game.add_systems(InitializeSystemGroup, words.say("initialize"))
            .add_systems(BeginSimulationSystemGroup, words.say("begin"))
            .add_systems(FixedUpdate, words.say("fixed"))
            .add_systems(
                Update,
                (
                    words.say("update"),
                    words.say("opted in").run_if(not_paused),
                )
                    .chain(),
            )
            .add_systems(
                LateUpdate,
                (
                    words.say("late"),
                    words.say("opted out").in_set(IgnorePause),
                )
                    .chain(),
            );
        let timer = game.spawn(Fuse(1.0));
        game.pause().hold("menu", PauseMode::Gameplay);
        game.step();
        assert_eq!(
            words.take(),
            ["initialize", "begin", "update", "late", "opted out"]
        );
        game.pause().hold("menu", PauseMode::Full);
        game.spawn(());
        game.step();
        assert_eq!(words.take(), ["update", "opted out"]);
        assert_eq!(
            (elapsed(game), game.get(timer)),
            (Duration::ZERO, Some(&Fuse(1.0)))
        );
        game.pause().release("menu");
        game.step();
        assert_eq!(
            words.take(),
            [
                "initialize",
                "begin",
                "fixed",
                "update",
                "opted in",
                "late",
                "opted out"
            ]
        );
    });
}

#[test]
fn a_full_pause_initializes_only_what_opted_out_and_the_rest_afterwards() {
    on_both_paths(|game| {
        game.world_mut()
            .spawn_batch(vec![Lifecycle::default(); 30_000]);
        game.step().born();
        game.pause().hold("loading", PauseMode::Full);
        let (waiting, spinner) = (game.spawn(Tag), game.spawn(IgnorePause));
        assert_eq!(game.step().step().born(), [spinner]);
        game.pause().release("loading");
        assert_eq!(game.step().born(), [waiting]);
    });
}

#[test]
fn holders_do_not_unpause_each_other_and_the_strongest_mode_holds() {
    on_both_paths(|game| {
        let screen = game.spawn(IgnorePause);
        game.pause().hold("menu", PauseMode::Gameplay);
        game.pause().hold("menu", PauseMode::Gameplay);
        game.pause().hold(screen, PauseMode::Full);
        assert!(!game.step().pause().release("nobody"));
        assert_eq!(game.pause().mode(), Some(PauseMode::Full));
        assert_eq!(
            game.mark(screen).step().pause().mode(),
            Some(PauseMode::Gameplay)
        );
        assert_eq!(elapsed(game), Duration::ZERO);
        assert!(game.pause().release("menu"));
        assert_eq!(elapsed(game.step()), Harness::FRAME);
    });
}

#[test]
fn a_pause_taken_before_the_fixed_steps_stops_those_of_that_frame() {
    on_both_paths(|game| {
        let words = List::default();
        game.add_systems(PreUpdate, |mut pause: ResMut<PauseGame>| {
            pause.hold("menu", PauseMode::Gameplay)
        })
        .add_systems(FixedUpdate, words.say("fixed"));
        game.step();
        assert!(words.take().is_empty());
    });
}

#[test]
fn a_system_that_pauses_stops_the_later_ones_of_its_stage() {
    on_both_paths(|game| {
        let words = List::default();
        let pause = |mut pause: ResMut<PauseGame>| pause.hold("menu", PauseMode::Full);
        game.add_systems(
            LateUpdate,
            ((|| {}, || {}, pause).chain(), words.say("ran")),
        );
        game.step();
        assert!(words.take().is_empty());
    });
}

#[test]
fn a_clock_that_the_game_stopped_itself_stays_stopped() {
    on_both_paths(|game| {
        game.world_mut().resource_mut::<Time<Virtual>>().pause();
        game.pause().hold("menu", PauseMode::Gameplay);
        game.step().pause().release("menu");
        assert_eq!(elapsed(game.step()), Duration::ZERO);
    });
}

#[test]
fn an_hour_of_pause_leaves_no_debt_and_an_hour_long_frame_is_bounded() {
    for mode in MODES {
        on_both_paths(|game| {
            let steps = List::default();
            game.add_systems(FixedUpdate, steps.say("fixed"));
            game.pause().hold("menu", mode);
            game.step_by(HOUR);
            game.pause().release("menu");
            game.step();
            assert_eq!((steps.take().len(), elapsed(game)), (1, Harness::FRAME));
            game.step_by(HOUR);
            assert_eq!(steps.take().len(), 16);
        });
    }
}

#[test]
fn queues_stay_bounded_and_timers_stand_still_for_1000_paused_frames() {
    #[derive(Message)]
    struct Ping;
    fn churn(
        all: Query<Entity, With<Value>>,
        mut buffer: InstantiateCommands,
        mut pings: MessageWriter<Ping>,
    ) {
        all.iter().for_each(|entity| buffer.destroy(entity));
        buffer.spawn((Lifecycle::default(), Value(0)));
        pings.write(Ping);
    }
    for mode in MODES {
        on_both_paths(|game| {
            game.add_message::<Ping>().add_systems(Update, churn);
            let timer = game.spawn(Fuse(0.0));
            game.pause().hold("menu", mode);
            game.step_frames(1000);
            assert!(game.world().resource::<Messages<Ping>>().len() <= 2);
            assert_eq!((game.values().len(), game.exists(timer)), (1, true));
        });
    }
}

#[test]
fn a_phase_in_a_gameplay_stage_plays_in_a_full_pause() {
    struct Later;
    impl Phase for Later {}

    on_both_paths(|game| {
        let record = |mut buffer: PhaseCommands<Later>| _ = buffer.spawn(Value(1));
        game.add_phase::<Later>(LateUpdate)
            .add_systems(Update, record);
        game.pause().hold("menu", PauseMode::Full);
        assert_eq!(game.step().values(), [1]);
    });
}

/// Holds the pause in `schedule` for as long as the test asks.
fn hold_in(game: &mut Game, schedule: impl ScheduleLabel) {
    let follow = |wanted: Res<WantsPause>, mut pause: ResMut<PauseGame>| {
        if wanted.0 {
            pause.hold("menu", PauseMode::Gameplay);
        } else {
            pause.release("menu");
        }
    };
    game.insert_resource(WantsPause(false))
        .add_systems(schedule, follow);
}

#[derive(Resource)]
struct WantsPause(bool);

/// Every schedule of a frame that a game may pause from.
fn pausing_schedules() -> [InternedScheduleLabel; 9] {
    [
        First.intern(),
        PreUpdate.intern(),
        BeforeSceneSystemGroup.intern(),
        SceneSystemGroup.intern(),
        BeginSimulationSystemGroup.intern(),
        RunFixedMainLoop.intern(),
        FixedUpdate.intern(),
        Update.intern(),
        Last.intern(),
    ]
}

#[test]
fn all_clocks_agree_wherever_holds_are_taken() {
    for schedule in pausing_schedules() {
        let game = &mut Game::new(false);
        hold_in(game, schedule);
        let (early, late) = (List::default(), List::default());
        let note = |list: List<_>| move |time: Res<Time>| list.push((time.delta(), time.elapsed()));
        game.add_systems(PreUpdate, note(early.clone()))
            .add_systems(PostUpdate, note(late.clone()));
        let timer = game.spawn(Fuse(100.0));
        for turn in 0..64 {
            game.insert_resource(WantsPause(true));
            game.step_by(Harness::FRAME * (1 + turn % 3));
            game.step_frames(turn % 4);
            game.insert_resource(WantsPause(false));
            // A system of a fixed step cannot end the pause that stops it.
            if turn % 2 == 0 || schedule == FixedUpdate.intern() {
                game.pause().release("menu");
            }
            game.step_frames(1 + turn % 5);
        }
        let elapsed = elapsed(game.step().step());
        assert!(elapsed > Harness::FRAME * 128, "{schedule:?}");
        let fixed = game.world().resource::<Time<Fixed>>().elapsed();
        let counted = Duration::from_secs_f32(100.0 - game.get::<Fuse>(timer).unwrap().0);
        assert_eq!((fixed, counted), (elapsed, elapsed), "{schedule:?}");
        for readings in [early.take(), late.take()] {
            let sum: Duration = readings.iter().map(|&(delta, _)| delta).sum();
            assert_eq!(sum, elapsed, "{schedule:?}");
            assert!(readings.is_sorted_by_key(|&(_, elapsed)| elapsed));
        }
    }
}

#[test]
fn a_hold_in_a_fixed_step_puts_the_frames_other_steps_off_until_the_release() {
    let game = &mut Game::new(false);
    let steps = List::default();
    let hold = |mut pause: ResMut<PauseGame>| pause.hold("hit", PauseMode::Gameplay);
    game.add_systems(FixedUpdate, (steps.say("fixed"), hold.run_if(run_once)));
    game.step_by(Harness::FRAME * 17 / 2);
    game.step_frames(5);
    assert_eq!(steps.take().len(), 1);
    let fixed = game.world().resource::<Time<Fixed>>();
    assert_eq!(fixed.overstep_fraction(), 0.5);

    game.pause().release("hit");
    game.step();
    assert_eq!(steps.take().len(), 7);
    game.step();
    assert_eq!(steps.take().len(), 1);
}

#[test]
fn a_frame_that_was_cut_waits_for_a_clock_that_the_game_stopped_itself() {
    let game = &mut Game::new(false);
    let steps = List::default();
    let stop_both = |mut time: ResMut<Time<Virtual>>, mut pause: ResMut<PauseGame>| {
        time.pause();
        pause.hold("menu", PauseMode::Gameplay);
    };
    game.add_systems(PreUpdate, stop_both.run_if(run_once))
        .add_systems(FixedUpdate, steps.say("fixed"));
    game.step().pause().release("menu");
    game.step_frames(3);
    assert!(steps.take().is_empty());
    game.world_mut().resource_mut::<Time<Virtual>>().unpause();
    assert_eq!(elapsed(game.step()), Harness::FRAME * 2);
    assert_eq!(steps.take().len(), 2);
}

#[derive(Message)]
struct Jump(u32);

#[test]
fn messages_for_the_fixed_steps_arrive_once_after_a_pause_and_other_queues_stay_bounded() {
    #[derive(Message)]
    struct Ping;
    let schedules = pausing_schedules();
    let pairs = [PreUpdate.intern(), Update.intern()].map(|w| schedules.map(|h| (w, h)));
    let cases = pairs.into_iter().flatten();
    for ((writes_in, holds_in), is_named) in cases.flat_map(|case| [(case, false), (case, true)]) {
        let game = &mut Game::new(false);
        if is_named {
            game.add_plugins(KeepInPausePlugin::<Jump>::default());
        }
        hold_in(game, holds_in);
        let (read, seen) = List::pair();
        // The pause begins in the third frame.
        let written = if is_named { 1..=4 } else { 3..=4 };
        let expected: Vec<_> = written.clone().collect();
        let write = move |mut jumps: MessageWriter<Jump>, mut count: Local<u32>| {
            *count += 1;
            if written.contains(&*count) {
                jumps.write(Jump(*count));
            }
        };
        let ping = |mut pings: MessageWriter<Ping>| _ = pings.write(Ping);
        let jump = move |mut jumps: MessageReader<Jump>| seen.extend(jumps.read().map(|j| j.0));
        game.add_message::<Jump>()
            .add_message::<Ping>()
            .add_systems(writes_in, (write, ping))
            .add_systems(FixedUpdate, jump);
        game.step_frames(2);
        game.insert_resource(WantsPause(true));
        game.step_frames(50);
        assert!(game.world().resource::<Messages<Ping>>().len() <= 2);
        game.insert_resource(WantsPause(false));
        game.pause().release("menu");
        game.step_frames(5);
        assert_eq!(read.take(), expected, "{writes_in:?}, {holds_in:?}");
        assert!(game.world().resource::<Messages<Jump>>().is_empty());
    }
}

#[test]
fn a_run_condition_of_a_fixed_schedule_that_has_never_run_gets_its_message() {
    let game = &mut Game::new(false);
    let words = List::default();
    game.add_message::<Jump>()
        .add_systems(FixedLast, words.say("jump").run_if(on_message::<Jump>));
    game.world_mut().write_message(Jump(1));
    game.pause().hold("loading", PauseMode::Full);
    game.step_frames(10);
    game.pause().release("loading");
    game.step_frames(3);
    assert_eq!(words.take(), ["jump"]);
}

#[test]
fn a_resource_with_the_layout_of_a_queue_is_unchanged_by_a_pause() {
    #[derive(Resource, Clone, Default)]
    struct Lists([Vec<u32>; 3]);
    assert_eq!(size_of::<Lists>(), size_of::<Messages<Jump>>());

    let game = &mut Game::new(false);
    let words = List::default();
    game.insert_resource(Lists([vec![1], vec![2], vec![3]]))
        .add_systems(FixedUpdate, |_: Res<Lists>| {})
        .add_systems(
            Update,
            words.say("changed").run_if(resource_changed::<Lists>),
        );
    game.step().pause().hold("menu", PauseMode::Gameplay);
    game.step_frames(5);
    assert_eq!(words.take(), ["changed"]);
    assert_eq!(game.world().resource::<Lists>().0, [[1], [2], [3]]);
}

#[test]
fn an_exit_from_the_extract_of_a_sub_app_shuts_down_once_in_that_frame() {
    #[derive(AppLabel, Clone, Debug, PartialEq, Eq, Hash)]
    struct Renderer(u8);

    let words = List::default();
    let mut app = App::new();
    app.add_plugins((bevy_time::TimePlugin, LifecyclePlugins))
        .add_systems(DestroySystemGroup, words.say("died"));
    for (label, fails) in [(0, false), (1, true), (2, false)] {
        let mut renderer = SubApp::new();
        renderer.set_extract(move |main, _| {
            if fails {
                main.write_message(AppExit::error());
            }
        });
        app.insert_sub_app(Renderer(label), renderer);
    }
    app.world_mut().spawn(Lifecycle::default());
    assert_eq!((app.run(), words.take()), (AppExit::error(), vec!["died"]));
}
