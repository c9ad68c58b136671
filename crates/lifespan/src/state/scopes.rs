use core::any::{Any, type_name};

use bevy_ecs::{lifecycle::HookContext, message::MessageCursor, prelude::*, world::DeferredWorld};
use bevy_lifespan_core::internal::{DestroyRequests, ForcedDestroy, including_hidden, report};
use bevy_state::state::{StateTransitionEvent, States};

use super::{DestroyOnEnter, DestroyOnExit, LoadInState};
use crate::{DestroyReason, Enableable, LifecycleSettings, LifecycleWorldExt, LoadSubScene};

/// The state types that scope an entity. Each joins with its first one, so games register none.
#[derive(Resource, Default)]
pub(super) struct Scopes(Vec<Box<dyn Scope>>);

trait Scope: Any + Send + Sync {
    /// The changes of state since the last call.
    fn take_changes(&mut self, world: &World, changes: &mut Vec<Box<dyn Change>>);
}

trait Change {
    /// Adds the entities that end with this change.
    fn find_ended(&self, world: &mut World, ended: &mut Vec<Entity>);

    /// Unloads the subscenes of the state that is left, or loads those of the one that is entered.
    fn switch_subscenes(&self, world: &mut World, load: bool);
}

impl Scopes {
    pub fn enrol<S: States>(mut world: DeferredWorld, _: HookContext) {
        let is_known = |scopes: &Self| {
            (scopes.0.iter()).any(|scope| (&**scope as &dyn Any).is::<Transitions<S>>())
        };
        match world.get_resource::<Self>().map(is_known) {
            Some(true) => {}
            Some(false) => {
                let past = world.get_resource::<Messages<StateTransitionEvent<S>>>();
                let cursor = past.map(Messages::get_cursor_current).unwrap_or_default();
                let scope = Box::new(Transitions(cursor));
                world.resource_mut::<Self>().0.push(scope);
            }
            None => world.commands().queue(|world: &mut World| {
                let error = format!(
                    "nothing follows the state `{}` for this entity. Add `LifecyclePlugins` to \
                     the app before you spawn it",
                    type_name::<S>(),
                );
                report(world, "a state-scoped entity", error.into());
            }),
        }
    }

    pub fn follow_transitions(world: &mut World) {
        let mut changes = Vec::new();
        let mut scopes = core::mem::take(&mut world.resource_mut::<Self>().0);
        for scope in &mut scopes {
            scope.take_changes(world, &mut changes);
        }
        world.resource_mut::<Self>().0 = scopes;
        if changes.is_empty() {
            return;
        }
        for change in &changes {
            change.switch_subscenes(world, false);
        }
        // The old state's last frame may have spawned and killed, and that comes first.
        world.run_rounds();
        end_entities(world, &changes);
        for change in &changes {
            change.switch_subscenes(world, true);
        }
    }
}

/// Goes on while destroy systems spawn more that belongs to the old state.
fn end_entities(world: &mut World, changes: &[Box<dyn Change>]) {
    let settings = world.get_resource::<LifecycleSettings>();
    let max_rounds = settings.map_or(1, |settings| settings.max_rounds.max(1));
    let mut sentenced = Vec::new();
    for _ in 0..max_rounds {
        let mut ended = Vec::new();
        for change in changes {
            change.find_ended(world, &mut ended);
        }
        // Ghosts stay, whatever we ask.
        if ended.is_empty() || ended == sentenced {
            return;
        }
        let sentence = |&entity| ForcedDestroy::new(entity, DestroyReason::SceneUnload, entity);
        (world.get_resource_or_init::<DestroyRequests>()).extend(ended.iter().map(sentence));
        world.run_rounds();
        sentenced = ended;
    }
}

struct Transitions<S: States>(MessageCursor<StateTransitionEvent<S>>);

impl<S: States> Scope for Transitions<S> {
    fn take_changes(&mut self, world: &World, changes: &mut Vec<Box<dyn Change>>) {
        let Some(messages) = world.get_resource() else {
            return;
        };
        for change in self.0.read(messages) {
            if change.exited != change.entered || change.allow_same_state_transitions {
                changes.push(Box::new(change.clone()));
            }
        }
    }
}

impl<S: States> Change for StateTransitionEvent<S> {
    fn find_ended(&self, world: &mut World, ended: &mut Vec<Entity>) {
        ended.extend(holders(world, self.exited.clone().map(DestroyOnExit)));
        ended.extend(holders(world, self.entered.clone().map(DestroyOnEnter)));
    }

    fn switch_subscenes(&self, world: &mut World, load: bool) {
        let state = if load { &self.entered } else { &self.exited };
        for subscene in holders(world, state.clone().map(LoadInState)) {
            if let Some(mut flag) = world.get_mut::<LoadSubScene>(subscene) {
                flag.set_enabled(load);
            }
        }
    }
}

/// The entities, hidden ones too, whose `T` equals `wanted`.
fn holders<T: Component + PartialEq>(world: &mut World, wanted: Option<T>) -> Vec<Entity> {
    including_hidden(world, QueryState::<(Entity, &T)>::new)
        .iter(world)
        .filter_map(|(entity, value)| (Some(value) == wanted.as_ref()).then_some(entity))
        .collect()
}
