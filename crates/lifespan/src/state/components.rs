//! The state-scoped components, and what a transition of their state type does to them.

use core::any::type_name;

use bevy_ecs::{lifecycle::HookContext, message::MessageCursor, prelude::*, world::DeferredWorld};
use bevy_lifespan_core::{
    DestroyEntity, Enableable,
    internal::{DestroyRequests, Moment, including_hidden, report},
};
use bevy_lifespan_subscene::LoadSubScene;
use bevy_reflect::Reflect;
use bevy_state::state::{State, StateTransitionEvent, States};

use super::scopes::{Change, Scope, Scopes, end_of_state};

/// Sends this entity through `DestroySystemGroup` when the state is left. Use it in place of
/// Bevy's `DespawnOnExit`, which skips the group.
///
/// The entity dies after `OnExit` and is gone before `OnEnter`. Its reason is
/// [`SceneUnload`](crate::DestroyReason::SceneUnload), so `killed()` leaves it out.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # use bevy_state::{app::StatesPlugin, prelude::*};
/// #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
/// enum Screen {
///     #[default]
///     Menu,
///     Playing,
/// }
///
/// let mut game = Harness::new((StatesPlugin, LifecyclePlugins));
/// game.init_state::<Screen>();
/// let button = game.world_mut().spawn(DestroyOnExit(Screen::Menu)).id();
///
/// game.step().insert_resource(NextState::Pending(Screen::Playing));
/// assert!(game.step().world().get_entity(button).is_err());
/// ```
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(on_add = added::<S>)]
#[require(DestroyEntity)]
#[reflect(Component, Clone)]
#[type_path = "bevy_lifespan"]
pub struct DestroyOnExit<S: States>(pub S);

/// Like [`DestroyOnExit`], for when the state is entered.
///
/// What `OnEnter` of that state spawns lives until the state is entered again.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # use bevy_state::{app::StatesPlugin, prelude::*};
/// # #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
/// # enum Screen { #[default] Menu, Playing }
/// let mut game = Harness::new((StatesPlugin, LifecyclePlugins));
/// game.init_state::<Screen>();
/// let hint = game.world_mut().spawn(DestroyOnEnter(Screen::Playing)).id();
/// assert!(game.step().world().get_entity(hint).is_ok());
///
/// game.insert_resource(NextState::Pending(Screen::Playing));
/// assert!(game.step().world().get_entity(hint).is_err());
/// ```
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(on_add = added::<S>)]
#[require(DestroyEntity)]
#[reflect(Component, Clone)]
#[type_path = "bevy_lifespan"]
pub struct DestroyOnEnter<S: States>(pub S);

/// Keeps the subscene or the set of subscenes on this entity loaded while the state holds.
///
/// It switches [`LoadSubScene`] when it is inserted, and when the state is left or entered. The
/// members are gone before `OnEnter` of the next state, and re-entering the state loads afresh.
///
/// The load has only begun when `OnEnter` runs, so wait for `SubSceneReady` to use the members.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # use bevy_state::{app::StatesPlugin, prelude::*};
/// # #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
/// # enum Screen { #[default] Menu, Playing }
/// # let source = SceneSource::code(|_| Ok(()));
/// let mut game = Harness::new((StatesPlugin, LifecyclePlugins));
/// game.init_state::<Screen>().insert_resource(SubSceneSettings::default().with_blocking_loads());
/// let arena = game.world_mut().spawn((SubScene::new(source), LoadInState(Screen::Playing))).id();
/// assert_eq!(game.step().world().get(arena), Some(&SubSceneState::Unloaded));
///
/// game.insert_resource(NextState::Pending(Screen::Playing));
/// assert_eq!(game.step().world().get(arena), Some(&SubSceneState::Loaded));
/// ```
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[component(immutable, on_add = added::<S>, on_insert = Self::switch)]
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

/// Registers the state type, and ends an entity that a transition missed while it was in a buffer.
fn added<S: States>(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(scopes) = world.get_resource::<Scopes>() else {
        let error = format!(
            "nothing follows the state `{}` for this entity. Add `LifecyclePlugins` to the app \
             before you spawn it",
            type_name::<S>(),
        );
        let fail = |world: &mut World| report(world, "a state-scoped entity", error.into());
        return world.commands().queue(fail);
    };
    if scopes.get::<Transitions<S>>().is_none() {
        let transitions = Transitions::<S>::new(&world, scopes);
        world.resource_mut::<Scopes>().add(transitions);
    }
    let transitions = world.resource::<Scopes>().get::<Transitions<S>>();
    if transitions.is_some_and(|transitions| transitions.missed(&world, entity))
        && let Some(mut requests) = world.get_resource_mut::<DestroyRequests>()
    {
        requests.extend([end_of_state(entity)]);
    }
}

struct Transitions<S: States> {
    cursor: MessageCursor<StateTransitionEvent<S>>,
    latest: Option<(Moment, StateTransitionEvent<S>)>,
}

impl<S: States> Transitions<S> {
    /// Follows the transitions that are still to come.
    fn new(world: &World, scopes: &Scopes) -> Self {
        let past = world.get_resource_ref::<Messages<StateTransitionEvent<S>>>();
        let latest = past.as_ref().and_then(|past| {
            let moment = scopes.moment_of_transition(world, past.last_changed())?;
            let change = past.get_cursor().read(past).last()?.clone();
            is_change(&change).then_some((moment, change))
        });
        Self {
            cursor: past.map_or_else(Default::default, |past| past.get_cursor_current()),
            latest,
        }
    }

    /// Whether the latest transition ends `entity`, and came after the command that adds it.
    fn missed(&self, world: &World, entity: Entity) -> bool {
        self.latest.as_ref().is_some_and(|(moment, change)| {
            let exit = || world.get::<DestroyOnExit<S>>(entity).map(|on| &on.0);
            let enter = || world.get::<DestroyOnEnter<S>>(entity).map(|on| &on.0);
            moment.follows_playing_command(world)
                && (exit().is_some_and(|state| Some(state) == change.exited.as_ref())
                    || enter().is_some_and(|state| Some(state) == change.entered.as_ref()))
        })
    }
}

fn is_change<S: States>(change: &StateTransitionEvent<S>) -> bool {
    change.exited != change.entered || change.allow_same_state_transitions
}

impl<S: States> Scope for Transitions<S> {
    fn take_changes(&mut self, world: &World, now: Moment, changes: &mut Vec<Box<dyn Change>>) {
        let Some(messages) = world.get_resource() else {
            return;
        };
        for change in self.cursor.read(messages).filter(|c| is_change(c)) {
            changes.push(Box::new(change.clone()));
            self.latest = Some((now, change.clone()));
        }
    }

    fn inherit(&self) -> fn(&mut World, Entity, &[Entity]) {
        |world, entity, owners| {
            copy_nearest::<DestroyOnExit<S>>(world, entity, owners);
            copy_nearest::<DestroyOnEnter<S>>(world, entity, owners);
        }
    }
}

fn copy_nearest<T: Component + Clone>(world: &mut World, entity: Entity, owners: &[Entity]) {
    let nearest = owners.iter().find_map(|&owner| world.get::<T>(owner));
    if let Some(scope) = nearest.cloned()
        && let Ok(mut entity) = world.get_entity_mut(entity)
    {
        entity.insert_if_new(scope);
    }
}

impl<S: States> Change for StateTransitionEvent<S> {
    fn leaves_a_state(&self) -> bool {
        self.exited.is_some()
    }

    fn find_ended(&self, world: &mut World, ended: &mut Vec<Entity>) {
        ended.extend(matching(world, self.exited.clone().map(DestroyOnExit)));
        ended.extend(matching(world, self.entered.clone().map(DestroyOnEnter)));
    }

    fn switch_subscenes(&self, world: &mut World, load: bool) {
        let state = if load { &self.entered } else { &self.exited };
        for subscene in matching(world, state.clone().map(LoadInState)) {
            if let Some(mut flag) = world.get_mut::<LoadSubScene>(subscene) {
                flag.set_enabled(load);
            }
        }
    }
}

/// The entities, hidden ones too, whose `T` equals `wanted`.
fn matching<T: Component + PartialEq>(world: &mut World, wanted: Option<T>) -> Vec<Entity> {
    including_hidden(world, QueryState::<(Entity, &T)>::new)
        .iter(world)
        .filter_map(|(entity, value)| (Some(value) == wanted.as_ref()).then_some(entity))
        .collect()
}
