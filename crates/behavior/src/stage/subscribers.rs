use bevy_ecs::{
    prelude::*,
    system::{BoxedSystem, RunSystemError},
};
use bevy_lifespan_core::{
    Subscription,
    internal::{catch_and_report, report},
};
use bevy_platform::collections::HashMap;

use super::{Stage, add_system};

const WHAT: &str = "a stage's subscriber";

/// The newcomers to each stage and priority that has a system to run them.
#[derive(Resource, Default)]
struct Newcomers(HashMap<(Stage, i32), Vec<(Subscription, BoxedSystem)>>);

pub(crate) fn subscribe(
    world: &mut World,
    stage: Stage,
    priority: i32,
    mut system: BoxedSystem,
    subscription: Subscription,
) {
    system.initialize(world);
    let key = (stage, priority);
    let mut newcomers = world.get_resource_or_init::<Newcomers>();
    let is_first = !newcomers.0.contains_key(&key);
    let list = newcomers.0.entry(key).or_default();
    // A stage that does not run, as in a pause, must not collect those that came and went.
    if list.len() == list.capacity() {
        list.retain(|(subscription, _)| !subscription.is_cancelled());
    }
    list.push((subscription, system));
    if !is_first {
        return;
    }
    let mut subscribers = Vec::new();
    let run_all = move |world: &mut World| {
        if let Some(newcomers) = world.resource_mut::<Newcomers>().0.get_mut(&key) {
            subscribers.append(newcomers);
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
    add_system(world, stage, priority, false, run_all);
}
