//! A save that the first release made of an avian game, with the solver's state in it.
//!
//! The file is never written again.

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_lifespan_avian::AvianLifecyclePlugin;

use crate::support::{GameExt, app};

const SAVE: &str = include_str!("format_1/avian.scn.ron");

#[test]
fn it_opens_and_its_solver_state_disturbs_nothing() {
    assert!(SAVE.contains("SolverBodyIndex") && SAVE.contains("RigidBodyColliders"));
    let mut game = app((
        TransformPlugin,
        PhysicsPlugins::default(),
        AvianLifecyclePlugin::default(),
    ));
    // It has the solver's first place, which the file gives to another body.
    let bird = (
        RigidBody::Kinematic,
        LinearVelocity(Vec2::NEG_X),
        Transform::from_xyz(0.0, 50.0, 0.0),
    );
    game.add("bird", (bird, NotSaved));
    game.step()
        .world_mut()
        .restore_game(SceneSource::text(SAVE));
    game.step_by(std::time::Duration::ZERO);
    // That release saved no colliders, so a game put them back.
    for (name, collider) in [
        ("ground", Collider::rectangle(100.0, 1.0)),
        ("crate", Collider::rectangle(1.0, 1.0)),
        ("barrel", Collider::circle(0.5)),
        ("lamp", Collider::circle(0.5)),
        ("lid", Collider::circle(0.2)),
    ] {
        game.edit(name).insert(collider);
    }
    game.step_frames(64);

    assert_eq!(game.read::<LinearVelocity>("bird").0, Vec2::NEG_X);
    assert!(
        game.read::<Position>("barrel")
            .distance(Vec2::new(4.0, 30.0))
            < 0.001
    );
    assert_eq!(game.read::<RigidBodyColliders>("barrel").len(), 2);
    assert!(game.has::<Sleeping>("crate"));
    let rope = game
        .read::<Position>("hook")
        .distance(*game.read::<Position>("lamp"));
    assert!((rope - 3.0).abs() < 0.01, "{rope}");
}
