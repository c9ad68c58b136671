//! A recording says whether it is whole.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, TracePlugin};

use crate::{browser::open, support::*};

/// Ten rocks are born in frame 2, and an orc in frame 4. That is thirteen events.
fn recording(plugin: TracePlugin) -> Harness {
    let mut game = Harness::new(plugin);
    game.step();
    (0..10).for_each(|_| _ = spawn(&mut game, "rock", ()));
    spawn(game.step_frames(2), "orc", Fuse(1.0));
    game.step();
    game
}

#[test]
fn a_whole_recording_says_so() {
    let game = recording(TracePlugin::default().with_capacity(13));
    open!(game.trace())
        .expect("#notice", ["Whole recording: no event was dropped."])
        .expect("#frame-summary p", ["10 born, 0 died, 10 alive"]);
}

#[test]
fn the_frame_that_lost_events_is_marked_as_partial() {
    let game = recording(TracePlugin::default().with_capacity(6));
    let notice = "Partial recording. The 7 oldest events were dropped, up to frame 2. \
                  6 entities that are alive at the end have no event, and no row.";
    let partial = "Partial: this frame's first events may be among the dropped, \
                   so its counts may be too low.";
    open!(game.trace())
        .expect("#notice", [notice])
        .expect("#frame-summary p", [partial, "4 born, 0 died, 10 alive"])
        .press("]")
        .expect("#frame-summary p", ["1 born, 0 died, 11 alive"]);
}

#[test]
fn a_narrowed_recording_counts_what_it_lists() {
    let game = recording(TracePlugin::default().only(|e: EntityRef| e.contains::<Fuse>()));
    let notice = "Partial recording. The recorder followed only some entities. The population and \
                  the passes count all. 10 entities that are alive at the end have no event, and no row.";
    open!(game.trace())
        .press("b")
        .expect("#notice, #count", [notice, "1 born in frame 4"]);
}

#[test]
fn a_page_with_nothing_kept_says_so_and_takes_every_key() {
    let game = recording(TracePlugin::default().with_capacity(0));
    let mut page = open!(game.trace());
    page.press("d b s n r o + - 0 [ ] 2 3 1 End Enter ArrowLeft Escape")
        .drag("#deaths", 0.2, 0.8)
        .expect("#empty", ["Nothing matches."]);
    let notice = page.texts("#notice").concat();
    assert_says(notice, "The 13 oldest events were dropped");
}
