//! What the tests of this area share.

use core::panic::AssertUnwindSafe;

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

#[derive(Component, Countdown)]
pub struct Fuse(pub f32);

/// Spawns a participating entity with a name.
pub fn spawn(game: &mut Harness, name: &str, bundle: impl Bundle) -> Entity {
    let name = Name::new(name.to_owned());
    let mut entity = game.world_mut().spawn((Lifecycle::default(), name));
    entity.insert(bundle).id()
}

pub fn destroy(game: &mut Harness, entity: Entity) {
    game.world_mut().entity_mut(entity).destroy();
}

/// The message that `assertion` fails with.
#[track_caller]
pub fn failure(assertion: impl FnOnce()) -> String {
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(assertion));
    *outcome.expect_err("it should fail").downcast().unwrap()
}

#[track_caller]
pub fn assert_says(text: impl ToString, part: impl AsRef<str>) {
    let (text, part) = (text.to_string(), part.as_ref());
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
