//! The plugin that logs findings.

use std::cell::RefCell;

use ::log::{Level, LevelFilter, Log, Metadata, Record};
use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_lifespan::{Harness, prelude::*};

use crate::support::*;

thread_local! {
    /// For each thread, since tests run side by side.
    static LINES: RefCell<Vec<(Level, String)>> = RefCell::default();
}

struct Capture;

impl Log for Capture {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("bevy_lifespan_inspect")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            LINES.with_borrow_mut(|all| all.push((record.level(), record.args().to_string())));
        }
    }

    fn flush(&self) {}
}

#[test]
fn it_logs_a_fault_at_once_and_a_wait_that_lasts_and_each_once() {
    ::log::set_logger(&Capture).unwrap();
    ::log::set_max_level(LevelFilter::Info);
    let mut game = Harness::new(DoctorPlugin::default());
    let logged_in = |game: &mut Harness, frames, level, entity: bevy_ecs::entity::Entity| {
        game.step_frames(frames);
        let lines = LINES.take();
        assert_eq!(lines.iter().map(|line| line.0).collect::<Vec<_>>(), [level]);
        assert_says(&lines[0].1, format!(". {entity} \"it\": "));
    };
    let bomb = spawn(&mut game, "it", Fuse(1.0));
    let hidden = spawn(&mut game, "it", Disabled);
    logged_in(&mut game, 1, Level::Warn, bomb);
    logged_in(&mut game, 300, Level::Info, hidden);
    let second_bomb = spawn(&mut game, "it", Fuse(1.0));
    logged_in(&mut game, 300, Level::Warn, second_bomb);
}

#[test]
fn it_notices_a_direct_despawn_without_the_trace_plugin() {
    let mut app = App::new();
    app.add_plugins((LifecyclePlugins, DoctorPlugin::default()));
    let rock = app.world_mut().spawn(Lifecycle::default()).id();
    app.update();
    app.world_mut().despawn(rock);
    let checkup = app.world_mut().checkup();
    let [finding] = checkup.findings() else {
        panic!("{checkup}")
    };
    assert_says(finding, "It was despawned directly");
}
