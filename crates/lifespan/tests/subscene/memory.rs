//! Subscenes that remember.

mod changes;
mod levels;
mod patches;
mod references;
mod saves;
mod support;
