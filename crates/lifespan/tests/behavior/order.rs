//! The order of elements within a step.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use crate::probe::*;

probe!(Main(actor, order = 9); update);
probe!(Low(order = -1); update);
probe!(High(order = 1); update);
probe!(First; update);
probe!(Second; update);

fn all_types(app: &mut App) -> &mut App {
    app.add_behavior::<High>()
        .add_behavior::<First>()
        .add_behavior::<Main>()
        .add_behavior::<Second>()
        .add_behavior::<Low>()
}

#[test]
fn steps_go_by_depth_then_actor_then_order_and_updates_by_order_alone() {
    let mut game = game(all_types);
    let child = game.spawn((Second, First));
    let parent = game
        .world_mut()
        .spawn((High, Low, Main))
        .add_child(child)
        .id();
    let up = batch(&["Main", "Low", "High", "First", "Second"], &UP);
    let updates = batch(&["Low", "First", "Second", "High", "Main"], &["update"]);
    assert_eq!(game.step().story(), format!("{up} {updates}"));
    for _ in 0..50 {
        assert_eq!(game.step().story(), updates);
    }
    game.entity(parent).destroy();
    let down = batch(&["First", "Second", "Main", "Low", "High"], &DOWN);
    assert_eq!(game.step().story(), down);
}

#[test]
fn an_element_that_waits_leaves_the_batch() {
    let mut game = game(all_types);
    game.spawn((Low, BehaviorEnabled::<Low>::DISABLED, High));
    let both = batch(&["Low", "High"], &UP[..2]);
    assert_eq!(
        game.step().story(),
        both + " High.enabled High.start High.update"
    );
}

#[test]
fn a_second_actor_is_refused() {
    probe!(Usurper(actor));
    let mut game = game(|app| all_types(app).add_behavior::<Usurper>());
    let entity = game.spawn(Main);
    game.step().entity(entity).insert(Usurper);
    let reason = "its entity already has the actor `behavior::order::Main`";
    assert_eq!(
        game.step().hold::<Usurper>(entity),
        Some(HoldReason::Refused(reason.into()))
    );
    assert_eq!(game.hold::<Main>(entity), None);
}

#[test]
fn a_callback_that_is_not_defined_has_no_system() {
    let count = |game: &Harness| -> usize {
        let schedules = game.world().resource::<Schedules>().iter();
        schedules
            .map(|(_, schedule)| schedule.graph().systems.len())
            .sum()
    };
    probe!(Still);
    let mut game = game(|app| app);
    let before = count(&game);
    game.add_behavior::<Still>();
    assert_eq!(count(&game), before);
    game.add_behavior::<Low>();
    assert_eq!(count(&game), before + 1);
}
