use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::{DeathStep, Slots};
use bevy_state::state::{StateTransition, StateTransitionSystems};

use super::scopes::Scopes;

/// Makes the state-scoped components work for every state type. It is one of `LifecyclePlugins`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct StateScopePlugin;

impl Plugin for StateScopePlugin {
    fn build(&self, app: &mut App) {
        let world = app.init_resource::<Scopes>().world_mut();
        Slots::fill_death(world, DeathStep::ScopeRemains, Scopes::pass_on_to_remains);
        join_transitions(app);
    }

    fn finish(&self, app: &mut App) {
        join_transitions(app);
    }
}

/// Bevy's `StatesPlugin` skips its own set-up if the schedule exists, so we wait for it to make it.
fn join_transitions(app: &mut App) {
    #[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
    struct Joined;

    if let Some(transitions) = app.get_schedule_mut(StateTransition)
        && transitions
            .graph()
            .system_sets
            .get_key(Joined.intern())
            .is_none()
    {
        transitions.add_systems(
            Scopes::follow_transitions
                .in_set(Joined)
                .after(StateTransitionSystems::ExitSchedules)
                .before(StateTransitionSystems::TransitionSchedules),
        );
    }
}
