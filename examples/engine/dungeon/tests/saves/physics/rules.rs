//! Fails when a new avian has a component that nobody has decided about.

use bevy::ecs::reflect::ReflectResource;

use super::scene::*;

/// The components that are a game's own data, and are saved. The adapter has conditions for
/// `ColliderOf`, `Position`, `Rotation` and `Sleeping`, and another form for `ShapeCaster`.
const SAVED: &str = "
    AccumulatedLocalAcceleration AngularDamping AngularInertia AngularVelocity CenterOfMass
    ColliderConstructor ColliderConstructorHierarchy ColliderDensity ColliderDisabled ColliderOf
    CollidingEntities CollisionEventsEnabled CollisionLayers CollisionMargin
    ConstantAngularAcceleration ConstantForce ConstantLinearAcceleration
    ConstantLocalAngularAcceleration ConstantLocalForce ConstantLocalLinearAcceleration
    ConstantLocalTorque ConstantTorque CustomPositionIntegration CustomVelocityIntegration
    DistanceJoint Dominance FixedJoint Friction GravityScale JointCollisionDisabled JointDamping
    JointDisabled JointForces LinearDamping LinearVelocity LockedAxes Mass MaxAngularSpeed
    MaxLinearSpeed NoAutoAngularInertia NoAutoCenterOfMass NoAutoMass Position PrismaticJoint
    RayCaster Restitution RevoluteJoint RigidBody RigidBodyDisabled Rotation Sensor ShapeCaster
    SleepThreshold SleepTimer Sleeping SleepingDisabled SpeculativeCcd SphericalJoint SweptCcd
    VelocityIntegrationData
";

#[test]
fn each_of_avians_components_is_known_to_be_data_or_has_a_rule() {
    let mut game = new_game();
    let a = game.add(
        "a",
        (
            falling(0.0, 0.0),
            RayCaster::default(),
            ShapeCaster::default(),
        ),
    );
    let b = game.add("b", falling(5.0, 0.0));
    game.add("child", (ball(0.1), ChildOf(a)));
    game.add("joint", DistanceJoint::new(a, b));
    game.add("joint", FixedJoint::new(a, b));
    game.add("joint", PrismaticJoint::new(a, b));
    game.add("joint", RevoluteJoint::new(a, b));
    game.add("joint", own_joint(a, b));
    game.step().add("not yet stepped", falling(9.0, 0.0));

    let save = game.world().save_with(SaveRequest::game()).unwrap();
    assert_eq!(save.report().skipped_components, [""; 0]);
    let excluded = &save.report().excluded_components;

    let (avian, _) = RigidBody::type_path().split_once("::").unwrap();
    let registry = game.world().resource::<AppTypeRegistry>().read();
    let components: Vec<_> = (registry.iter())
        .filter(|ty| ty.contains::<ReflectComponent>() && !ty.contains::<ReflectResource>())
        .map(|ty| ty.type_info().type_path_table())
        .filter(|names| names.crate_name() == Some(avian))
        .collect();
    assert!(
        components.len() > 70,
        "only {} are registered",
        components.len()
    );
    let undecided: Vec<_> = (components.iter())
        .filter(|names| {
            !SAVED
                .split_whitespace()
                .any(|saved| saved == names.short_path())
        })
        .map(|names| names.path())
        .filter(|path| !excluded.iter().any(|name| name == path))
        .collect();
    assert!(
        undecided.is_empty(),
        "read avian's source for {undecided:#?}. If one is derived, give it `never_save` in the \
         adapter and a holder in this test. Otherwise add it to `SAVED`",
    );
}
