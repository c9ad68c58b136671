use super::{avian::dynamics::solver::islands::BodyIslandNode, scene::*};

#[test]
fn a_joint_holds_and_swings_on_as_it_would_have() {
    let mut game = new_game();
    add_pendulum(&mut game);
    let mut both = game.step_frames(20).compare_restored(new_game());
    let second = both.assert_same_for(60).restored();
    let (hook, lamp) = (
        second.read::<Position>("hook"),
        second.read::<Position>("lamp"),
    );
    assert!((hook.distance(*lamp) - 3.0).abs() < 0.01 && lamp.x < hook.x);
}

#[test]
fn every_kind_of_joint_plays_on_the_same() {
    let kinds: [fn(EntityWorldMut, Entity, Entity); 4] = [
        |mut joint, a, b| _ = joint.insert(DistanceJoint::new(a, b).with_limits(2.0, 2.0)),
        |mut joint, a, b| {
            _ = joint.insert(FixedJoint::new(a, b).with_local_anchor1(Vector::X * 2.0))
        },
        |mut joint, a, b| _ = joint.insert(PrismaticJoint::new(a, b)),
        |mut joint, a, b| _ = joint.insert(RevoluteJoint::new(a, b).with_anchor(Vector::X)),
    ];
    for join in kinds {
        let mut game = new_game();
        let a = game.add("a", drifting(0.0, 0.0, -1.0));
        let b = game.add("b", falling(2.0, 0.0));
        game.add("joint", (JointCollisionDisabled, JointForces::new()));
        join(game.edit("joint"), a, b);
        let mut both = game.step_frames(10).compare_restored(new_game());
        both.tolerance(ROUNDING).assert_same_for(10);
    }
}

#[test]
fn a_joint_that_has_lost_its_body_is_restored_without_a_panic() {
    for lost in [&["lamp"][..], &["hook"], &["hook", "lamp"]] {
        let mut game = new_game();
        add_pendulum(&mut game);
        game.step_frames(2);
        for name in lost {
            game.edit(name).destroy();
        }
        for _ in 0..2 {
            game.step_frames(2).save_and_restore(SaveFormat::Compact);
        }
        assert!(game.step_frames(2).has::<DistanceJoint>("rope"));
    }
}

#[test]
fn a_joint_that_is_restored_in_a_pause_still_joins_its_bodies() {
    let mut game = new_game();
    let a = game.add("a", drifting(0.0, 0.0, 1.0));
    let b = game.add("b", drifting(2.0, 0.0, 1.0));
    game.add("rod", DistanceJoint::new(a, b).with_limits(2.0, 2.0));
    game.step_frames(2);
    (game.world_mut().resource_mut::<PauseGame>()).hold("menu", PauseMode::Full);
    game.step()
        .save_and_restore(SaveFormat::Compact)
        .step_frames(10);
    game.world_mut().resource_mut::<PauseGame>().release("menu");

    // In two islands, one could fall asleep while the other pulls.
    let [a, b] = ["a", "b"].map(|name| game.step().read::<BodyIslandNode>(name).island_id());
    assert_eq!(a, b);
}
