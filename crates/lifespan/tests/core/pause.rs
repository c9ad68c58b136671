use core::time::Duration;

use bevy_time::{Time, Virtual};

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
