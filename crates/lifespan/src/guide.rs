//! The manual, one page a module. Start with [`first_game`].

#[doc = include_str!("../docs/guide.md")]
pub mod first_game {}

#[doc = include_str!("../docs/frame.md")]
pub mod frame {}

#[doc = include_str!("../docs/guarantees.md")]
pub mod guarantees {}

#[doc = include_str!("../docs/buffers.md")]
pub mod buffers {}

#[doc = include_str!("../docs/gameplay.md")]
pub mod gameplay {}

#[doc = include_str!("../docs/pools.md")]
pub mod pools {}

#[doc = include_str!("../docs/behaviors.md")]
pub mod behaviors {}

#[doc = include_str!("../docs/testing.md")]
pub mod testing {}

#[doc = include_str!("../docs/inspect.md")]
pub mod inspect {}

#[doc = include_str!("../docs/troubleshooting.md")]
pub mod troubleshooting {}

#[doc = include_str!("../docs/coming-from.md")]
pub mod coming_from {}

#[doc = include_str!("../docs/subscenes.md")]
pub mod subscenes {}

#[doc = include_str!("../docs/open-worlds.md")]
pub mod open_worlds {}

#[doc = include_str!("../docs/saves.md")]
pub mod saves {}

#[doc = include_str!("../docs/models.md")]
pub mod models {}

#[cfg(feature = "bevy_world_serialization")]
#[doc = include_str!("../docs/memory.md")]
pub mod memory {}

#[doc = include_str!("../docs/files.md")]
pub mod files {}

#[doc = include_str!("../docs/prefab-files.md")]
pub mod prefab_files {}

#[cfg(feature = "bevy_state")]
#[doc = include_str!("../docs/engine.md")]
pub mod engine {}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
