//! Streaming a subscene section by section.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

/// The sections of a subscene: which are wanted, and which are in the world.
///
/// Section 0 is always wanted. It loads first and unloads last. Requests outlast an unload.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct SubSceneSections {
    pub(crate) requests: BTreeMap<u32, bool>,
    /// Empty until the source has been read.
    pub(crate) known: BTreeMap<u32, SectionStatus>,
}

#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[type_path = "bevy_lifespan"]
pub(crate) struct SectionStatus {
    pub entities: usize,
    pub loaded: bool,
}

impl SubSceneSections {
    /// Has `section` loaded while the subscene is.
    pub fn request(&mut self, section: u32) {
        self.requests.insert(section, true);
    }

    /// Has `section` unloaded, and kept out. This does nothing to section 0.
    pub fn release(&mut self, section: u32) {
        self.requests.insert(section, false);
    }

    /// Whether `section` is in the world.
    pub fn is_loaded(&self, section: u32) -> bool {
        self.known.get(&section).is_some_and(|status| status.loaded)
    }

    /// The sections that the source has, in order. Empty until it has been read.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.known.keys().copied()
    }

    pub(crate) fn is_released(&self, section: u32) -> bool {
        section != 0 && self.requests.get(&section) == Some(&false)
    }

    /// The sections that are wanted, in order.
    pub(crate) fn wanted(&self, on_request: bool) -> impl Iterator<Item = (u32, SectionStatus)> {
        (self.known.iter())
            .filter(move |(i, _)| **i == 0 || *self.requests.get(i).unwrap_or(&!on_request))
            .map(|(&index, &status)| (index, status))
    }

    /// The sections that are wanted and are not in the world, in order.
    pub(crate) fn missing(&self, on_request: bool) -> impl Iterator<Item = u32> {
        self.wanted(on_request)
            .filter(|(_, status)| !status.loaded)
            .map(|(index, _)| index)
    }

    pub(crate) fn progress(&self, on_request: bool) -> f32 {
        let (mut entered, mut all) = (0.0, 0.0);
        for (_, status) in self.wanted(on_request) {
            all += status.entities as f32;
            if status.loaded {
                entered += status.entities as f32;
            }
        }
        if all > 0.0 { entered / all } else { 0.0 }
    }

    pub(crate) fn set_loaded(&mut self, section: u32, loaded: bool) {
        if let Some(status) = self.known.get_mut(&section) {
            status.loaded = loaded;
        }
    }
}
