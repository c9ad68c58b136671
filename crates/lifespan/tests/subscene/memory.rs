//! Subscenes that remember.

mod changes;
mod features;
mod levels;
mod patches;
mod references;
mod saves;
mod support;
