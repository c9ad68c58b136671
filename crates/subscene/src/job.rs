//! Work on a task pool whose result the frame polls.

use core::panic::AssertUnwindSafe;

use bevy_ecs::prelude::*;
use bevy_tasks::{
    AsyncComputeTaskPool, Task, TaskPool, block_on, futures::now_or_never, futures_lite::FutureExt,
};
use crossbeam_channel::Receiver;

use crate::{error::LoadError, platform::IS_WEB, settings::SubSceneSettings};

/// Reading that goes on in the background. Dropping it cancels it.
pub(crate) struct Job<T> {
    result: Receiver<Result<T, LoadError>>,
    _task: Option<Task<()>>,
}

impl<T: Send + 'static> Job<T> {
    /// Starts `work`, or finishes it now if loads are blocking. A panic counts as a failure.
    pub fn start(
        world: &World,
        work: impl Future<Output = Result<T, LoadError>> + bevy_tasks::ConditionalSend + 'static,
    ) -> Self {
        let blocking = SubSceneSettings::of(world).blocking;
        let (sender, result) = crossbeam_channel::bounded(1);
        let mut run = Box::pin(async move {
            let work = AssertUnwindSafe(work).catch_unwind();
            let outcome = if IS_WEB && blocking {
                now_or_never(work).unwrap_or_else(|| Ok(Err(LoadError::cannot_block())))
            } else {
                work.await
            };
            // Nobody listens if the load was cancelled meanwhile.
            let _ = sender.send(outcome.unwrap_or_else(|panic| Err(LoadError::from_panic(panic))));
        });
        let task = if blocking {
            block_on(run);
            None
        } else if IS_WEB && now_or_never(&mut run).is_some() {
            // It would get this same thread, but not before a `Harness` had run all its frames.
            None
        } else {
            Some(pool().spawn(run))
        };
        Self {
            result,
            _task: task,
        }
    }

    /// The result, once.
    pub fn poll(&self) -> Option<Result<T, LoadError>> {
        if self.result.is_empty() {
            run_local_tasks();
        }
        self.result.try_recv().ok()
    }
}

pub(crate) fn drop_in_background(value: impl Send + 'static) {
    pool().spawn(async move { drop(value) }).detach();
}

/// Without threads, a task that has had to wait goes on only when this thread runs it, and an app
/// may lack the `TaskPoolPlugin` that would.
fn run_local_tasks() {
    #[cfg(not(target_arch = "wasm32"))]
    pool().with_local_executor(|executor| (0..100).all(|_| executor.try_tick()));
}

fn pool() -> &'static AsyncComputeTaskPool {
    AsyncComputeTaskPool::get_or_init(TaskPool::default)
}
