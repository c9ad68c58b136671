//! Questions about 20,000 frames. The page's answers must be those of the trace.

use bevy_lifespan::{DestroyReason, TraceEvent, TraceEventKind};

use super::{battle::*, grouped, label};
use crate::browser::open;

fn is_death_in_play(event: &TraceEvent) -> bool {
    reason_of(event).is_some_and(|reason| reason != DestroyReason::Shutdown)
}

#[test]
fn one_action_finds_the_spike_and_its_deaths_split_by_reason() {
    let peaks = ranking(is_death_in_play);
    let (frame, deaths) = peaks[0];
    assert_eq!(frame, AMBUSH);
    assert_eq!(ranking(|event| reason_of(event).is_some())[0].0, FRAMES);
    let by = |reason| (in_frame(frame).filter(|e| reason_of(e) == Some(reason))).count();
    let (timers, requests) = (by(DestroyReason::Timer), by(DestroyReason::Request));
    let births = in_frame(frame).filter(|event| is_birth(event)).count();
    assert!(timers > 0 && births > 0);

    let mut page = open!(&BATTLE);
    let offered = (peaks[..5].iter()).map(|&(at, count)| format!("{} ({count})", grouped(at as _)));
    page.click("#most-deaths", "")
        .expect("#frame", [frame])
        .expect("#peaks button", offered)
        .expect("#count", [format!("{deaths} died in frame 13,007")])
        .expect(
            "#frame-summary .key",
            [
                format!("{requests} by request"),
                format!("{timers} by timer"),
            ],
        );
    // The shots that are born in this frame die by timer too, but later.
    let by_timer = [format!("{timers} died by timer in frame 13,007")];
    page.click("#frame-summary button", "by timer")
        .expect("#count", &by_timer)
        .click("#frame-summary button", "born")
        .expect("#count", [format!("{births} born in frame 13,007")])
        .click("#clear", "")
        .choose("#when", "frame")
        .choose("#reason", "timer")
        .expect("#count", &by_timer);
    page.click("#most-deaths", "")
        .expect("#frame", [peaks[1].0]);

    let peaks = ranking(is_birth);
    page.press("b").expect("#frame", [peaks[0].0]);
    page.press("b").expect("#frame", [peaks[1].0]);
}

#[test]
fn the_slowest_frame_is_the_one_whose_passes_and_playbacks_took_longest() {
    let mut times = vec![0; FRAMES as usize];
    for event in BATTLE.events().filter(|event| event.frame() < FRAMES) {
        times[event.frame() as usize] += event.duration().as_nanos();
    }
    let slowest = (0..times.len()).max_by_key(|&frame| times[frame]);
    open!(&BATTLE).press("s").expect("#frame", slowest);
}

#[test]
fn the_charts_show_the_spike_and_zoom_to_it() {
    let deaths = ranking(is_death_in_play)[0].1;
    let at = f64::from(AMBUSH) / f64::from(FRAMES);
    let mut page = open!(&BATTLE);
    // Where the chart has the color of requests near its top. Shutdown would leave nothing there.
    let tall = page.eval(
        "((c) => [...c.getContext('2d').getImageData(0, c.height >> 2, c.width, 1).data]
            .flatMap((red, at) => at % 4 == 0 && red == 0xd4 ? [at / 4 / c.width] : []))(find('#deaths'))",
    );
    let tall: Vec<f64> = serde_json::from_value(tall).unwrap();
    assert!(!tall.is_empty() && tall.iter().all(|x| (x - at).abs() < 0.01));

    // A pixel is some sixty frames wide, and this aims two beside the spike.
    let hover = page.hover("#deaths", at + 0.006).texts("#hover").concat();
    assert!(hover.starts_with("Frame 13,007\n"), "{hover}");
    assert!(hover.contains(&format!(" {deaths} died")), "{hover}");
    page.drag("#deaths", at + 0.006, at + 0.006)
        .expect("#frame", [AMBUSH]);

    page.choose("#when", "view").choose("#show", "died");
    let in_view = BATTLE
        .events()
        .filter(|event| reason_of(event).is_some() && (12_968..=13_045).contains(&event.frame()));
    let in_view = grouped(in_view.count());
    page.press("+ + + +").expect(
        "#count",
        [format!("{in_view} died in frames 12,968 to 13,045")],
    );

    // The spikes on offer are those in view.
    let early = ranking(|event| is_death_in_play(event) && event.frame() < 10_000);
    page.press("0")
        .drag("#population", 0.001, 0.495)
        .press("d")
        .expect("#frame", [early[0].0]);
}

#[test]
fn it_tells_what_never_ended_and_what_was_reused() {
    let shut_down = || (in_frame(FRAMES)).filter(|e| reason_of(e) == Some(DestroyReason::Shutdown));
    let decals = shut_down().filter(|e| e.name() == Some("decal")).count();
    let is_reuse = |event: &&TraceEvent| *event.kind() == TraceEventKind::Reused;
    let reuses = BATTLE.events().filter(is_reuse).count();
    assert!(decals >= 49 && reuses > 1000);

    let mut page = open!(&BATTLE);
    let unended = grouped(shut_down().count());
    page.click("#unended", "")
        .expect("#count", [format!("{unended} never ended")])
        .expect("#names :first-child:is(button)", ["rock 1,500"])
        .resize(1280, 720)
        .click("#names button", "decal")
        .expect("#count", [format!("{decals} never ended named decal")]);

    let shot = BATTLE.events().find(is_reuse).unwrap().entity().unwrap();
    let life = |nth| format!("shot ({shot}, life {nth})");
    page.press("r")
        .expect("#count", [format!("{} reused", grouped(reuses))])
        .press("ArrowDown")
        .expect("#title", [life(2)])
        .click("#detail button", &life(1))
        .expect("#title", [life(1)]);
}

#[test]
fn the_keyboard_alone_gets_from_the_spike_to_an_owner_and_back() {
    let gun = in_frame(AMBUSH).filter(|event| event.name() == Some("gun"));
    let born = |event: &&TraceEvent| {
        let entity = event.entity().unwrap();
        BATTLE.events_of(entity).next().unwrap().frame()
    };
    let gun = gun.min_by_key(born).unwrap();
    let &TraceEventKind::Death { origin, owner, .. } = gun.kind() else {
        panic!("{gun}");
    };
    let gun = label("gun", gun.entity().unwrap());
    let (turret, ship) = (label("turret", owner.unwrap()), label("ship", origin));

    let mut page = open!(&BATTLE);
    page.press("Tab Enter")
        .expect("#frame", [AMBUSH])
        .press("/ g u n Enter")
        .expect("#title", [&gun])
        .expect("#chain button", [&ship, &turret])
        .press("o o")
        .expect("#title", [&ship])
        .expect("#took button", [&turret, &gun])
        .press("Backspace")
        .expect("#title", [&turret])
        .press("Backspace")
        .expect("#title, #search", ["gun", gun.as_str()])
        // From the list, Tab passes Back and reaches the first link, to the frame of its birth.
        .press("Tab Tab Enter");
    let birth = page.texts(":focus").concat().replace(',', "");
    let frame = page.texts("#frame").concat();
    assert_eq!(birth, format!("frame {frame}"));
}
