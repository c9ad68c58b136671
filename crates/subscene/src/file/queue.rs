//! The background saves that have yet to land.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy_ecs::prelude::*;
use bevy_tasks::{AsyncComputeTaskPool, TaskPool};

type Work = Box<dyn FnOnce() + Send>;

/// Runs saves one at a time, oldest first.
///
/// Whoever has to wait for them does the work itself, so that waiting cannot depend on a task pool
/// that is busy or that shares the waiting thread.
#[derive(Resource, Clone, Default)]
pub(crate) struct SaveQueue(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// A save stays counted, as `None`, while it runs.
    saves: Mutex<VecDeque<Option<Work>>>,
    turn: Mutex<()>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl SaveQueue {
    pub fn push(&self, work: impl FnOnce() + Send + 'static) {
        let mut saves = lock(&self.0.saves);
        saves.push_back(Some(Box::new(work)));
        let needs_task = saves.len() == 1;
        drop(saves);
        if needs_task {
            let queue = self.clone();
            let pool = AsyncComputeTaskPool::get_or_init(TaskPool::default);
            pool.spawn(async move { queue.run_all() }).detach();
        }
    }

    /// Returns once no save is left.
    pub fn run_all(&self) {
        let _turn = lock(&self.0.turn);
        loop {
            let mut saves = lock(&self.0.saves);
            saves.pop_front_if(|save| save.is_none());
            let Some(work) = saves.front_mut().and_then(Option::take) else {
                return;
            };
            drop(saves);
            work();
        }
    }
}
