//! What the page shows of a life.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use serde_json::Value;

use super::label;
use crate::{
    browser::{Page, open},
    support::*,
};

/// The width of a bar, in halves of the frames of a recording that has eight.
fn half_frames(page: &mut Page, name: &str, bar: &str) -> Value {
    let share = format!("find('{bar}').offsetWidth / find('.row .lane').offsetWidth");
    (page.fill("#search", name).press("Enter")).eval(&format!("Math.round(16 * {share})"))
}

#[test]
fn it_draws_charts_passes_and_bars() {
    let mut page = open!(skirmish().0.trace());
    page.go_to_frame(2).expect(
        "#summary, #frame-summary p, #steps li > :first-child",
        [
            "Frames 1 to 8 · 5 births · 4 deaths",
            "0 born, 3 died, 1 alive",
            "3 by timer",
            "DestroySystemGroup ran, entities: 3",
        ],
    );
    for (chart, color) in [
        ("#population", "accent"),
        ("#population", "pause"),
        ("#births", "birth"),
        ("#deaths", "timer"),
        ("#deaths", "direct-despawn"),
        ("#time", "shutdown"),
    ] {
        let pixels = page.eval(&format!(
            "((c, hex = getComputedStyle(c).getPropertyValue('--{color}')) =>
                c.getContext('2d').getImageData(0, 0, c.width, c.height).data.filter((_, at, data) =>
                    at % 4 == 0 && [0, 1, 2].every((i) => data[at + i] == parseInt(hex.substr(1 + 2 * i, 2), 16))
                ).length)(find('{chart}'))"
        ));
        assert!(pixels.as_u64() > Some(100), "{chart} {color}: {pixels}");
    }
    for (name, halves) in [("ship", 2), ("rock", 6), ("star", 7)] {
        assert_eq!(half_frames(&mut page, name, ".row .bar"), halves, "{name}");
    }
    let requests = page.eval("performance.getEntriesByType('resource').length");
    assert_eq!(requests, 0);
}

#[test]
fn it_shows_how_long_a_body_stayed_and_which_was_never_released() {
    let mut game = Harness::default();
    let seconds = 4.0 * Harness::FRAME.as_secs_f32();
    let orc = spawn(&mut game, "orc", Linger::secs(seconds));
    let imp = spawn(&mut game, "imp", Linger::until_released());
    destroy(game.step(), orc);
    destroy(&mut game, imp);

    let mut page = open!(game.step_frames(7).trace());
    for (name, halves, words) in [
        ("orc", 8, "stayed for 4 frames, until frame 6."),
        ("imp", 13, "has stayed for 6 frames when the trace ends."),
    ] {
        assert_eq!(half_frames(&mut page, name, ".row .bar.remains"), halves);
        page.expect("#detail p:last-child", [format!("Its body {words}")]);
    }
    page.press("Escape")
        .choose("#show", "unreleased")
        .expect(".row .name", ["imp"]);
}

#[test]
fn deaths_with_no_clean_up_and_second_initializations_explain_the_counts_of_a_pass() {
    let mut game = Harness::default();
    let ship = spawn(&mut game, "ship", ());
    let hull = (ChildOf(ship), Name::new("hull"));
    let hull = game.world_mut().spawn(hull).id();
    let flag = game.step().world_mut().get_mut::<InitializeEntity>(ship);
    flag.unwrap().enable();
    destroy(game.step(), ship);

    let mut page = open!(game.step().trace());
    page.go_to_frame(3)
        .expect(
            "#frame-summary p, #steps li > :first-child",
            [
                "0 born, 2 died, 0 alive",
                "2 by request",
                "1 died with no clean-up",
                "DestroySystemGroup ran, entities: 1",
            ],
        )
        .click("#frame-summary button", "no clean-up")
        .click(".row", "")
        .expect("#title", [label("hull", hull)])
        .expect(
            "#detail p:last-of-type",
            ["No destroy system saw it, since it does not participate."],
        )
        .press("o")
        .expect(
            "#detail p",
            [
                "Born in frame 1.",
                "Initialized 1 more time, last in frame 2.",
                "Died in frame 3 by request.",
            ],
        );
}

#[test]
fn a_system_that_missed_its_entities_is_among_the_warnings() {
    let mut game = Harness::default();
    let set_up = |_: Initializing<Entity>| {};
    game.add_systems(InitializeSystemGroup, set_up.run_if(|| false));
    spawn(game.step_frames(4), "orc", ());
    let skip = (game.step().trace().events()).find(|e| e.to_string().ends_with("was skipped"));
    let skip = skip.unwrap().to_string();

    let mut page = open!(game.trace());
    page.press("3 ArrowDown Enter")
        .expect(".row", [skip.replacen(": ", "", 1)])
        .expect("#frame", [5]);
}
