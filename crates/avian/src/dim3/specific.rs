//! What only `avian3d` has.

use bevy::prelude::*;

/// A collider's shape. Parry can write all that avian makes.
pub(super) type Shape = avian3d::parry::shape::SharedShape;

pub(super) type Scale = Vec3;

/// How the colliders of this model were built. Saves hold its path, which differs by dimension.
#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_lifespan::avian3d"]
pub(super) struct ModelColliders(pub(super) avian3d::prelude::ColliderConstructorHierarchy);

/// Avian keeps this type to itself, but reflects it.
pub(super) const ANCESTOR_MARKER: &str = "avian3d::ancestor_marker::AncestorMarker\
    <avian3d::collision::collider::backend::ColliderMarker>";

pub(super) use core::convert::{identity as flatten, identity as widen};

pub(super) fn turn_spin(spin: &mut avian3d::prelude::AngularVelocity, at: &Transform) {
    spin.0 = at.rotation * spin.0;
}
