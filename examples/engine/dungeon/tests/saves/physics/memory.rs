//! Bodies in a room that remembers.

use bevy::ecs::resource::IsResource;

use super::{avian::dynamics::solver::solver_body::SolverBodies, scene::*};

const BODIES: [&str; 6] = ["lower", "upper", "lamp", "cart", "puck", "dropped"];

fn room() -> SceneSource {
    SceneSource::code(|scene| {
        let named = |name| (Name::new(name), Lifecycle::default());
        scene.spawn((named("ground"), ground()));
        for (name, height) in [("lower", 0.5), ("upper", 1.5)] {
            scene.spawn((
                named(name),
                RigidBody::Dynamic,
                block(1.0, 1.0),
                at(-10.0, height),
            ));
        }
        let hook = scene.spawn((named("hook"), RigidBody::Static, at(20.0, 10.0)));
        let lamp = scene.spawn((named("lamp"), falling(23.0, 10.0)));
        scene.spawn_with(move |ids| {
            let joint = DistanceJoint::new(ids.get(hook), ids.get(lamp));
            (named("rope"), joint.with_limits(3.0, 3.0))
        });
        let cart = scene.spawn((named("cart"), drifting(0.0, 5.0, 1.0)));
        scene.spawn_with(move |ids| {
            (
                named("wheel"),
                ball(0.3),
                at(1.0, 0.0),
                ChildOf(ids.get(cart)),
            )
        });
        // Its pose, and not its transform, says where it starts.
        scene.spawn((
            named("puck"),
            drifting(0.0, 0.0, 1.0),
            Position(Vector::Y * 20.0),
        ));
        Ok(())
    })
}

fn game_with_source() -> Harness {
    let mut game = new_game();
    game.add_scene_source("room", room());
    game
}

/// The room has been played in: its crates sleep, and a ball with a child collider has joined it.
fn played(place: Option<Transform>) -> Harness {
    let mut game = game_with_source();
    let room = SubScene::new(SceneSource::named("room")).remember();
    let room = place.into_iter().fold(room, SubScene::at);
    let room = game.world_mut().spawn((Name::new("room"), room)).id();
    game.load(room).unwrap();
    let dropped = game.add("dropped", (drifting(0.0, 50.0, 2.0), InSubScene::new(room)));
    game.add("handle", (ball(0.1), at(0.0, 1.0), ChildOf(dropped)));
    assert!(game.step_frames(100).has::<Sleeping>("upper"));
    game
}

/// In frames that have no physics step.
fn switch(game: &mut Harness, is_on: bool) {
    let mut room = game.edit("room");
    room.get_mut::<LoadSubScene>().unwrap().set_enabled(is_on);
    game.step_by(std::time::Duration::ZERO);
    assert_eq!(game.count::<With<Collider>>(), if is_on { 9 } else { 0 });
}

fn counts(game: &mut Harness) -> [usize; 6] {
    let world = game.world();
    [
        world.resource::<SolverBodies>().len(),
        world.resource::<JointGraph>().graph().edge_count(),
        game.count::<Without<IsResource>>(),
        game.count::<With<RigidBody>>(),
        game.count::<With<ColliderOf>>(),
        game.count::<With<Sleeping>>(),
    ]
}

#[track_caller]
fn assert_same(game: &mut Harness, twin: &mut Harness) {
    assert_eq!(counts(game), counts(twin));
    for name in BODIES {
        let [a, b] = [&mut *game, twin].map(|game| game.read::<Position>(name).0);
        assert!(a.distance(b) < 0.01, "{name} is at {a}, and not at {b}");
        let [a, b] = [&mut *game, twin].map(|game| game.read::<ComputedMass>(name).value());
        assert!((a - b).abs() < 1e-4, "{name} weighs {a}, and not {b}");
    }
    for (collider, body) in [("wheel", "cart"), ("handle", "dropped")] {
        assert_eq!(game.read::<ColliderOf>(collider).body, game.named(body));
    }
}

#[test]
fn a_room_that_comes_back_fifty_times_plays_on_as_one_that_stayed() {
    for place in [None, Some(at(100.0, -40.0))] {
        let (mut game, mut twin) = (played(place), played(place));
        for round in 0..50 {
            switch(&mut game, false);
            if round % 5 == 4 {
                game.save_and_restore([SaveFormat::Text, SaveFormat::Compact][round % 2]);
            }
            switch(&mut game, true);
            // Some go again before avian has seen them, and some are saved with their room loaded.
            match round % 7 {
                3 => continue,
                5 => _ = game.save_and_restore(SaveFormat::Compact),
                _ => {}
            }
            assert_same(game.step_frames(2), twin.step_frames(2));
        }
        assert_eq!(counts(&mut game)[3..], [8, 9, 2]);
    }
}

#[test]
fn a_second_app_gets_the_room_from_the_memory_in_a_save() {
    let place = Some(at(100.0, -40.0));
    let (mut first, mut twin) = (played(place), played(place));
    switch(&mut first, false);
    let mut game = game_with_source();
    game.step()
        .world_mut()
        .restore_game(first.world().save_game().unwrap());
    switch(game.step(), true);
    assert_same(game.step_frames(30), twin.step_frames(30));

    game.add("ball", drifting(88.0, -39.4, 20.0));
    assert!(!game.step_frames(6).has::<Sleeping>("upper"));
}

#[test]
fn a_teleport_holds_just_before_the_unload_and_just_after_the_return() {
    let teleports: [fn(EntityWorldMut); 2] = [
        |mut body| body.get_mut::<Position>().unwrap().y = 30.0,
        |mut body| body.get_mut::<Transform>().unwrap().translation.y = 30.0,
    ];
    for (way, teleport) in teleports.into_iter().enumerate() {
        for (name, is_before) in ["puck", "upper"]
            .into_iter()
            .flat_map(|it| [(it, true), (it, false)])
        {
            let mut game = played(None);
            if is_before {
                teleport(game.edit(name));
            }
            switch(&mut game, false);
            switch(&mut game, true);
            if !is_before {
                teleport(game.edit(name));
            }
            let height = game.step_frames(2).read::<Position>(name).y;
            assert!(
                (height - 30.0).abs() < 0.1,
                "{name} {way} {is_before}: {height}"
            );
            assert!(!game.has::<Sleeping>(name));
        }
    }
}

#[test]
fn a_placement_moves_and_turns_poses_and_velocities() {
    let mut game = game_with_source();
    let place = at(100.0, 0.0).with_rotation(Quat::from_rotation_z(std::f32::consts::FRAC_PI_2));
    let room = SubScene::new(SceneSource::named("room")).at(place);
    game.world_mut().spawn(room.load_at_start());
    let position = game.step().read::<Position>("puck").0;
    assert!(position.distance(Vector::X * 80.0) < 0.1, "{position}");
    assert!(game.read::<LinearVelocity>("puck").distance(Vector::Y) < 1e-4);
    let [cart, puck] = ["cart", "puck"].map(|name| Quat::from(game.read::<Rotation>(name)));
    assert!(cart.angle_between(place.rotation) < 0.01 && puck.angle_between(cart) < 0.01);
}
