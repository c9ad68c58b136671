//! Drives the whole library with random operations, beside a plain model of its rules.
//!
//! After each frame the two must agree on every entity and on all that happened to it. Set
//! `MODEL_OPERATIONS` for a longer run, and `MODEL_SEED` for another one.

mod game;
mod operation;
mod reference;
mod thing;

use core::{cell::Cell, fmt::Debug};
use std::collections::BTreeMap;

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{game::Game, operation::Operation, reference::Model, thing::Id};

/// Operations in one game, on average.
const GAME_LENGTH: u64 = 150;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| {
        (text.parse()).unwrap_or_else(|_| panic!("{name} must be a whole number, not {text:?}"))
    })
}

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
    let wanted = setting("MODEL_OPERATIONS", 5_000);
    let mut runner = TestRunner::new(Config {
        cases: wanted.div_ceil(GAME_LENGTH).try_into().unwrap_or(u32::MAX),
        rng_seed: RngSeed::Fixed(setting("MODEL_SEED", 1)),
        failure_persistence: None,
        max_shrink_iters: 1000,
        ..Config::default()
    });
    let games = (
        any::<bool>(),
        vec(Operation::any(), 0..=2 * GAME_LENGTH as usize),
    );
    let totals = Cell::new((0, 0));
    let result = runner.run(&games, |(hides_sparsely, operations)| {
        let frames = play(hides_sparsely, &operations)?;
        totals.update(|totals| (totals.0 + operations.len(), totals.1 + frames));
        Ok(())
    });
    if let Err(error) = result {
        panic!("{error:?}");
    }
    let (operations, frames) = totals.get();
    println!("{operations} operations, compared after {frames} frames and shutdowns");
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
