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

/// A name that would end the page's script, if it were taken for markup.
pub const MARKUP: &str = "</script><b>\"x<!--";

/// Frame 1 has four births. In frame 2 a ship's timer takes its turret and gun along, and in
/// frame 4 a rock is despawned directly. Frame 5 has a birth, and then a pause begins.
pub fn skirmish() -> (Harness, [Entity; 3]) {
    let mut game = Harness::new(DestroyTimer::<Fuse>::default());
    let ship = spawn(&mut game, "ship", Fuse(0.0));
    let turret = spawn(&mut game, "turret", ChildOf(ship));
    let gun = spawn(&mut game, MARKUP, LinkedTo(turret));
    let rock = spawn(&mut game, "rock", ());
    game.step_frames(4).world_mut().despawn(rock);
    spawn(&mut game, "star", ());
    game.step();
    let mut pause = game.world_mut().resource_mut::<PauseGame>();
    pause.hold(MARKUP, PauseMode::Gameplay);
    game.step_frames(3);
    (game, [ship, turret, gun])
}

/// A subscene with one member of that name in each section.
pub fn subscene(game: &mut Harness, name: &str, members: &'static [&'static str]) -> Entity {
    let source = SceneSource::code(move |scene| {
        for (section, &name) in (0..).zip(members) {
            scene
                .section(section)
                .spawn((Lifecycle::default(), Name::new(name)));
        }
        Ok(())
    });
    let name = Name::new(name.to_owned());
    game.world_mut().spawn((SubScene::new(source), name)).id()
}

#[track_caller]
pub fn find(game: &Harness, name: &str) -> Entity {
    let mut all = game.world().iter_entities();
    let is_it = |entity: &EntityRef| entity.get::<Name>().is_some_and(|n| n.as_str() == name);
    all.find(is_it).expect(name).id()
}
