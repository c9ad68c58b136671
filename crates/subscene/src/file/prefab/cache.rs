//! The prefab files that have been read, shared between all loads.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use async_lock::OnceCell;
use bevy_ecs::prelude::*;

use super::file::CheckedFile;

#[derive(Resource, Clone, Default)]
pub(in crate::file) struct PrefabCache(Arc<Mutex<State>>);

/// One reading of a file. The loads that need it meanwhile wait for that, and for no other file.
pub(super) type Reading = OnceCell<Arc<CheckedFile>>;

#[derive(Default)]
struct State {
    /// A file joins once all that it leads to is sound, so a retry reads a faulty one again.
    files: HashMap<String, Arc<CheckedFile>>,
    /// Each lasts while a load holds it.
    readings: HashMap<String, Weak<Reading>>,
    watched: HashSet<String>,
    newly_watched: Vec<String>,
}

impl PrefabCache {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A reading that has the cached file, or else the one that is under way, or else a new one.
    pub(super) fn reading(&self, path: &str) -> Arc<Reading> {
        let mut state = self.state();
        if let Some(file) = state.files.get(path) {
            return Arc::new(file.clone().into());
        }
        let shared = state.readings.entry(path.to_owned()).or_default();
        shared.upgrade().unwrap_or_else(|| {
            let new = Arc::default();
            *shared = Arc::downgrade(&new);
            new
        })
    }

    /// Caches `file`, unless a reload has been quicker.
    pub(super) fn keep(&self, file: &Arc<CheckedFile>) {
        let mut state = self.state();
        if state.readings.remove(&file.path).is_some() {
            (state.files.entry(file.path.clone())).or_insert_with(|| file.clone());
        }
    }

    pub(super) fn replace(&self, file: &Arc<CheckedFile>) {
        self.state().files.insert(file.path.clone(), file.clone());
    }

    pub fn remove(&self, path: &str) {
        let mut state = self.state();
        state.files.remove(path);
        state.readings.remove(path);
    }

    pub(super) fn watch(&self, path: &str) {
        let mut state = self.state();
        if !state.watched.contains(path) {
            state.watched.insert(path.to_owned());
            state.newly_watched.push(path.to_owned());
        }
    }

    pub fn unwatch(&self, path: &str) {
        self.state().watched.remove(path);
    }

    pub fn is_watched(&self, path: &str) -> bool {
        self.state().watched.contains(path)
    }

    /// The files that loads have asked to be watched since the last call.
    pub fn take_newly_watched(&self) -> Vec<String> {
        core::mem::take(&mut self.state().newly_watched)
    }
}
