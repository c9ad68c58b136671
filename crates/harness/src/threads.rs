//! Checks that a result does not depend on the number of threads.

use core::{cell::Cell, fmt::Debug, time::Duration};
use std::{
    collections::HashSet,
    env,
    io::Write,
    process::{self, Command},
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread::{self, ThreadId},
};

use bevy_ecs::prelude::*;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

use crate::platform::IS_WEB;

/// Tells a child process which call of the test it serves, and on how many threads.
const ORDER: &str = "BEVY_LIFESPAN_THREAD_RUN";

/// Parts a child's result from what its test prints.
const MARKER: &str = "\n<bevy_lifespan: result>\n";

/// Lines shown on either side of a difference.
const CONTEXT: usize = 4;

/// How long the first thread waits for a second one.
const PATIENCE: Duration = Duration::from_secs(5);

thread_local! {
    /// Each test has a thread of its own, so this counts the calls of one test.
    static CALLS: Cell<usize> = const { Cell::new(0) };
}

/// Shows that a scenario of [`assert_same_on_threads`] did run in parallel.
#[derive(Resource, Clone, Debug)]
pub struct ThreadWitness {
    expects_many: bool,
    seen: Arc<(Mutex<HashSet<ThreadId>>, Condvar)>,
}

impl ThreadWitness {
    /// Notes the calling thread. Call it inside a parallel loop.
    ///
    /// A scenario that calls this fails if it had several threads and only one of them did. The
    /// very first call waits for a second thread, so that a busy machine cannot cause that.
    pub fn note(&self) {
        let (seen, arrival) = &*self.seen;
        let mut seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
        if self.expects_many && seen.insert(thread::current().id()) {
            arrival.notify_all();
            drop(arrival.wait_timeout_while(seen, PATIENCE, |seen| seen.len() < 2));
        }
    }

    fn saw_only_one(&self) -> bool {
        let seen = self.seen.0.lock().unwrap_or_else(PoisonError::into_inner);
        seen.len() == 1
    }
}

/// Runs `scenario` once for each number of compute threads, and asserts that the results print
/// alike with `Debug`.
///
/// Bevy's task pools are global, so each run is a child process that runs the calling test again,
/// up to this call. Call it from a `#[test]`, under `cargo test` or nextest, and build the app
/// inside `scenario`. More than one thread needs the `multi_threaded` feature.
///
/// # Panics
///
/// If two results differ, showing the first lines that do, or if a run fails.
#[track_caller]
pub fn assert_same_on_threads<T: Debug>(
    thread_counts: impl IntoIterator<Item = usize>,
    scenario: impl FnOnce(ThreadWitness) -> T,
) {
    if IS_WEB {
        panic!("a browser has no threads to compare. Run this test natively");
    }
    let call = CALLS.replace(CALLS.get() + 1);
    if let Some((wanted, threads)) = order() {
        if wanted == call {
            serve(threads, scenario);
        }
        return;
    }
    let counts: Vec<_> = thread_counts.into_iter().collect();
    assert!(
        counts.len() > 1 && !counts.contains(&0),
        "give two or more numbers of threads, none of them zero, not {counts:?}"
    );
    let expected = run_child(call, counts[0]);
    for &threads in &counts[1..] {
        let found = run_child(call, threads);
        if found != expected {
            panic!("{}", difference((counts[0], &expected), (threads, &found)));
        }
    }
}

/// In a child process, the call to serve and the number of threads.
fn order() -> Option<(usize, usize)> {
    let order = env::var(ORDER).ok()?;
    let (call, threads) = order.split_once(' ')?;
    Some((call.parse().ok()?, threads.parse().ok()?))
}

fn serve<T: Debug>(threads: usize, scenario: impl FnOnce(ThreadWitness) -> T) -> ! {
    let pool = ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(threads).build());
    assert!(
        pool.thread_num() == threads,
        "the compute pool has {} threads, not {threads}. Turn on the `multi_threaded` feature, \
         and build no app before the scenario",
        pool.thread_num(),
    );
    let witness = ThreadWitness {
        expects_many: threads > 1,
        seen: Arc::default(),
    };
    let result = scenario(witness.clone());
    assert!(
        !witness.saw_only_one(),
        "only one of {threads} threads did any work. Give the parallel loop more entities"
    );
    // The lock is kept to the end, so that no other thread prints into the result.
    let mut out = std::io::stdout().lock();
    let written = write!(out, "{MARKER}{result:#?}").and_then(|()| out.flush());
    process::exit(i32::from(written.is_err()));
}

#[track_caller]
fn run_child(call: usize, threads: usize) -> String {
    let current = thread::current();
    let test = (current.name().filter(|&name| name != "main"))
        .expect("call `assert_same_on_threads` on the thread of a `#[test]`");
    let output = env::current_exe()
        .and_then(|tests| {
            Command::new(tests)
                .args([test, "--exact", "--nocapture", "--include-ignored"])
                .env(ORDER, format!("{call} {threads}"))
                .output()
        })
        .expect("the test program could not be started again");
    let printed = String::from_utf8_lossy(&output.stdout);
    match printed.split_once(MARKER) {
        Some((_, result)) if output.status.success() => result.to_owned(),
        _ => panic!(
            "`{test}` gave no result on {threads} thread(s):\n{printed}\n{}",
            String::from_utf8_lossy(&output.stderr),
        ),
    }
}

fn difference(first: (usize, &str), second: (usize, &str)) -> String {
    let pairs = first.1.lines().zip(second.1.lines());
    let same = pairs.take_while(|(a, b)| a == b).count();
    let mut message = format!(
        "the result depends on the number of threads, from line {}",
        same + 1
    );
    for (threads, result) in [first, second] {
        message += &format!("\non {threads} thread(s):");
        let lines = result.lines().enumerate().take(same + CONTEXT + 1);
        for (index, line) in lines.skip(same.saturating_sub(CONTEXT)) {
            let pointer = if index == same { '>' } else { ' ' };
            message += &format!("\n{pointer} {:>6} | {line}", index + 1);
        }
    }
    message
}
