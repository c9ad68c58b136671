//! Tests of subscenes, levels and saves.

mod assets;
mod bad_files;
mod endings;
mod files;
mod format_2;
mod format_assumptions;
mod guarantee_12_entering_whole;
mod guarantee_12_loads_end;
mod guarantee_12_restores_end;
mod guarantee_13_any_moment;
mod guarantee_13_mid_load;
mod heap;
mod levels;
mod loading;
mod memory;
mod models;
mod options;
mod prefab_files;
mod random;
mod remains;
mod saves;
mod sections;
mod streaming;
mod support;
mod unloading;
