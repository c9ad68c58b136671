//! Drops old messages during a pause, apart from those that the fixed steps have still to read.
//!
//! Bevy drops old messages only after a fixed step, so in a pause every queue would grow. Its
//! registry updates all queues at once, and passes one over only if it is absent, or if it has not
//! changed for two updates.

use core::{alloc::Layout, fmt, marker::PhantomData};
use std::collections::BTreeMap;

use bevy_app::{App, AppExit, FixedMainScheduleOrder, Plugin};
use bevy_ecs::{
    change_detection::Tick,
    component::ComponentId,
    message::{MessageRegistry, ShouldUpdateMessages},
    prelude::*,
    schedule::{
        FlattenedDependencies, InternedScheduleLabel, NodeId, ScheduleBuildError,
        ScheduleBuildPass, ScheduleGraph, SystemKey, SystemSetKey, graph::DiGraph,
    },
};
use bevy_platform::hash::FixedHasher;
use indexmap::IndexSet;

/// A plugin that keeps every message of type `M` through a pause, for the fixed steps after it.
///
/// Without it, a queue that a system or run condition of a fixed step uses keeps what is written
/// from the frame in which the pause begins. Add it for the two cases that this leaves out:
/// - The message is from the frame before, and the hold is taken ahead of the fixed steps, as in
///   `PreUpdate` or `OnEnter`. The doctor reports this.
/// - The reader is an exclusive system, or in a schedule that one runs.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Message)]
/// struct Jump;
///
/// let mut game = Harness::new(KeepInPausePlugin::<Jump>::default());
/// game.add_message::<Jump>().world_mut().write_message(Jump);
/// game.world_mut().resource_mut::<PauseGame>().hold("menu", PauseMode::Gameplay);
/// assert_eq!(game.step_frames(100).world().resource::<Messages<Jump>>().len(), 1);
/// ```
pub struct KeepInPausePlugin<M>(PhantomData<fn() -> M>);

impl<M> Default for KeepInPausePlugin<M> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<M> fmt::Debug for KeepInPausePlugin<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(core::any::type_name::<Self>())
    }
}

impl<M: Message> Plugin for KeepInPausePlugin<M> {
    fn build(&self, app: &mut App) {
        let without_queue: WithoutQueue = |world, work| {
            (world.try_resource_scope(|world, _: Mut<Messages<M>>| work(world)))
                .unwrap_or_else(|| work(world));
        };
        let id = app.world_mut().register_component::<Messages<M>>();
        let mut messages = app.world_mut().get_resource_or_init::<PausedMessages>();
        messages.named.insert(id, without_queue);
    }

    fn is_unique(&self) -> bool {
        false
    }
}

/// Takes one queue out of the world while a function runs.
type WithoutQueue = fn(&mut World, &mut dyn FnMut(&mut World));

/// The message queues that a pause leaves alone.
#[derive(Resource, Default)]
pub(crate) struct PausedMessages {
    /// Those of [`KeepInPausePlugin`].
    named: BTreeMap<ComponentId, WithoutQueue>,
    /// Those that the fixed schedules use, each with the first such schedule.
    found: BTreeMap<ComponentId, InternedScheduleLabel>,
    last_fixed_step: Tick,
    last_update: Tick,
    /// The found queues that may have lost a message to this pause. `None` until its first update.
    at_risk: Option<Vec<ComponentId>>,
}

/// The queues that may have lost a message to the present pause, with a schedule that uses each.
pub fn queues_at_risk(world: &World) -> impl Iterator<Item = (ComponentId, InternedScheduleLabel)> {
    (world.get_resource::<PausedMessages>().into_iter())
        .flat_map(|all| all.at_risk.iter().flatten().map(|id| (*id, all.found[id])))
}

impl PausedMessages {
    pub fn end_fixed_step(world: &mut World) {
        let now = world.change_tick();
        if let Some(mut this) = world.get_resource_mut::<Self>() {
            (this.last_fixed_step, this.at_risk) = (now, None);
        }
    }

    /// Takes the place of Bevy's update of the queues, for a paused frame.
    pub fn drop_old(world: &mut World) {
        let registry = world.get_resource::<MessageRegistry>();
        let follows_fixed_step = match registry.map(|registry| registry.should_update) {
            Some(ShouldUpdateMessages::Ready) => true,
            Some(ShouldUpdateMessages::Waiting) => false,
            _ => return,
        };
        if !world.contains_resource::<Self>() {
            return;
        }
        find_fixed_queues(world);
        let now = world.increment_change_tick();
        let this = world.resource::<Self>();
        let named: Vec<_> = this.named.values().copied().collect();
        let found: Vec<_> = (this.found.keys().filter(|id| !this.named.contains_key(id)))
            .filter_map(|&id| Some((id, world.get_resource_change_ticks_by_id(id)?.changed)))
            .collect();
        let mut this = world.resource_mut::<Self>();
        let since = core::mem::replace(&mut this.last_update, now);
        let stepped = this.last_fixed_step;
        // The first update can still reach a found queue, whose older half may be unread.
        this.at_risk.get_or_insert_with(|| {
            let unread = found
                .iter()
                .filter(|(_, at)| at.is_newer_than(stepped, now));
            let unread = unread.filter(|_| !follows_fixed_step);
            unread.map(|&(id, _)| id).collect()
        });

        for &(id, _) in &found {
            set_last_changed(world, id, since);
        }
        update_without(world, &named, since);
        for (id, changed) in found {
            set_last_changed(world, id, changed);
        }
    }
}

fn set_last_changed(world: &mut World, id: ComponentId, tick: Tick) {
    if let Some(mut queue) = world.get_resource_mut_by_id(id) {
        queue.set_last_changed(tick);
    }
}

fn update_without(world: &mut World, named: &[WithoutQueue], since: Tick) {
    match named.split_first() {
        Some((without, rest)) => without(world, &mut |world| update_without(world, rest, since)),
        None => world.resource_scope(|world, mut registry: Mut<MessageRegistry>| {
            registry.run_updates(world, since);
            registry.should_update = ShouldUpdateMessages::Waiting;
        }),
    }
}

/// An empty set whose presence shows that a schedule has [`FindQueues`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct HasFindQueues;

/// Builds the fixed schedules that have changed, since only that shows what their systems use.
fn find_fixed_queues(world: &mut World) {
    let order = world.get_resource::<FixedMainScheduleOrder>();
    for label in order.map_or_else(Vec::new, |order| order.labels.clone()) {
        _ = world.try_schedule_scope(label, |world, schedule| {
            let sets = &schedule.graph().system_sets;
            if sets.get_key(HasFindQueues.intern()).is_none() {
                (schedule.add_build_pass(FindQueues(label))).configure_sets(HasFindQueues);
            }
            // One that cannot be built says so when it runs.
            _ = schedule.initialize(world);
        });
    }
}

/// A build pass that adds the queues of a schedule to [`PausedMessages`].
#[derive(Debug)]
struct FindQueues(InternedScheduleLabel);

impl ScheduleBuildPass for FindQueues {
    type EdgeOptions = ();

    fn add_dependency(&mut self, _: NodeId, _: NodeId, _: Option<&()>) {}

    fn collapse_set(
        &mut self,
        _: SystemSetKey,
        _: &IndexSet<SystemKey, FixedHasher>,
        _: &DiGraph<NodeId>,
    ) -> impl Iterator<Item = (NodeId, NodeId)> {
        core::iter::empty()
    }

    fn build(
        &mut self,
        world: &mut World,
        graph: &mut ScheduleGraph,
        _: FlattenedDependencies<'_>,
    ) -> Result<(), ScheduleBuildError> {
        let systems = || graph.hierarchy().nodes().filter_map(|n| n.as_system());
        let conditions = (systems().filter_map(|key| graph.systems.get_conditions(key)))
            .chain(graph.system_sets.iter().map(|(.., conditions)| conditions))
            .flatten();
        let accesses = (systems().map(|key| graph.systems[key].access()))
            .chain(conditions.map(|condition| &condition.access));
        let mut used = Vec::new();
        for access in accesses {
            for parameter in access.to_filtered_access_set().filtered_accesses() {
                // Access to the whole world names no queue.
                if let Some(ids) = parameter.access().reads().as_finite_set() {
                    used.extend(ids.iter());
                }
            }
        }
        used.retain(|&id| may_be_queue(world, id));
        if let Some(mut messages) = world.get_resource_mut::<PausedMessages>() {
            for id in used {
                messages.found.entry(id).or_insert(self.0);
            }
        }
        Ok(())
    }
}

/// Bevy does not list its queues, but all have one layout. Another resource of that layout only
/// has its change tick set and put back.
fn may_be_queue(world: &World, id: ComponentId) -> bool {
    (world.components().get_info(id)).is_some_and(|info| {
        info.layout() == Layout::new::<Messages<AppExit>>() && info.drop().is_some()
    })
}
