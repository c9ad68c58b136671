//! Plays random games, and shortens one that fails.

use core::{fmt::Debug, time::Duration};
use std::time::Instant;

use proptest::{
    collection::vec,
    prelude::*,
    strategy::ValueTree,
    test_runner::{Config, RngSeed, TestRunner},
};

const TIME_TO_SHORTEN: Duration = Duration::from_secs(30);

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| {
        (text.parse()).unwrap_or_else(|_| panic!("{name} must be a whole number, not {text:?}"))
    })
}

/// Plays games of about `length` steps, until `MODEL_OPERATIONS` have been played. `play` returns
/// how many frames it ran.
pub fn play_games<Options: Copy + Debug, Step: Clone + Debug>(
    length: usize,
    (options, step): (impl Strategy<Value = Options>, impl Strategy<Value = Step>),
    mut play: impl FnMut(Options, &[Step]) -> Result<u64, String>,
) {
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(setting("MODEL_SEED", 1)),
        ..Config::default()
    });
    let games = (options, vec(step, 0..=2 * length));
    let wanted = setting("MODEL_OPERATIONS", 5_000);
    let (mut operations, mut frames) = (0, 0);
    while operations < wanted {
        let (options, steps) = games.new_tree(&mut runner).unwrap().current();
        let before = operations;
        operations += steps.len() as u64;
        match play(options, &steps) {
            Ok(played) => frames += played,
            Err(fault) => {
                let (steps, fault) = shorten(steps, fault, |steps| play(options, steps).err());
                panic!("after {before} operations: {fault}\n{options:?}\n{steps:?}");
            }
        }
        if operations >= wanted || before / 50_000 != operations / 50_000 {
            println!("{operations} operations in {frames} frames");
        }
    }
}

/// Leaves out ever smaller runs of steps. Proptest would replay a long game once for each step.
fn shorten<Step: Clone>(
    mut steps: Vec<Step>,
    mut fault: String,
    mut fault_of: impl FnMut(&[Step]) -> Option<String>,
) -> (Vec<Step>, String) {
    let start = Instant::now();
    let mut run = steps.len();
    while run > 1 {
        run = run.div_ceil(2);
        let mut end = steps.len();
        while end > 0 && start.elapsed() < TIME_TO_SHORTEN {
            let from = end.saturating_sub(run);
            let shorter = [&steps[..from], &steps[end..]].concat();
            if let Some(found) = fault_of(&shorter) {
                (steps, fault) = (shorter, found);
            }
            end = from;
        }
    }
    (steps, fault)
}
