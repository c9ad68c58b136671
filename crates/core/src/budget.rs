//! The limit on rounds.

use bevy_ecs::prelude::*;

use crate::settings::LifecycleSettings;

/// The rounds that are left. An extra pass inside a round uses one up too.
pub(crate) struct RoundBudget(pub u32);

impl RoundBudget {
    /// All that the world's settings allow.
    pub fn full(world: &World) -> Self {
        let settings = world.get_resource::<LifecycleSettings>();
        Self(settings.cloned().unwrap_or_default().max_rounds.max(1))
    }

    pub fn take(&mut self) -> bool {
        let has_one = self.0 > 0;
        self.0 -= u32::from(has_one);
        has_one
    }
}
