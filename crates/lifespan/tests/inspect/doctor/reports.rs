//! The doctor's text.

use bevy_ecs::entity_disabling::Disabled;
use bevy_lifespan::{Cause, Harness, prelude::*};

use super::*;
use crate::support::*;

#[test]
fn the_checkup_groups_entities_by_cause_and_names_who_holds_the_pause() {
    let mut game = Harness::default();
    let rocks = [(); 12].map(|()| spawn(&mut game, "rock", Disabled));
    let dialog = spawn(&mut game, "dialog", ());
    let mut pause = game.world_mut().resource_mut::<PauseGame>();
    pause.hold(dialog, PauseMode::Gameplay);
    let checkup = game.step().world_mut().checkup();
    assert_eq!(checkup.findings().len(), 13);

    let text = checkup.to_string();
    let [births, hidden, paused, holder] = text.lines().collect::<Vec<_>>()[..] else {
        panic!("{text}");
    };
    assert_eq!(
        [births, paused],
        ["Initialization did not run", "The game stays paused"]
    );
    assert_says(
        hidden,
        format!("{} \"rock\" and 2 more: `Disabled`", rocks[9]),
    );
    assert_says(holder, format!("{dialog} \"dialog\": The pause is held by"));
    cause(&mut game, dialog, |c| matches!(c, Cause::PauseHeld { .. }));
}

#[test]
fn an_entity_that_is_gone_is_explained_from_the_trace() {
    let (game, [ship, turret, _]) = skirmish();
    assert_eq!(
        game.world().explain(turret).to_string(),
        format!(
            "{turret} \"turret\" does not exist.\n  frame 1: {turret} \"turret\" was \
             initialized\n  frame 2: {turret} \"turret\" was destroyed by timer, with its owner \
             {ship}\n"
        ),
    );
}

#[test]
fn it_says_why_it_knows_nothing() {
    let mut game = Harness::new(TracePlugin::default().with_capacity(0));
    let rock = spawn(&mut game, "rock", ());
    destroy(&mut game, rock);
    assert_says(
        game.step().world().explain(rock),
        "has dropped 4 older events",
    );

    let mut world = World::new();
    let explanation = world.init_lifecycle().explain(Entity::PLACEHOLDER);
    assert_says(explanation, "With `TracePlugin`");
}
