//! Entities whose life follows a Bevy state.

mod scopes;

use bevy_app::{App, Plugin};
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;
use bevy_state::state::{State, StateTransition, StateTransitionSystems, States};

use crate::{DestroyEntity, Enableable, LoadSubScene};
use scopes::Scopes;

/// Sends this entity through `DestroySystemGroup` when the state is left. Use it in place of
/// Bevy's `DespawnOnExit`, which skips the group.
///
/// The entity dies after `OnExit` and is gone before `OnEnter`. Its reason is
/// [`SceneUnload`](crate::DestroyReason::SceneUnload), so `killed()` leaves it out.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(on_add = Scopes::enrol::<S>)]
#[require(DestroyEntity)]
#[reflect(Component, Clone)]
#[type_path = "bevy_lifespan"]
pub struct DestroyOnExit<S: States>(pub S);

/// Like [`DestroyOnExit`], for when the state is entered.
///
/// What `OnEnter` of that state spawns lives until the state is entered again.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(on_add = Scopes::enrol::<S>)]
#[require(DestroyEntity)]
#[reflect(Component, Clone)]
#[type_path = "bevy_lifespan"]
pub struct DestroyOnEnter<S: States>(pub S);

/// Keeps the subscene or the set of subscenes on this entity loaded while the state holds.
///
/// It switches [`LoadSubScene`] when it is inserted, and when the state is left or entered. The
/// members are gone before `OnEnter` of the next state, and re-entering the state loads afresh.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(immutable, on_add = Scopes::enrol::<S>, on_insert = Self::switch)]
#[require(LoadSubScene)]
#[reflect(Component, Clone)]
#[type_path = "bevy_lifespan"]
pub struct LoadInState<S: States>(pub S);

impl<S: States> LoadInState<S> {
    fn switch(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        let current = world.get_resource::<State<S>>().map(State::get);
        let holds = world
            .get::<Self>(entity)
            .is_some_and(|wanted| Some(&wanted.0) == current);
        if let Some(mut load) = world.get_mut::<LoadSubScene>(entity) {
            load.set_enabled(holds);
        }
    }
}

/// Serves the state-scoped components for every state type. It is one of `LifecyclePlugins`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct StateScopePlugin;

impl Plugin for StateScopePlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Scopes>();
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
