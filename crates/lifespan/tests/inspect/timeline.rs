//! The timeline page, in a real browser.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, TracePlugin, prelude::*};
use serde_json::{Value, json};

use crate::{browser::run_in_page, support::*};

#[track_caller]
fn assert_page(game: &Harness, script: &str, expected: Value) {
    if let Some(result) = run_in_page(game.trace(), script) {
        assert_eq!(result, expected);
    }
}

#[test]
fn it_draws_charts_passes_and_bars() {
    let script = r##"
        enter("#frame", 2);
        const width = (name) => {
            enter("#search", name);
            const [bar, lane] = [find(".row .bar"), find(".row .lane")];
            return Math.round(16 * bar.offsetWidth / lane.offsetWidth) / 2;
        };
        const drawn = [["#population", "--accent"], ["#population", "--pause"],
            ["#turnover", "--birth"], ["#turnover", "--death"]];
        return {
            drawn: drawn.map((what) => pixels(...what) > 500),
            summary: texts("#summary, #frame-summary, #steps li > :first-child"),
            frames_lived: ["ship", "rock", "star"].map(width),
            requests: performance.getEntriesByType("resource").length,
        };"##;
    let expected = json!({
        "drawn": [true, true, true, true],
        "summary": [
            "Frames 1 to 8 · 5 births · 4 deaths · at most 4 alive after a frame",
            "0 born, 3 died, 1 alive",
            "DestroySystemGroup ran, entities: 3",
        ],
        "frames_lived": [1, 3, 3.5],
        "requests": 0,
    });
    assert_page(&skirmish().0, script, expected);
}

#[test]
fn the_keyboard_finds_a_death_and_its_owners_and_names_stay_text() {
    let (game, [ship, turret, gun]) = skirmish();
    let script = r##"
        press("/");
        enter(":focus", "SCRIPT>");
        press("Enter");
        press("Enter");
        const found = texts(".row .name, #frame-title, #chain li");
        const markup = texts("b").length;
        find("#chain button").click();
        const owner = texts("#detail h2");
        enter("#search", "");
        enter("#reason", "direct despawn");
        return { found, markup, owner, despawned: texts(".row .name") };"##;
    let expected = json!({
        "found": [
            "Frame 2",
            MARKUP,
            format!("timer began at ship ({ship})"),
            format!("which took turret ({turret})"),
            format!("which took {MARKUP} ({gun})"),
        ],
        "markup": 0,
        "owner": [format!("ship ({ship})")],
        "despawned": ["rock"],
    });
    assert_page(&game, script, expected);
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
    let script = r##"
        find("#list").focus();
        press("End");
        const [row, list] = ["[aria-selected=true]", "#list"].map((s) => find(s).getBoundingClientRect());
        const chain = texts("#chain li");
        const result = {
            last_row_is_in_view: row.top >= list.top && row.bottom <= list.bottom + 1,
            is_small: texts("*").length < 1000,
            chain: [chain[0], chain[1], chain.at(-1)],
        };
        enter("#search", "tail");
        return { ...result, count: texts("#count") };"##;
    let expected = json!({
        "last_row_is_in_view": true,
        "is_small": true,
        "chain": [
            format!("request began at root ({root})"),
            "through 99,959 more owners",
            format!("which took tail ({tail})"),
        ],
        "count": ["1 of 100,000"],
    });
    assert_page(game.step(), script, expected);
}

#[test]
fn a_page_with_nothing_kept_says_so() {
    let mut game = Harness::new(TracePlugin::default().with_capacity(0));
    game.world_mut()
        .spawn((Lifecycle::default(), Name::new("")));
    let script = r##"return texts("#notice, #steps, #rows").map((text) => text.split(".")[0]);"##;
    let expected = json!([
        "The recorder dropped its 2 oldest events",
        "Nothing ran in this frame",
        "No entity matches",
    ]);
    assert_page(game.step(), script, expected);
}

#[test]
fn it_filters_by_subscene_and_traces_an_unload_to_it() {
    let mut game = Harness::default();
    let cave = subscene(&mut game, MARKUP, &["bat"]);
    let town = subscene(&mut game, "town", &["mayor"]);
    game.load(cave).and(game.load(town)).unwrap();
    let bat = find(&game, "bat");
    let script = format!(
        r##"enter("#subscene", "{cave}");
        find(".row").click();
        return texts("#subscene :checked, .row .name, #chain li, b");"##
    );
    let expected = json!([
        format!("{MARKUP} ({cave})"),
        "bat",
        format!("scene unload began at {MARKUP} ({cave})"),
        format!("which took bat ({bat})"),
    ]);
    assert_page(game.unload(cave), &script, expected);
}

#[test]
fn it_shows_how_long_a_body_stayed() {
    let mut game = Harness::default();
    let seconds = 4.0 * Harness::FRAME.as_secs_f32();
    let orc = spawn(&mut game, "orc", Linger::secs(seconds));
    let imp = spawn(&mut game, "imp", Linger::until_released());
    destroy(game.step(), orc);
    destroy(&mut game, imp);
    let script = r##"
        const body = (name) => {
            enter("#search", name);
            find(".row").click();
            const frames = 8 * find(".row .bar.remains").offsetWidth / find(".row .lane").offsetWidth;
            return [Math.round(2 * frames) / 2, texts("#detail p").at(-1)];
        };
        enter("#frame", 3);
        return [body("orc"), body("imp"), texts("#frame-summary, #keys .key")];"##;
    let expected = json!([
        [4, "Its body stayed for 4 frames, until frame 6."],
        [6.5, "Its body has stayed for 6 frames when the trace ends."],
        ["0 born, 0 died, 0 alive", "request", "remains"],
    ]);
    assert_page(game.step_frames(7), script, expected);
}
