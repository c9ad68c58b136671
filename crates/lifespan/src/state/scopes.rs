//! Runs the rounds that a change of state needs, for any state type.

use core::any::Any;

use bevy_ecs::{change_detection::Tick, prelude::*};
use bevy_lifespan_core::{
    DestroyReason, LifecycleSettings, LifecycleWorldExt,
    internal::{
        DestroyEntry, DestroyRequests, ForcedDestroy, Moment, UserCode, catch_and_report, walk_up,
    },
};

/// The state types that scope an entity. Each joins with its first one, so games register none.
#[derive(Resource, Default)]
pub(super) struct Scopes {
    types: Vec<Box<dyn Scope>>,
    /// When Bevy last applied transitions, and the time before that.
    runs: [Option<(Moment, Tick)>; 2],
}

/// One state type.
pub(super) trait Scope: Any + Send + Sync {
    /// The changes of state since the last call.
    fn take_changes(&mut self, world: &World, now: Moment, changes: &mut Vec<Box<dyn Change>>);

    /// Gives an entity the scopes of this type that it lacks, from the nearest of its owners.
    fn inherit(&self) -> fn(&mut World, Entity, &[Entity]);
}

/// One transition.
pub(super) trait Change {
    fn leaves_a_state(&self) -> bool;

    /// Adds the entities that end with this change.
    fn find_ended(&self, world: &mut World, ended: &mut Vec<Entity>);

    /// Unloads the subscenes of the state that is left, or loads those of the one that is entered.
    fn switch_subscenes(&self, world: &mut World, load: bool);
}

pub(super) fn end_of_state(entity: Entity) -> ForcedDestroy {
    ForcedDestroy::new(entity, DestroyReason::SceneUnload, entity)
}

impl Scopes {
    pub fn get<T: Scope>(&self) -> Option<&T> {
        (self.types.iter()).find_map(|scope| (&**scope as &dyn Any).downcast_ref())
    }

    pub fn add(&mut self, scope: impl Scope) {
        self.types.push(Box::new(scope));
    }

    /// When a transition that was `written` then took effect, if that was in the last run.
    pub fn moment_of_transition(&self, world: &World, written: Tick) -> Option<Moment> {
        let [(moment, _), (_, before)] = [self.runs[0]?, self.runs[1]?];
        (written.is_newer_than(before, world.read_change_tick())).then_some(moment)
    }

    /// Remains that lose their owner must still end with the state that would have ended it.
    pub fn pass_on_to_remains(world: &mut World, unlinked: &[DestroyEntry]) -> UserCode {
        let types = world.resource::<Self>().types.iter();
        let inherits: Vec<_> = types.map(|scope| scope.inherit()).collect();
        if inherits.is_empty() {
            return UserCode::DidNotRun;
        }
        for entry in unlinked {
            let owners: Vec<_> = walk_up(world, [entry.entity], |_| true)
                .into_iter()
                .collect();
            for inherit in &inherits {
                catch_and_report(world, "a hook or observer on remains", |world| {
                    inherit(world, entry.entity, &owners);
                });
            }
        }
        UserCode::Ran
    }

    pub fn follow_transitions(world: &mut World) {
        let (now, tick) = (Moment::now(world), world.change_tick());
        let mut changes = Vec::new();
        let mut scopes = core::mem::take(&mut *world.resource_mut::<Self>());
        for scope in &mut scopes.types {
            scope.take_changes(world, now, &mut changes);
        }
        let is_before_startup = scopes.runs[0].is_none();
        scopes.runs = [Some((now, tick)), scopes.runs[0]];
        *world.resource_mut::<Self>() = scopes;
        if changes.is_empty() {
            return;
        }
        for change in &changes {
            change.switch_subscenes(world, false);
        }
        if is_before_startup && !changes.iter().any(|change| change.leaves_a_state()) {
            // The first states only begin, and no entity may be initialized before `Startup`.
            let ended = find_ended(world, &changes);
            request_deaths(world, &ended);
        } else {
            // The old state's last frame may have spawned and killed, and that comes first.
            world.run_rounds();
            end_entities(world, &changes);
        }
        for change in &changes {
            change.switch_subscenes(world, true);
        }
    }
}

/// Goes on while destroy systems spawn more that belongs to the old state.
fn end_entities(world: &mut World, changes: &[Box<dyn Change>]) {
    let settings = world.get_resource::<LifecycleSettings>();
    let max_rounds = settings.map_or(1, |settings| settings.max_rounds.max(1));
    let mut requested = Vec::new();
    for _ in 0..max_rounds {
        let ended = find_ended(world, changes);
        // Ghosts stay, whatever we ask.
        if ended.is_empty() || ended == requested {
            return;
        }
        request_deaths(world, &ended);
        world.run_rounds();
        requested = ended;
    }
}

fn find_ended(world: &mut World, changes: &[Box<dyn Change>]) -> Vec<Entity> {
    let mut ended = Vec::new();
    for change in changes {
        change.find_ended(world, &mut ended);
    }
    ended
}

fn request_deaths(world: &mut World, ended: &[Entity]) {
    let requests = ended.iter().copied().map(end_of_state);
    (world.get_resource_or_init::<DestroyRequests>()).extend(requests);
}
