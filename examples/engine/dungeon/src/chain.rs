//! A chain of links on joints, which hangs across the hero's way.

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_lifespan::prelude::*;

const LINK_LENGTH: f32 = 0.8;

pub fn plugin(app: &mut App) {
    app.add_systems(InitializeSystemGroup, hang);
}

/// The fixed end of a chain.
#[derive(Component, Reflect)]
#[require(InitializeEntity)]
#[reflect(Component)]
#[type_path = "dungeon"]
pub struct Hook {
    pub links: u8,
}

/// A link, by its place in the chain.
#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "dungeon"]
pub struct Link(pub u8);

/// Once in a game: a chain comes back from its room's memory, or from the save.
fn hang(
    new: Initializing<(Entity, &Hook, &InSubScene)>,
    transforms: TransformHelper,
    mut commands: Commands,
) -> Result {
    for (hook, &Hook { links }, &room) in &new {
        let at = transforms.compute_global_transform(hook)?;
        commands.entity(hook).insert(RigidBody::Static);
        let half = Vec2::Y * LINK_LENGTH / 2.0;
        let (mut above, mut anchor) = (hook, Vec2::ZERO);
        for place in 0..links {
            let center = at.translation() - Vec3::Y * LINK_LENGTH * (f32::from(place) + 0.5);
            let body = (
                RigidBody::Dynamic,
                Collider::capsule(0.1, LINK_LENGTH - 0.2),
                LinearDamping(1.0),
                Transform::from_translation(center),
            );
            let link = commands.spawn((Link(place), body, room)).id();
            let joint = RevoluteJoint::new(above, link)
                .with_local_anchor1(anchor)
                .with_local_anchor2(half);
            commands.spawn((joint, JointCollisionDisabled, room));
            (above, anchor) = (link, -half);
        }
    }
    Ok(())
}
