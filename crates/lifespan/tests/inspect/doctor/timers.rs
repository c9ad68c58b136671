//! "A timer did not fire."

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_lifespan::{Cause, Harness, Symptom, prelude::*};

use super::*;
use crate::support::*;

fn timed(seconds: f32) -> (Harness, Entity) {
    let mut game = Harness::new(DestroyTimer::<Fuse>::default());
    let bomb = spawn(&mut game, "bomb", Fuse(seconds));
    game.step();
    (game, bomb)
}

#[track_caller]
fn timer_cause(game: &mut Harness, bomb: Entity) -> Cause {
    cause(game.step(), bomb, |c| {
        c.symptom() == Symptom::TimerDidNotFire
    })
}

#[test]
fn no_destroy_timer_for_its_type() {
    #[derive(Component, Countdown)]
    struct Ttl(f32);

    let (mut game, bomb) = timed(9.0);
    game.assert_no_findings();
    game.world_mut().entity_mut(bomb).insert(Ttl(1.0));
    let found = timer_cause(&mut game, bomb);
    assert!(matches!(
        found,
        Cause::TimerMissing {
            countdown: "Ttl",
            ..
        }
    ));
}

#[test]
fn paused() {
    let (mut game, bomb) = timed(9.0);
    pause(&mut game, PauseMode::Gameplay);
    assert!(matches!(
        timer_cause(&mut game, bomb),
        Cause::TimerPaused { .. }
    ));
    assert_says(game.world().explain(bomb), "held by \"menu\"");
}

#[test]
fn hidden() {
    let (mut game, bomb) = timed(9.0);
    game.world_mut().entity_mut(bomb).insert(Disabled);
    assert!(matches!(
        timer_cause(&mut game, bomb),
        Cause::TimerHidden { .. }
    ));
}

#[test]
fn infinite() {
    let (mut game, bomb) = timed(f32::INFINITY);
    assert!(matches!(
        timer_cause(&mut game, bomb),
        Cause::TimerInfinite { .. }
    ));
}

#[test]
fn too_large_to_count_down() {
    let (mut game, bomb) = timed(600_000.0);
    assert!(matches!(
        timer_cause(&mut game, bomb),
        Cause::TimerTooLarge { .. }
    ));
    assert_eq!(game.world().get::<Fuse>(bomb).unwrap().0, 600_000.0);
    timed(200_000.0).0.assert_no_findings();
}
