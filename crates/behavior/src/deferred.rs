//! Work that needs the world, from places that do not have it.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::catch_and_report;
use crossbeam_channel::{Receiver, Sender};

pub(crate) type DeferredAction = Box<dyn FnOnce(&mut World) + Send>;

#[derive(Resource, Clone)]
pub struct DeferredActions(Sender<DeferredAction>, Receiver<DeferredAction>);

impl Default for DeferredActions {
    fn default() -> Self {
        let (sender, receiver) = crossbeam_channel::unbounded();
        Self(sender, receiver)
    }
}

impl DeferredActions {
    pub(crate) fn push(&self, action: impl FnOnce(&mut World) + Send + 'static) {
        // It holds a receiver itself, so this cannot fail.
        let _ = self.0.send(Box::new(action));
    }

    /// Runs the actions pushed so far, and not those that they push. Returns whether any ran.
    pub(crate) fn run(world: &mut World) -> bool {
        let deferred = world.get_resource::<Self>();
        let Some(Self(_, actions)) = deferred.filter(|deferred| !deferred.1.is_empty()).cloned()
        else {
            return false;
        };
        for action in actions.try_iter().take(actions.len()) {
            catch_and_report(world, "a behavior's subscription", action);
        }
        world.flush();
        true
    }
}
