//! Tests of the core: flags, groups, buffers, timers, prefabs, pause and watches.

mod grenade;
