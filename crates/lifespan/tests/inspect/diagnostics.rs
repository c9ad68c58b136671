//! The lifecycle in Bevy's diagnostics.

use core::time::Duration;

use bevy_diagnostic::{DiagnosticPath, DiagnosticsStore};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_lifespan::{Harness, LifecycleDiagnosticsPlugin as Paths, prelude::*};

use crate::support::*;

#[test]
fn each_frame_is_measured() {
    let mut game = Harness::new(Paths::default());
    game.add_systems(DestroySystemGroup, |mut buffer: DestroyCommands| {
        std::thread::sleep(Duration::from_millis(2));
        buffer.destroy(Entity::PLACEHOLDER);
    });
    let rocks = [(); 3].map(|()| spawn(&mut game, "rock", ()));
    spawn(&mut game, "hidden", Disabled);
    destroy(game.step(), rocks[0]);
    let store = game.step_frames(2).world().resource::<DiagnosticsStore>();
    let values = |path: DiagnosticPath| {
        store
            .get(&path)
            .unwrap()
            .values()
            .copied()
            .collect::<Vec<_>>()
    };

    assert_eq!(values(Paths::BIRTHS), [3.0, 0.0, 0.0]);
    assert_eq!(values(Paths::DEATHS), [0.0, 1.0, 0.0]);
    assert_eq!(values(Paths::LIVE), [4.0, 3.0, 3.0]);
    assert_eq!(values(Paths::ROUNDS), [1.0, 1.0, 0.0]);
    assert_eq!(values(Paths::DROPPED_COMMANDS), [0.0, 1.0, 0.0]);
    assert!(matches!(values(Paths::INITIALIZE_TIME)[..], [first, 0.0, 0.0] if first > 0.0));
    assert!(matches!(values(Paths::DESTROY_TIME)[..], [0.0, second, 0.0] if second >= 2.0));
}
