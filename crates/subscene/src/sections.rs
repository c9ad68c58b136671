//! Streaming a subscene section by section.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

/// The sections of a subscene: which are wanted, and which are in the world.
///
/// Section 0 is always wanted. It loads first and unloads last. Requests outlast an unload.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// let house = SceneSource::code(|scene| {
///     scene.spawn(Name::new("walls"));
///     scene.section(1).spawn(Name::new("furniture"));
///     Ok(())
/// });
/// let house = SubScene::new(house).sections_on_request().load_at_start();
/// let house = game.world_mut().spawn(house).id();
/// assert!(!game.step().world().get::<SubSceneSections>(house).unwrap().is_loaded(1));
///
/// game.world_mut().get_mut::<SubSceneSections>(house).unwrap().request(1);
/// assert!(game.step().world().get::<SubSceneSections>(house).unwrap().is_loaded(1));
/// ```
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(summary_tick)]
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

    /// The sections that are kept out, in order.
    pub(crate) fn released(&self) -> impl Iterator<Item = u32> {
        let requests = self.requests.iter();
        requests.filter_map(|(&index, &is_wanted)| (index != 0 && !is_wanted).then_some(index))
    }
}
