//! Each kind of collider, through both forms of a save.

use bevy::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use bevy_lifespan_avian::AvianLifecyclePlugin;

use crate::support::{GameExt, app};

/// Compares a description of each collider before and after, at an uneven scale too.
fn check<C: Component + Clone>(
    new_game: fn() -> Harness,
    colliders: Vec<C>,
    describe: fn(&C) -> String,
) {
    for format in [SaveFormat::Text, SaveFormat::Compact] {
        let mut game = new_game();
        for (collider, scale) in colliders.iter().flat_map(|c| [(c, 1.0), (c, 2.0)]) {
            let scale = Transform::from_scale(Vec3::new(scale, 1.0, 1.0));
            game.add("shape", (collider.clone(), scale));
            let before = describe(&game.step().read("shape"));
            let after = describe(&game.save_and_restore(format).step().read("shape"));
            assert_eq!(after, before);
            game.edit("shape").despawn();
        }
    }
}

#[test]
fn every_2d_shape_comes_back() {
    use avian2d::prelude::*;
    let corners = vec![Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y * 2.0];
    let parts = [Collider::ellipse(1.0, 0.5), Collider::rectangle(1.0, 2.0)];
    let colliders = vec![
        Collider::circle(1.0),
        Collider::ellipse(1.0, 0.5),
        Collider::regular_polygon(1.0, 5),
        Collider::rectangle(1.0, 2.0),
        Collider::round_rectangle(1.0, 2.0, 0.1),
        Collider::capsule(0.5, 1.0),
        Collider::segment(Vec2::ZERO, Vec2::ONE),
        Collider::triangle(Vec2::ZERO, Vec2::X, Vec2::Y),
        Collider::polyline(corners.clone(), None),
        Collider::trimesh(corners.clone(), vec![[0, 1, 2], [0, 2, 3]]),
        Collider::convex_hull(&corners).unwrap(),
        Collider::heightfield(vec![0.0, 1.0, 0.5], Vec2::ONE),
        Collider::voxels(Vec2::ONE, &[IVec2::ZERO, IVec2::X]),
        Collider::compound(parts.map(|part| (Vec2::X, 0.5, part)).into()),
    ];
    let new_game = || {
        app((
            TransformPlugin,
            PhysicsPlugins::default(),
            AvianLifecyclePlugin::default(),
        ))
    };
    check(new_game, colliders, |collider| {
        let shape = collider.shape_scaled();
        let mass = shape.mass_properties(1.0).mass();
        format!(
            "{:?} {:?} {mass}",
            shape.shape_type(),
            shape.compute_local_aabb()
        )
    });
}

#[test]
fn every_3d_shape_comes_back() {
    use avian3d::prelude::*;
    let corners = vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
    let faces = vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
    let parts = [Collider::sphere(1.0), Collider::cuboid(1.0, 2.0, 3.0)];
    let colliders = vec![
        Collider::sphere(1.0),
        Collider::cuboid(1.0, 2.0, 3.0),
        Collider::round_cuboid(1.0, 2.0, 3.0, 0.1),
        Collider::cylinder(0.5, 1.0),
        Collider::cone(0.5, 1.0),
        Collider::capsule(0.5, 1.0),
        Collider::triangle(Vec3::ZERO, Vec3::X, Vec3::Y),
        Collider::polyline(corners.clone(), None),
        Collider::trimesh(corners.clone(), faces),
        Collider::convex_hull(&corners).unwrap(),
        Collider::heightfield(vec![vec![0.0, 1.0], vec![0.5, 0.2]], Vec3::ONE),
        Collider::voxels(Vec3::ONE, &[IVec3::ZERO, IVec3::X]),
        Collider::compound(parts.map(|part| (Vec3::X, Quat::IDENTITY, part)).into()),
    ];
    let new_game = || {
        app((
            TransformPlugin,
            PhysicsPlugins::default(),
            AvianLifecyclePlugin::default(),
        ))
    };
    check(new_game, colliders, |collider| {
        let shape = collider.shape_scaled();
        let mass = shape.mass_properties(1.0).mass();
        format!(
            "{:?} {:?} {mass}",
            shape.shape_type(),
            shape.compute_local_aabb()
        )
    });
}
