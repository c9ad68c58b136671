//! Searching, following links, going back, and small windows.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use super::label;
use crate::{browser::open, support::*};

const CHOSEN: &str = ".row[aria-selected=true]";

#[test]
fn it_finds_its_own_labels_and_those_of_a_log_and_names_stay_text() {
    let (game, [ship, _, gun]) = skirmish();
    let mut page = open!(game.trace());
    for (words, name) in [
        (label("ship", ship), "ship"),
        (label(MARKUP, gun), MARKUP),
        (format!("{ship} \"ship\""), "ship"),
        (format!("{gun} {MARKUP:?}"), MARKUP),
        (format!(" Ship {ship} "), "ship"),
        (gun.to_string(), MARKUP),
        ("ship (".into(), "ship"),
        ("SCRIPT>".into(), MARKUP),
    ] {
        page.fill("#search", words).expect(".row .name", [name]);
    }
    page.press("Enter")
        .expect("#title", [label(MARKUP, gun)])
        .go_to_frame(6)
        .expect("#steps li", [format!("paused by {MARKUP:?} (Gameplay)")])
        .expect::<&str>("section b:not(button > b)", []);

    page.fill("#search", label("rock", ship))
        .expect("#empty", ["Nothing matches."]);
    // A filter that hides the match does not hide that there is one.
    page.choose("#reason", "timer")
        .fill("#search", "rock")
        .click("#empty button", "1 among all entities")
        .expect(".row .name", ["rock"]);
}

/// Sixty ships sink in frame 2, each with a turret and a gun.
fn fleet() -> (Harness, Vec<[Entity; 3]>) {
    let mut game = Harness::default();
    let mut build = || {
        let ship = spawn(&mut game, "ship", ());
        let turret = spawn(&mut game, "turret", LinkedTo(ship));
        [ship, turret, spawn(&mut game, "gun", LinkedTo(turret))]
    };
    let fleet: Vec<_> = (0..60).map(|_| build()).collect();
    game.step();
    fleet.iter().for_each(|all| destroy(&mut game, all[0]));
    game.step_frames(3);
    (game, fleet)
}

#[test]
fn a_link_selects_the_owner_and_back_returns_to_the_place_in_the_list() {
    let (game, fleet) = fleet();
    let mut page = open!(game.trace());
    page.fill("#search", "gun")
        .press("Enter PageDown PageDown PageDown PageDown ArrowUp");
    let (rows, title) = (page.texts(".row"), page.texts("#title"));
    let is_chosen = |all: &&[Entity; 3]| title == [label("gun", all[2])];
    let &[ship, turret, gun] = fleet.iter().find(is_chosen).unwrap();
    assert_ne!(rows[0], format!("gun{}", fleet[0][2]));

    page.click("#chain button", "ship")
        .expect(CHOSEN, [format!("ship{ship}")])
        .expect_in_view(CHOSEN)
        .expect(".row .name", ["ship", "turret", "gun"])
        .expect(
            "#took li",
            [
                label("turret", turret),
                format!("gun ({gun}) through turret ({turret})"),
            ],
        );
    page.click("#back", "")
        .expect("#search", ["gun"])
        .expect(".row", rows)
        .expect(CHOSEN, [format!("gun{gun}")]);
}

#[test]
fn the_controls_and_the_list_agree_after_the_user_leaves_and_comes_back() {
    let (game, [_, turret, _]) = skirmish();
    let mut page = open!(game.trace());
    page.go_to_frame(2)
        .choose("#reason", "timer")
        .choose("#when", "frame")
        .fill("#search", "tur")
        .press("Enter Enter");
    let address = page.eval("location.hash");
    let all = "#search, #show, #when, #reason, #count, .row .name, #title, #frame";
    let title = label("turret", turret);
    let count = "1 died by timer in frame 2, matching the search";
    let expected = [
        "tur", "died", "frame", "timer", count, "turret", &title, "2",
    ];
    page.expect(all, expected);
    page.leave().come_back().expect(all, expected);
    let copied = format!("timeline.html{}", address.as_str().unwrap());
    page.leave().visit(&copied).expect(all, expected);

    let edited = "timeline.html#frame=900&from=7&to=-3&row=77&family=77&tab=x&show=x&subscene=x";
    page.leave().visit(edited).expect(
        "#show, #count, #title, #frame",
        ["", "5 lives", "Nothing chosen", "8"],
    );
}

#[test]
fn the_chosen_row_and_its_details_are_in_view_in_any_window() {
    let (game, _) = fleet();
    let mut page = open!(game.trace());
    for (width, height) in [(800, 600), (1280, 720), (1000, 560), (480, 800)] {
        page.resize(width, height)
            .fill("#search", "gun")
            .press("Enter End")
            .expect_in_view(CHOSEN)
            .expect_in_view("#title")
            .expect_in_view("#chain");
        let is_too_wide = "document.documentElement.scrollWidth > innerWidth";
        assert_eq!(page.eval(is_too_wide), false, "{width}");
    }
}

#[test]
fn it_stays_usable_with_a_chain_of_100_000_entities() {
    let mut game = Harness::default();
    let root = spawn(&mut game, "root", ());
    let world = game.world_mut();
    let link = |owner, _| world.spawn((Lifecycle::default(), LinkedTo(owner))).id();
    let last = (2..100_000).fold(root, link);
    game.step();
    let tail = spawn(&mut game, "tail", LinkedTo(last));
    destroy(&mut game, root);

    let mut page = open!(game.step().trace());
    page.press("1 End").expect_in_view(CHOSEN).expect(
        "#chain li:is(:nth-child(-n + 2), :last-child)",
        [
            format!("request began at root ({root})"),
            "through 99,959 more owners".into(),
            format!("which took tail ({tail})"),
        ],
    );
    page.click("#chain button", "root")
        .expect("#detail h3", ["It took 99,999 along"])
        .expect_in_view(CHOSEN);
    assert_eq!(page.eval("all('*').length < 1000"), true);
}
