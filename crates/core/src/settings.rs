//! How rounds run.

use bevy_ecs::prelude::*;

/// How rounds run. Insert it before or after the plugins, or change it at any time.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// game.insert_resource(LifecycleSettings::default().with_rounds_after_fixed_step());
/// game.add_systems(FixedUpdate, |mut buffer: InstantiateCommands| {
///     buffer.spawn(Lifecycle::default());
/// });
/// // Without the setting, this birth would wait for the next frame.
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 1);
/// ```
#[derive(Resource, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LifecycleSettings {
    /// The most rounds in a row; at least one runs. What is left waits, with a warning. 16 by
    /// default.
    pub max_rounds: u32,
    /// Also runs rounds after each fixed step, so that births and deaths in fixed-step gameplay
    /// do not depend on the frame rate. Off by default.
    pub rounds_after_fixed_step: bool,
}

impl Default for LifecycleSettings {
    fn default() -> Self {
        Self {
            max_rounds: 16,
            rounds_after_fixed_step: false,
        }
    }
}

impl LifecycleSettings {
    /// Sets [`Self::max_rounds`].
    #[must_use]
    pub fn with_max_rounds(mut self, rounds: u32) -> Self {
        self.max_rounds = rounds;
        self
    }

    /// Turns [`Self::rounds_after_fixed_step`] on.
    #[must_use]
    pub fn with_rounds_after_fixed_step(mut self) -> Self {
        self.rounds_after_fixed_step = true;
        self
    }
}
