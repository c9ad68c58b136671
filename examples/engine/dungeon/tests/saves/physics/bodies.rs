use bevy::ecs::entity_disabling::Disabled;

use super::{avian::dynamics::solver::solver_body::SolverBodies, scene::*};
use crate::support::app;

#[test]
fn a_restored_room_and_a_newer_hero_each_keep_their_own() {
    let mut game = new_game();
    let room = SceneSource::code(|scene| {
        scene.spawn((Name::new("barrel"), drifting(0.0, 0.0, 1.0)));
        Ok(())
    });
    game.add_scene_source("room", room);
    let room = game
        .world_mut()
        .spawn(SubScene::new(SceneSource::named("room")))
        .id();
    game.load(room).unwrap();
    let save = game.step_frames(5).world().save_subscene(room).unwrap();
    assert_eq!(save.skipped_components(), [""; 0]);
    game.unload(room).add("hero", drifting(0.0, 9.0, -7.0));
    game.step().world_mut().restore_subscene(room, save);
    game.step_frames(5);

    assert_eq!(game.read::<LinearVelocity>("hero").x, -7.0);
    assert_eq!(game.read::<LinearVelocity>("barrel").x, 1.0);
    assert_eq!(
        game.read::<Collider>("barrel")
            .shape()
            .as_ball()
            .unwrap()
            .radius,
        0.5
    );
    assert_eq!(game.read::<ComputedMass>("barrel"), game.read("hero"));
}

#[test]
fn a_body_with_child_colliders_plays_on_the_same_under_a_moved_parent() {
    let mut game = new_game();
    // Children come first, so that they are restored before their parents.
    let tip = game.add("tip", (ball(0.2), at(0.0, 1.0)));
    let arm = game.add("arm", at(1.0, 0.0).with_scale(Vec3::splat(2.0)));
    let cart = game.add("cart", at(0.0, 0.0));
    let deck = game.add(
        "deck",
        at(5.0, 3.0).with_rotation(Quat::from_rotation_z(0.5)),
    );
    for (child, parent) in [(cart, deck), (arm, cart), (tip, arm)] {
        game.world_mut().entity_mut(child).insert(ChildOf(parent));
    }
    game.edit("cart").insert(drifting(1.0, 2.0, 4.0));
    game.step_frames(10);

    let mut both = game.compare_restored(new_game());
    both.tolerance(ROUNDING)
        .assert_same_for(20)
        .on_both(|game| {
            assert_eq!(game.read::<Transform>("tip"), at(0.0, 1.0));
            assert_eq!(game.read::<ColliderOf>("tip").body, game.named("cart"));
            assert_eq!(game.read::<RigidBodyColliders>("cart").len(), 2);
        });
    let mass = both.restored().read::<ComputedMass>("cart").value();
    assert!((mass - game.read::<ComputedMass>("cart").value()).abs() < 1e-4);
}

#[test]
fn a_teleport_since_the_last_step_is_saved_whichever_way_it_was_written() {
    let mut game = new_game();
    game.add("by transform", drifting(0.0, 0.0, 1.0));
    game.add("by position", drifting(0.0, 5.0, 1.0));
    let raft = game.add("raft", at(0.0, 10.0));
    game.add("by parent", (drifting(0.0, 0.0, 1.0), ChildOf(raft)));
    game.step_frames(3);
    game.edit("by transform").insert(at(30.0, 0.0));
    game.edit("by position").get_mut::<Position>().unwrap().x = 30.0;
    game.edit("raft").insert(at(30.0, 10.0));

    game.save_and_restore(SaveFormat::Compact).step();
    for name in ["by transform", "by position", "by parent"] {
        assert!((game.read::<Position>(name).x - 30.0).abs() < 0.1, "{name}");
    }
}

#[test]
fn an_interpolated_body_goes_on_from_its_last_step() {
    let mut game = new_game();
    game.add("ball", (drifting(0.0, 0.0, 64.0), TransformInterpolation));
    game.step_frames(3).step_by(Harness::FRAME / 2);
    let before = game.read::<Position>("ball").x;
    assert!(game.read::<Transform>("ball").translation.x < before - 0.1);

    let save = game.world().save_game().unwrap();
    let mut second = new_game();
    second.step().world_mut().restore_game(save);
    assert_eq!(second.step().read::<Position>("ball").x, before + 1.0);
}

#[test]
fn a_collider_that_was_attached_by_hand_stays_attached() {
    let mut game = new_game();
    game.add("shield", (ball(0.5), at(2.0, 0.0)));
    let body = game.add("knight", drifting(0.0, 0.0, 0.0));
    game.edit("shield").insert(ColliderOf { body });
    game.step_frames(2)
        .save_and_restore(SaveFormat::Compact)
        .step();
    let shield = game.named("shield");
    assert!(game.read::<RigidBodyColliders>("knight").contains(&shield));
}

#[test]
fn a_body_that_was_saved_hidden_or_switched_off_works_when_it_is_back() {
    let mut game = new_game();
    game.add("ground", ground());
    game.add("hidden", falling(0.0, 1.0));
    game.add("off", falling(5.0, 1.0));
    game.step().edit("hidden").insert(Disabled);
    game.edit("off").insert(RigidBodyDisabled);
    game.step()
        .save_and_restore(SaveFormat::Compact)
        .step_frames(2);

    game.edit("hidden").remove::<Disabled>();
    game.edit("off").remove::<RigidBodyDisabled>();
    game.step_frames(64);
    for name in ["hidden", "off"] {
        assert!((game.read::<Position>(name).y - 0.5).abs() < 0.05, "{name}");
    }
}

#[test]
fn saved_contacts_last_only_while_they_touch() {
    let mut game = new_game();
    let sensor = (
        RigidBody::Static,
        ball(2.0),
        Sensor,
        CollidingEntities::default(),
    );
    game.add("trap", sensor);
    game.add("stays", drifting(0.0, 1.0, 0.0));
    game.add("leaves", drifting(0.0, -1.0, 0.0));
    game.step_frames(2).edit("leaves").insert(at(50.0, 0.0));
    game.save_and_restore(SaveFormat::Compact);
    assert_eq!(game.read::<CollidingEntities>("trap").len(), 2);

    let touching = game.step().read::<CollidingEntities>("trap");
    assert_eq!(
        Vec::from_iter(touching.iter().copied()),
        [game.named("stays")]
    );
}

#[test]
fn casters_keep_their_shape_and_what_they_ignore() {
    for format in [SaveFormat::Text, SaveFormat::Compact] {
        let mut game = new_game();
        let glass = game.add("glass", (RigidBody::Static, ball(0.5), at(3.0, 0.0)));
        game.add("target", (RigidBody::Static, ball(0.5), at(10.0, 0.0)));
        let filter = SpatialQueryFilter::from_excluded_entities([glass]);
        let ray = RayCaster::new(Vector::ZERO, Direction::X).with_query_filter(filter.clone());
        let mut sweep = ShapeCaster::default()
            .with_direction(Direction::X)
            .with_query_filter(filter);
        sweep.shape = ball(2.0);
        game.add(
            "eye",
            (ray, sweep, at(0.0, 0.0), ActiveCollisionHooks::FILTER_PAIRS),
        );
        game.step().save_and_restore(format).step_frames(2);

        let target = game.named("target");
        assert_eq!(game.read::<RayHits>("eye")[0].entity, target);
        let hit = game.read::<ShapeHits>("eye")[0];
        assert!(
            hit.entity == target && (hit.distance - 7.5).abs() < 0.01,
            "{hit:?}"
        );
        assert_eq!(
            game.read::<ActiveCollisionHooks>("eye"),
            ActiveCollisionHooks::FILTER_PAIRS
        );
    }
}

#[test]
fn a_hundred_restores_leave_the_counts_as_they_were() {
    let mut game = new_game();
    add_pendulum(&mut game);
    add_sleeping_stack(&mut game);
    let cart = game.add("cart", drifting(0.0, 3.0, 1.0));
    game.add("wheel", (ball(0.3), at(1.0, 0.0), ChildOf(cart)));
    let counts = |game: &mut Harness| {
        let world = game.world();
        [
            world.resource::<SolverBodies>().len(),
            world.resource::<JointGraph>().graph().edge_count(),
            game.count::<Without<bevy::ecs::resource::IsResource>>(),
            game.count::<With<RigidBody>>(),
            game.count::<With<Collider>>(),
            game.count::<With<Sleeping>>(),
        ]
    };
    let before = counts(game.step());
    assert_eq!(before[3..], [6, 6, 2]);
    for round in 0..100 {
        let format = [SaveFormat::Text, SaveFormat::Compact][round % 2];
        assert_eq!(
            counts(game.save_and_restore(format).step()),
            before,
            "round {round}"
        );
    }
}

#[test]
fn the_doctor_asks_for_the_adapter() {
    let findings = |mut game: Harness| {
        game.add("ball", falling(0.0, 0.0));
        game.step().world().save_game().unwrap();
        game.world_mut().checkup().to_string()
    };
    let without = findings(app((TransformPlugin, PhysicsPlugins::default())));
    assert!(without.contains("AvianLifecyclePlugin"), "{without}");
    assert!(!findings(new_game()).contains("Avian"));
}

#[test]
fn a_pool_spawns_bodies_anew_and_they_fall_as_any_other() {
    let mut game = new_game();
    let replace = |mut old: Query<&mut DestroyEntity, With<RigidBody>>,
                   mut buffer: InstantiateCommands| {
        old.iter_mut().for_each(|mut body| body.enable());
        buffer.spawn_pooled((
            Name::new("ball"),
            RigidBody::Dynamic,
            ball(0.5),
            at(0.0, 0.0),
        ));
    };
    game.reuse_despite_hooks::<RigidBody, (ColliderOf, RigidBodyColliders)>()
        .add_systems(Update, replace);
    let first = game.step_frames(2).read::<Position>("ball");
    assert!(first.y < 0.0);
    assert_eq!(game.step_frames(5).read::<Position>("ball"), first);
    assert_eq!(game.world().resource::<LifecycleStats>().reuses, 0);
    assert_eq!(game.world().resource::<SolverBodies>().len(), 1);
}

#[test]
fn a_lingering_body_falls_on_and_is_left_out_of_a_save() {
    let mut game = new_game();
    let cart = game.add("cart", (falling(0.0, 0.0), Linger::secs(0.25)));
    game.add("wheel", (ball(0.3), at(1.0, 0.0), ChildOf(cart)));
    game.step().edit("cart").destroy();
    let before = game.step().read::<Position>("cart");
    assert!(game.step().has::<Remains>("wheel") && game.read::<Position>("cart").y < before.y);

    game.save_and_restore(SaveFormat::Compact).step();
    assert_eq!(game.count::<With<Collider>>(), 0);
    assert!(game.world().resource::<SolverBodies>().is_empty());
}
