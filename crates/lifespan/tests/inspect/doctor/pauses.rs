//! "A message did not arrive."

use bevy_app::{FixedUpdate, PreUpdate, Update};
use bevy_lifespan::Finding;

use super::*;
use crate::support::*;

#[derive(Message)]
struct Jump;

#[test]
fn a_message_that_a_pause_may_lose_is_found_until_its_type_is_named() {
    let hold = |mut pause: ResMut<PauseGame>| pause.hold("menu", PauseMode::Gameplay);
    for (holds_early, is_named) in [(true, false), (true, true), (false, false)] {
        let mut game = Harness::default();
        if is_named {
            game.add_plugins(KeepInPausePlugin::<Jump>::default());
        }
        game.add_message::<Jump>()
            .add_systems(FixedUpdate, |_: MessageReader<Jump>| {})
            .add_systems(Update, |mut jumps: MessageWriter<Jump>| {
                _ = jumps.write(Jump)
            });
        match holds_early {
            true => game.step().add_systems(PreUpdate, hold),
            false => game.step().add_systems(Update, hold),
        };
        let checkup = game.step_frames(3).world_mut().checkup();
        let is_it = |found: &&Finding| matches!(found.cause, Cause::MessageNotKept { .. });
        let found = checkup.findings().iter().find(is_it);
        assert_eq!(found.is_some(), holds_early && !is_named, "{checkup}");
        (found.iter()).for_each(|found| assert_says(found, "`FixedUpdate` had read"));
    }
}
