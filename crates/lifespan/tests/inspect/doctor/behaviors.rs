//! "A behavior did not start."

use bevy_ecs::prelude::*;
use bevy_lifespan::{Cause, Harness, HoldReason, Symptom, prelude::*};

use super::*;
use crate::support::*;

#[derive(Component)]
struct Key;

#[derive(Component)]
enum Door {
    Fine,
    Refuses(u32),
    NeverEnds,
}

#[behavior]
impl Door {
    fn attached(&self, _: &Key) -> Attach<Self> {
        match self {
            Self::Fine => Attach::done(),
            Self::Refuses(number) => Attach::refuse(format!("hinge {number} is rusty")),
            Self::NeverEnds => Attach::after(core::future::pending(), |_, ()| {}),
        }
    }
}

fn with_doors() -> Harness {
    let mut game = Harness::default();
    game.add_behavior::<Door>();
    game
}

#[track_caller]
fn reason(game: &mut Harness, door: impl Bundle) -> HoldReason {
    let door = spawn(game, "door", door);
    let is_it = |cause: &Cause| cause.symptom() == Symptom::BehaviorDidNotStart;
    match cause(game.step(), door, is_it) {
        Cause::BehaviorHeld {
            behavior: "Door",
            reason,
            ..
        } => reason,
        other => panic!("{other}"),
    }
}

#[test]
fn a_running_behavior_gets_no_finding() {
    let mut game = with_doors();
    spawn(&mut game, "door", (Door::Fine, Key));
    game.step().assert_no_findings();
}

#[test]
fn type_not_registered() {
    let reason = reason(&mut Harness::default(), (Door::Fine, Key));
    assert_eq!(reason, HoldReason::NotRegistered);
}

#[test]
fn missing_binding() {
    let reason = reason(&mut with_doors(), Door::Fine);
    assert!(matches!(reason, HoldReason::MissingBinding(_)));
    assert_says(reason, "Key");
}

#[test]
fn refused_attach() {
    let reason = reason(&mut with_doors(), (Door::Refuses(1), Key));
    assert_eq!(reason, HoldReason::Refused("hinge 1 is rusty".into()));
}

#[test]
fn set_up_still_running() {
    let reason = reason(&mut with_doors(), (Door::NeverEnds, Key));
    assert_eq!(reason, HoldReason::SettingUp);
}

#[test]
fn a_disabled_ancestor() {
    let mut game = with_doors();
    let house = spawn(&mut game, "house", EntityEnabled::DISABLED);
    let room = spawn(&mut game, "room", ChildOf(house));
    let reason = reason(&mut game, (Door::Fine, Key, ChildOf(room)));
    assert_eq!(reason, HoldReason::DisabledAncestor(house));
}

#[test]
fn many_different_causes_make_a_short_text() {
    let mut game = with_doors();
    for number in 0..50 {
        spawn(&mut game, "door", (Door::Refuses(number), Key));
    }
    let checkup = game.step().world_mut().checkup();
    assert_eq!(checkup.findings().len(), 50);
    assert_eq!(checkup.to_string().lines().nth(21), Some("  - and 30 more"));
}
