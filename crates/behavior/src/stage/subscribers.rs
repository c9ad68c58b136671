use bevy_ecs::{
    prelude::*,
    system::{BoxedSystem, RunSystemError},
};
use bevy_lifespan_core::{
    Subscription,
    internal::{catch_and_report, report},
};
use bevy_platform::collections::HashMap;

use super::{labels::Stage, systems::add_system};
use crate::cleanups::push_and_prune;

const WHAT: &str = "a stage's subscriber";

/// The new subscribers of each stage and priority that has a system to run them.
#[derive(Resource, Default)]
struct NewSubscribers(HashMap<(Stage, i32), Vec<(Subscription, BoxedSystem)>>);

pub(crate) fn subscribe(
    world: &mut World,
    stage: Stage,
    priority: i32,
    mut system: BoxedSystem,
    subscription: Subscription,
) {
    system.initialize(world);
    let key = (stage, priority);
    let mut new_subscribers = world.get_resource_or_init::<NewSubscribers>();
    let is_first = !new_subscribers.0.contains_key(&key);
    let list = new_subscribers.0.entry(key).or_default();
    push_and_prune(list, (subscription, system), |(other, _)| {
        other.is_cancelled()
    });
    if !is_first {
        return;
    }
    let mut subscribers = Vec::new();
    let run_all = move |world: &mut World| {
        if let Some(new_subscribers) = world.resource_mut::<NewSubscribers>().0.get_mut(&key) {
            subscribers.append(new_subscribers);
        }
        subscribers.retain_mut(|(subscription, system)| {
            if !subscription.is_cancelled() {
                catch_and_report(world, WHAT, |world| {
                    if let Err(RunSystemError::Failed(error)) = system.run((), world) {
                        report(world, WHAT, error);
                    }
                });
            }
            !subscription.is_cancelled()
        });
    };
    let run_all = Box::new(IntoSystem::into_system(run_all));
    add_system(world, stage.label(), priority, false, run_all);
}
