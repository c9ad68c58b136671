#![expect(unsafe_code, reason = "splits a `PassIter` over threads")]

use bevy_ecs::{
    batching::BatchingStrategy,
    query::{IterQueryData, QueryFilter},
};
use bevy_tasks::ComputeTaskPool;

use super::{PassIter, iter::Source};

/// Runs a closure over the entities of a pass, in parallel on the [`ComputeTaskPool`].
pub struct PassParIter<'w, 's, D: IterQueryData, F: QueryFilter> {
    source: Source<'w, 's, D::State, F::State>,
    batching: BatchingStrategy,
}

impl<'w, 's, D: IterQueryData, F: QueryFilter> PassParIter<'w, 's, D, F> {
    /// # Safety
    ///
    /// As for [`PassIter::new`], over the whole pass.
    pub(super) unsafe fn new(source: Source<'w, 's, D::State, F::State>) -> Self {
        Self {
            source,
            // Not every entity of a pass matches, so one batch a thread would balance badly.
            batching: BatchingStrategy::new().batches_per_thread(4),
        }
    }

    /// Sets how the pass is cut into tasks.
    #[must_use]
    pub fn batching_strategy(mut self, batching: BatchingStrategy) -> Self {
        self.batching = batching;
        self
    }

    /// Runs `visit` for each item, in no fixed order.
    pub fn for_each(self, visit: impl Fn(D::Item<'w, 's>) + Send + Sync) {
        self.for_each_init(|| (), |(), item| visit(item));
    }

    /// Like [`Self::for_each`], with a value from `init` for each task.
    pub fn for_each_init<T>(
        self,
        init: impl Fn() -> T + Send + Sync,
        visit: impl Fn(&mut T, D::Item<'w, 's>) + Send + Sync,
    ) {
        let len = self.source.rows.entities.len();
        let source = self.source;
        let run = &move |positions| {
            let mut local = init();
            // SAFETY: `new` has the access for the whole pass, and the ranges do not overlap.
            let items = unsafe { PassIter::<D, F>::new(source, positions) };
            items.for_each(|item| visit(&mut local, item));
        };
        let Some(pool) = ComputeTaskPool::try_get().filter(|pool| pool.thread_num() > 1) else {
            return run(0..len);
        };
        let batch = self
            .batching
            .calc_batch_size(|| len, pool.thread_num())
            .max(1);
        if batch >= len {
            return run(0..len);
        }
        pool.scope(|scope| {
            for start in (0..len).step_by(batch) {
                scope.spawn(async move { run(start..len.min(start + batch)) });
            }
        });
    }
}
