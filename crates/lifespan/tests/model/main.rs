//! Drives the whole library with random operations, beside two models of its rules.
//!
//! The first predicts every entity and all that happens to it, frame by frame. The second, `mixed`,
//! adds the features that leave more open. Set `MODEL_OPERATIONS` for a longer run of each, and
//! `MODEL_SEED` for another one.

mod game;
mod mixed;
mod operation;
mod random;
mod reference;
mod thing;

use core::fmt::Debug;
use std::collections::BTreeMap;

use proptest::prelude::*;

use crate::{game::Game, operation::Operation, reference::Model, thing::Id};

fn compare<T: Debug + PartialEq>(
    game: &BTreeMap<Id, T>,
    model: &BTreeMap<Id, T>,
    frame: u64,
) -> Result<(), TestCaseError> {
    for id in game.keys().chain(model.keys()) {
        let (found, wanted) = (game.get(id), model.get(id));
        prop_assert!(
            found == wanted,
            "in frame {frame}, {id:?} has {found:?}, and in the model {wanted:?}"
        );
    }
    Ok(())
}

/// Returns how many frames it ran.
fn play(hides_sparsely: bool, operations: &[Operation]) -> Result<u64, TestCaseError> {
    let (mut game, mut model) = (Game::new(hides_sparsely), Model::default());
    let mut frames = 0;
    for operation in operations.iter().chain([&Operation::ShutDown]) {
        for action in operation.actions(&model) {
            game.apply(&action);
            model.apply(&action);
            if action.runs_rounds() {
                frames += 1;
                compare(&game.take_history().0, &model.take_history().0, frames)?;
                compare(&game.facts(), &model.facts(), frames)?;
            }
        }
    }
    Ok(frames)
}

#[test]
fn the_library_agrees_with_the_model() {
    let games = (any::<bool>(), Operation::any());
    random::play_games(150, games, |hides_sparsely, operations| {
        play(hides_sparsely, operations).map_err(|fault| fault.to_string())
    });
}

#[test]
fn each_request_and_each_entity_gets_what_it_is_owed() {
    let games = (mixed::Options::any(), mixed::Operation::any());
    let mut reached = mixed::Reached::default();
    random::play_games(400, games, |options, operations| {
        mixed::play(options, operations, &mut reached)
    });
    println!("{reached:?}");
    assert!(reached.is_all(), "the games were too few or too tame");
}

#[test]
fn a_birth_after_a_restore_lets_its_unload_finish_in_that_frame() {
    use Operation::{Frame, Load, Restore, Save};
    let unload = [Load(1, true), Frame, Load(1, false)];
    let spawn = Operation::Spawn {
        way: operation::Way::World,
        kind: operation::Kind::Living,
        parent: None,
    };
    play(false, &[&unload[..], &[spawn, Save, Restore]].concat()).unwrap();
}

/// Too long a sequence for chance to find soon.
#[test]
fn a_save_taken_while_a_restored_subscene_empties() {
    use Operation::{Frame, Load, Restore, Save};
    let unload = [Load(0, true), Frame, Load(0, false), Save, Restore];
    let load_again = [Load(0, true), Save, Restore, Frame, Frame];
    play(false, &[unload, load_again].concat()).unwrap();
}
