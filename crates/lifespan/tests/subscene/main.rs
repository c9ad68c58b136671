//! Tests of subscenes, levels and saves.

mod assets;
mod bad_files;
mod files;
mod format_assumptions;
mod heap;
mod levels;
mod loading;
mod options;
mod random;
mod saves;
mod sections;
mod support;
mod unloading;
