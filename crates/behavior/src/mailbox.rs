//! Work that needs the world, from places that do not have it.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::catch_and_report;
use crossbeam_channel::{Receiver, Sender};

pub(crate) type Letter = Box<dyn FnOnce(&mut World) + Send>;

#[derive(Resource, Clone)]
pub struct Mailbox(Sender<Letter>, Receiver<Letter>);

impl Default for Mailbox {
    fn default() -> Self {
        let (sender, receiver) = crossbeam_channel::unbounded();
        Self(sender, receiver)
    }
}

impl Mailbox {
    pub(crate) fn post(&self, letter: impl FnOnce(&mut World) + Send + 'static) {
        // It holds a receiver itself, so this cannot fail.
        let _ = self.0.send(Box::new(letter));
    }

    /// Runs the letters posted so far, and not those that they post. Returns whether any ran.
    pub(crate) fn deliver(world: &mut World) -> bool {
        let mailbox = world.get_resource::<Self>();
        let Some(Self(_, letters)) = mailbox.filter(|mailbox| !mailbox.1.is_empty()).cloned()
        else {
            return false;
        };
        for letter in letters.try_iter().take(letters.len()) {
            catch_and_report(world, "a behavior's subscription", letter);
        }
        world.flush();
        true
    }
}
