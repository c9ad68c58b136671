//! The manual, one page a module. Start with [`first_game`], or with [`choosing`] to find a tool.

bevy_lifespan_macros::manual! {
    first_game = "guide.md",
    choosing = "choosing.md",
    glossary = "glossary.md",
    frame = "frame.md",
    guarantees = "guarantees.md",
    buffers = "buffers.md",
    gameplay = "gameplay.md",
    pools = "pools.md",
    behaviors = "behaviors.md",
    subscenes = "subscenes.md",
    open_worlds = "open-worlds.md",
    memory = "memory.md",
    saves = "saves.md",
    files = "files.md",
    prefab_files = "prefab-files.md",
    models = "models.md",
    engine = "engine.md",
    web = "web.md",
    testing = "testing.md",
    inspect = "inspect.md",
    troubleshooting = "troubleshooting.md",
    coming_from = "coming-from.md",
    performance = "performance.md",
    changelog = "CHANGELOG.md",
    architecture = "architecture.md",
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
