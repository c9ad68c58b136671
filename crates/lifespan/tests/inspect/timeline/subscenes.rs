//! Loads and unloads.

use bevy_lifespan::{Harness, TraceEventKind, prelude::*};
use bevy_math::Vec2;
use bevy_transform::components::Transform;

use super::label;
use crate::{browser::open, support::*};

#[test]
fn it_lists_each_load_and_unload_and_traces_a_death_to_its_unload() {
    let mut game = Harness::default();
    let cave = subscene(&mut game, MARKUP, &["bat"]);
    let town = subscene(&mut game, "town", &["mayor"]);
    game.load(cave).and(game.load(town)).unwrap();
    let bat = find(&game, "bat");
    game.step_frames(3).unload(cave).step_frames(3);
    let of_cave = format!("{cave} {MARKUP:?} ");
    let history: Vec<_> = (game.trace().events_of(cave))
        .filter(|event| *event.kind() != TraceEventKind::Birth)
        .map(|event| event.to_string().replace(&of_cave, ""))
        .collect();
    assert!(history.last().unwrap().ends_with("is unloaded"));

    let mut page = open!(game.trace());
    page.choose("#subscene", cave).click(".row", "").expect(
        "#subscene :checked, .row .name, #chain li",
        [
            label(MARKUP, cave),
            "bat".into(),
            format!("scene unload began at {}", label(MARKUP, cave)),
            format!("which took bat ({bat})"),
        ],
    );
    page.press("o")
        .expect(".row .name", [MARKUP, "town"])
        .expect("#history li", history)
        .expect_in_view(".row .bar.loaded")
        .click("#detail p:last-of-type button", "1 life")
        .expect(".row .name", ["bat"]);
    // In the last frame only one of them is there.
    page.go_to_frame(game.trace().frame())
        .click("#tab-subscenes", "")
        .choose("#when", "frame")
        .expect(".row .name", ["town"]);
}

#[test]
fn a_failed_load_is_a_warning_that_leads_to_its_subscene() {
    let mut game = Harness::default();
    let cave = subscene(&mut game, "cave", &["bat"]);
    let error = game.fail_load(cave, MARKUP).load(cave).unwrap_err();
    open!(game.trace())
        .press("3 ArrowDown")
        .expect(
            ".row .words",
            [format!("cave ({cave}) failed to load: {error}")],
        )
        .press("o")
        .expect("#detail p", ["It has failed when the trace ends."]);
}

#[test]
fn it_says_which_anchor_loaded_a_cell() {
    let mut game = Harness::default();
    game.insert_resource(SubSceneSettings::default().with_blocking_loads());
    let cave = subscene(&mut game, "cave", &["bat"]);
    let bounds = StreamingBounds::xy(Vec2::ZERO, Vec2::splat(10.0));
    game.world_mut().entity_mut(cave).insert(bounds);
    let place = Transform::from_xyz(13.0, 5.0, 0.0);
    spawn(&mut game, "scout", (StreamingAnchor::new(4.0, 8.0), place));

    let mut page = open!(game.step_frames(3).trace());
    let loading = page.press("2 ArrowDown").texts("#history .loading");
    assert_says(
        loading.concat(),
        "is loading: the anchor \"scout\" is 3.0 away",
    );
}
