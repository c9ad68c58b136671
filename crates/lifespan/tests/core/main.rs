//! Tests of the core: flags, groups, buffers, timers, prefabs, pause and watches.
//!
//! Each guarantee has a module, whose tests cover its clauses.

mod ambiguity;
mod bevy_assumptions;
mod buffers;
mod enableable;
mod failures;
mod frame;
mod grenade;
mod guarantee_01_once;
mod guarantee_02_passes;
mod guarantee_03_initialized_before_seen;
mod guarantee_04_both_or_neither;
mod guarantee_05_data_outlives_the_pass;
mod guarantee_06_ownership;
mod guarantee_07_determinism;
mod guarantee_08_shutdown;
mod guarantee_09_others_despawns_are_safe;
mod guarantee_10_ghosts;
mod guarantee_11_paired;
mod imports;
mod misuse;
mod pause;
mod playback_order;
mod pools;
mod pools_fresh;
mod prefabs;
mod priorities;
mod remains;
mod rounds;
mod scanning;
mod support;
mod timers;
mod watches;
