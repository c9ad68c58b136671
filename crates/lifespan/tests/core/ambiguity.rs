use bevy_ecs::schedule::{LogLevel, ScheduleBuildSettings};

use crate::support::*;

#[derive(Component, Countdown)]
struct Span<const N: u8>(f32);

#[test]
fn no_two_of_our_systems_are_ambiguous_in_any_schedule() {
    // Bevy's time plugin is left out, so that every system here is ours or the frame's.
    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        LifecyclePlugins,
        DestroyTimer::<Span<0>>::default(),
        DestroyTimer::<Span<1>>::default(),
        DestroyTimer::<Span<2>>::in_schedule(FixedUpdate),
        DestroyTimer::<Span<3>>::in_schedule(FixedUpdate),
    ));
    app.finish();
    app.cleanup();
    let world = app.world_mut();
    world.run_rounds();
    let mut schedules = world.resource_mut::<Schedules>();
    schedules.configure_schedules(ScheduleBuildSettings {
        ambiguity_detection: LogLevel::Error,
        ..Default::default()
    });
    let labels: Vec<_> = schedules
        .iter()
        .map(|(_, schedule)| schedule.label())
        .collect();
    assert!(labels.len() >= 8);
    for label in labels {
        world.schedule_scope(label, |world, schedule| {
            if let Err(error) = schedule.initialize(world) {
                panic!("{label:?}: {}", error.to_string(schedule.graph(), world));
            }
            assert!(
                schedule.graph().conflicting_systems().is_empty(),
                "{label:?}"
            );
        });
    }
}
