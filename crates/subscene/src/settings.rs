//! Settings for all the subscenes of a world.

use bevy_ecs::prelude::*;

use crate::platform::IS_WEB;

/// How subscenes load. Insert it before or after the plugins, or change it at any time.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let settings = SubSceneSettings::default().with_blocking_loads();
/// game.insert_resource(settings.with_entities_per_frame(1));
/// game.world_mut().swap_level(SceneSource::code(|scene| {
///     scene.spawn(Lifecycle::default());
///     scene.section(1).spawn(Lifecycle::default());
///     Ok(())
/// }));
///
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 1);
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 2);
/// ```
#[derive(Resource, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SubSceneSettings {
    /// How many entities may enter the world in one frame. A section enters whole, and at least
    /// one does. 10,000 by default.
    pub entities_per_frame: usize,
    /// Reads sources on the main thread, so that each load lands on the same frame in every run.
    /// Off by default.
    pub blocking: bool,
    /// Whether a required subscene pauses the game while it loads. On by default.
    pub pause_for_required: bool,
    /// The largest file or text that is read, and the most that a compact save may unpack to.
    /// 256 MiB by default.
    pub max_bytes: u64,
    /// How deep values may nest in a file, and subscenes in one another. 128 by default, and 32
    /// in a browser, where reading cannot move to a larger stack.
    pub max_nesting: usize,
    /// How many prefab files may lie inside one another. A variant is one more than its base. 32 by
    /// default.
    pub max_prefab_nesting: usize,
    /// The most entities that a prefab, or all the instances in one scene file, may expand to.
    /// 1,000,000 by default. Their text, if it were written out, must also fit [`Self::max_bytes`].
    pub max_prefab_entities: usize,
    /// Has a restore pass over the types and fields that the game does not know, and list them in
    /// `Restored::skipped`. Off by default, so that such a save is refused.
    pub lenient_restore: bool,
}

impl Default for SubSceneSettings {
    fn default() -> Self {
        Self {
            entities_per_frame: 10_000,
            blocking: false,
            pause_for_required: true,
            max_bytes: 256 << 20,
            max_nesting: if IS_WEB { 32 } else { 128 },
            max_prefab_nesting: 32,
            max_prefab_entities: 1_000_000,
            lenient_restore: false,
        }
    }
}

impl SubSceneSettings {
    pub(crate) fn of(world: &World) -> Self {
        world.get_resource().cloned().unwrap_or_default()
    }

    /// Turns [`Self::blocking`] on.
    #[must_use]
    pub fn with_blocking_loads(mut self) -> Self {
        self.blocking = true;
        self
    }

    /// Turns [`Self::lenient_restore`] on.
    #[must_use]
    pub fn with_lenient_restore(mut self) -> Self {
        self.lenient_restore = true;
        self
    }

    /// Sets [`Self::entities_per_frame`].
    #[must_use]
    pub fn with_entities_per_frame(mut self, entities: usize) -> Self {
        self.entities_per_frame = entities;
        self
    }
}
