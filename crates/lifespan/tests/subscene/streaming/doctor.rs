//! What the doctor and the trace say about cells.

use bevy_lifespan::Cause;

use super::support::*;

#[track_caller]
fn assert_explains(game: &Harness, entity: Entity, words: &str) {
    let text = game.world().explain(entity).to_string();
    assert!(text.contains(words), "{text}");
    assert!(!text.contains("Enable its `LoadSubScene`"), "{text}");
}

#[test]
fn explain_names_the_anchor_and_its_distance() {
    let mut game = game();
    let cells = game.row(6, field());
    assert_explains(game.step(), cells[0], "there is no valid `StreamingAnchor`");

    let player = game.anchor(15.0, 6.0, 14.0);
    game.step()
        .fail_load(cells[3], "no disk")
        .put(player, 27.0)
        .step();
    for (cell, words) in [
        (
            0,
            "the anchor \"player\" is 17.0 away, beyond its unload radius of 14",
        ),
        (1, "is 7.0 away, still within its unload radius of 14"),
        (2, "is 0.0 away, within its load radius of 6"),
        (
            3,
            "is 3.0 away, but the cell has failed or was switched off",
        ),
        (4, "is 13.0 away, not yet within its load radius of 6"),
    ] {
        assert_explains(&game, cells[cell], words);
    }
    let explanation = game.world().explain(cells[2]);
    let names_it =
        |it: &Cause| matches!(it, Cause::Streamed { anchor, .. } if *anchor == Some(player));
    assert!(explanation.causes().any(names_it));
}

#[test]
fn the_trace_has_the_reason_for_a_load_and_an_unload() {
    let mut game = game();
    game.row(1, field());
    let player = game.anchor(12.0, 3.0, 4.0);
    game.step().put(player, 19.0).step();
    let lines: Vec<_> = game.trace().events().map(|it| it.to_string()).collect();
    for words in [
        "is loading: the anchor \"player\" is 2.0 away, within its load radius of 3",
        "is unloading: the anchor \"player\" is 9.0 away, beyond its unload radius of 4",
    ] {
        assert!(lines.iter().any(|line| line.ends_with(words)), "{lines:#?}");
    }
}

#[test]
fn a_checkup_finds_bad_anchors_bounds_and_roamers() {
    let mut game = game();
    game.row(3, field());
    game.anchor(5.0, 1.0, 2.0);
    assert!(game.step().world_mut().checkup().is_empty());

    for (x, load, unload) in [(f32::NAN, 1.0, 2.0), (5.0, -1.0, 2.0), (5.0, 8.0, 2.0)] {
        game.anchor(x, load, unload);
    }
    let world = game.world_mut();
    world.spawn((field(), StreamingBounds::new(Vec3::ONE, Vec3::ZERO)));
    world.spawn((field().at(at(f32::NAN)), square()));
    world.spawn(square());
    world.spawn(square().for_section(1));
    world.spawn((Roaming, at(f32::NAN)));
    let checkup = game.step().world_mut().checkup();
    let text = checkup.to_string();
    assert_eq!(checkup.findings().len(), 8, "{text}");
    for words in [
        "its position is NaN or infinite",
        "a radius is NaN or negative",
        "is not above the load radius, so 10 is used",
        "no point is in them",
        "moves them to no finite place",
        "the entity has no `SubScene`",
        "neither a subscene nor a member",
        "`Roaming` and has no finite position",
    ] {
        assert!(text.contains(words), "{text}");
    }
}
