//! The delays and intervals of a clean-up scope.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use crate::probe::*;

const FRAME: f32 = 1.0 / 64.0;

/// Starts its timers in `start`.
#[derive(Component)]
struct Clock(fn(CleanupScope));

#[behavior]
impl Clock {
    fn start(&self, scope: CleanupScope) {
        self.0(scope);
    }
}

fn say(word: &'static str) -> impl Fn(ResMut<Log>) {
    move |mut log| log.note(Entity::PLACEHOLDER, "", word)
}

fn clock(start: fn(CleanupScope)) -> (Harness, Entity) {
    let mut game = game(|app| app.add_behavior::<Clock>());
    let entity = game.spawn(Clock(start));
    (game, entity)
}

/// What each of the next frames says.
fn frames<const N: usize>(game: &mut Harness) -> [String; N] {
    [(); N].map(|()| game.step().steps().concat())
}

#[test]
fn a_delay_runs_once_and_an_interval_again_earliest_first() {
    let (mut game, _) = clock(|scope| {
        scope.after(3.0 * FRAME, say("c"));
        scope.every(2.0 * FRAME, say("e"));
        scope.after(2.5 * FRAME, say("b"));
        scope.after(FRAME, say("x")).cancel();
    });
    assert_eq!(frames(&mut game), ["", "e", "bc", "e", "", "e"]);
}

#[test]
fn an_interval_catches_up_within_its_limit_and_does_not_drift() {
    let (mut game, _) = clock(|scope| _ = scope.every(0.1, say("e")));
    let mut runs = |millis| game.step_by(Duration::from_millis(millis)).steps().len();
    assert_eq!([100, 250, 49, 1].map(&mut runs), [1, 2, 0, 1]);

    let (mut game, _) = clock(|scope| _ = scope.every(0.000_01, say("e")));
    assert_eq!(frames(&mut game).map(|runs| runs.len()), [100, 100]);
}

#[test]
fn the_time_stands_still_in_either_pause() {
    for mode in [PauseMode::Gameplay, PauseMode::Full] {
        let (mut game, _) = clock(|scope| {
            scope.after(3.0 * FRAME, say("a"));
            scope.every(0.0, say("e"));
        });
        assert_eq!(frames(&mut game), ["e"]);
        game.world_mut()
            .resource_mut::<PauseGame>()
            .hold("test", mode);
        assert_eq!(frames(&mut game), [""; 5]);
        game.world_mut().resource_mut::<PauseGame>().release("test");
        assert_eq!(frames(&mut game), ["e", "ea", "e"]);
    }
}

#[test]
fn nothing_runs_once_the_scope_has_ended() {
    let ends: [fn(EntityWorldMut); 5] = [
        |mut entity| _ = entity.destroy(),
        |mut entity| _ = entity.detach_behavior::<Clock>(),
        |mut entity| _ = entity.remove_behavior::<Clock>(),
        |mut entity| _ = entity.remove::<Clock>(),
        |entity| entity.despawn(),
    ];
    for end in ends {
        let (mut game, entity) = clock(|scope| {
            scope.after(2.0 * FRAME, say("a"));
            scope.every(FRAME, say("e"));
        });
        assert_eq!(frames(&mut game), ["e"]);
        end(game.entity(entity));
        assert_eq!(frames(&mut game), [""; 3]);
    }
}

#[test]
fn a_timer_that_ends_its_scope_stops_those_that_are_due_with_it() {
    let (mut game, _) = clock(|scope| {
        scope.every(
            FRAME / 4.0,
            |clock: Single<Entity, With<Clock>>, mut commands: Commands| {
                commands.entity(*clock).despawn();
            },
        );
        scope.every(FRAME / 4.0, say("e"));
    });
    assert_eq!(frames(&mut game), [""; 2]);
}

#[test]
fn zero_negative_and_nan_mean_at_once_and_infinity_never() {
    let (mut game, _) = clock(|scope| {
        for seconds in [
            0.0,
            -1.0,
            f32::NAN,
            f32::NEG_INFINITY,
            f32::INFINITY,
            f32::MAX,
        ] {
            scope.after(seconds, say("a"));
            scope.every(seconds, say("e"));
        }
    });
    assert_eq!(frames(&mut game), ["aeaeaeae", "eeee", "eeee"]);
}

#[test]
fn a_panic_costs_no_other_timer_its_turn() {
    let (mut game, _) = clock(|scope| {
        scope.every(FRAME, || assert!(!std::hint::black_box(true)));
        scope.after(FRAME, || -> Result { Err("the alarm is broken".into()) });
        scope.every(FRAME, say("e"));
    });
    game.collect_errors();
    assert_eq!(frames(&mut game), ["e", "e"]);
    assert_eq!(errors_with("a scope's timer panicked"), 2);
    assert_eq!(errors_with("the alarm is broken"), 1);
}

#[test]
fn a_timer_that_begins_a_pause_holds_back_those_that_are_due_with_it() {
    let (mut game, _) = clock(|scope| {
        scope.after(FRAME, |mut pause: ResMut<PauseGame>| {
            pause.hold("test", PauseMode::Gameplay)
        });
        scope.after(FRAME, say("a"));
    });
    assert_eq!(frames(&mut game), [""; 3]);
    game.world_mut().resource_mut::<PauseGame>().release("test");
    assert_eq!(frames::<3>(&mut game).concat(), "a");
}

#[test]
fn a_pause_that_begins_just_before_the_timers_costs_them_no_time() {
    let (mut game, _) = clock(|scope| _ = scope.every(FRAME, say("e")));
    let hold = |mut pause: ResMut<PauseGame>| pause.hold("test", PauseMode::Gameplay);
    game.add_systems(
        BeginSimulationSystemGroup,
        hold.run_if(run_once).in_set(Priority(-1)),
    );
    assert_eq!(frames(&mut game), [""; 3]);
    game.world_mut().resource_mut::<PauseGame>().release("test");
    let runs = frames::<3>(&mut game).concat().len();
    let time = game
        .world()
        .resource::<bevy_time::Time<bevy_time::Virtual>>();
    assert_eq!(Harness::FRAME * runs as u32, time.elapsed());
}
