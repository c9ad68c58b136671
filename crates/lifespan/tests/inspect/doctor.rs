//! Each test makes a mistake, and gets its finding.

mod behaviors;
mod births;
mod deaths;
mod log;
mod pauses;
mod remains;
mod reports;
mod saves;
mod states;
mod timers;
mod unloads;

use bevy_ecs::prelude::*;
use bevy_lifespan::{Cause, FindingSeverity, Harness, prelude::*};

/// The one cause that `explain` gives for `entity` and `is_it` picks. The checkup must list it for
/// that entity too, unless it is a note.
#[track_caller]
fn cause(game: &mut Harness, entity: Entity, is_it: impl Fn(&Cause) -> bool) -> Cause {
    let explanation = game.world().explain(entity);
    let found: Vec<_> = (explanation.findings.iter())
        .filter(|finding| is_it(&finding.cause))
        .collect();
    let [finding] = found[..] else {
        panic!("expected one such cause in:\n{explanation}");
    };
    let checkup = game.world_mut().checkup();
    let is_listed = checkup.findings().contains(finding);
    let is_note = finding.cause.severity() == FindingSeverity::Note;
    assert_eq!(is_listed, !is_note, "{finding}\nin:\n{checkup}");
    finding.cause.clone()
}

#[track_caller]
fn assert_cause(game: &mut Harness, entity: Entity, expected: Cause) {
    cause(game, entity, |cause| *cause == expected);
}

#[track_caller]
fn assert_no_cause(game: &Harness, entity: Entity, unexpected: Cause) {
    let explanation = game.world().explain(entity);
    let has_it = explanation.causes().any(|cause| *cause == unexpected);
    assert!(!has_it, "{explanation}");
}

fn pause(game: &mut Harness, mode: PauseMode) {
    let mut pause = game.world_mut().resource_mut::<PauseGame>();
    pause.hold("menu", mode);
}
