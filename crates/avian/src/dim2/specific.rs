//! What only `avian2d` has.

use avian2d::{
    collision::collider::{EllipseColliderShape, RegularPolygonColliderShape},
    parry::{math::Pose, shape::SharedShape},
};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// A collider's shape. Parry cannot write the two that avian adds, alone or in a compound.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Shape {
    Ellipse(Ellipse),
    RegularPolygon(RegularPolygon),
    Compound(Parts),
    Parry(SharedShape),
}

/// The parts of a compound. They are checked when read, since parry panics on bad ones.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Vec<(Pose, Shape)>", into = "Vec<(Pose, Shape)>")]
pub(super) struct Parts(Vec<(Pose, Shape)>);

impl From<Parts> for Vec<(Pose, Shape)> {
    fn from(parts: Parts) -> Self {
        parts.0
    }
}

impl TryFrom<Vec<(Pose, Shape)>> for Parts {
    type Error = &'static str;

    fn try_from(parts: Vec<(Pose, Shape)>) -> Result<Self, Self::Error> {
        let is_composite = |part: &Shape| match part {
            Shape::Compound(_) => true,
            Shape::Parry(shape) => shape.as_composite_shape().is_some(),
            _ => false,
        };
        if parts.is_empty() || parts.iter().any(|(_, part)| is_composite(part)) {
            return Err("a compound collider is made of one or more simple shapes");
        }
        Ok(Self(parts))
    }
}

impl From<SharedShape> for Shape {
    fn from(shape: SharedShape) -> Self {
        if let Some(EllipseColliderShape(ellipse)) = shape.as_shape() {
            Self::Ellipse(*ellipse)
        } else if let Some(RegularPolygonColliderShape(polygon)) = shape.as_shape() {
            Self::RegularPolygon(*polygon)
        } else if let Some(compound) = shape.as_compound() {
            let parts = compound.shapes().iter().cloned();
            Self::Compound(Parts(parts.map(|(at, part)| (at, part.into())).collect()))
        } else {
            Self::Parry(shape)
        }
    }
}

impl From<Shape> for SharedShape {
    fn from(shape: Shape) -> Self {
        match shape {
            Shape::Ellipse(ellipse) => Self::new(EllipseColliderShape(ellipse)),
            Shape::RegularPolygon(polygon) => Self::new(RegularPolygonColliderShape(polygon)),
            Shape::Compound(Parts(parts)) => {
                let parts = parts.into_iter().map(|(at, part)| (at, part.into()));
                Self::compound(parts.collect())
            }
            Shape::Parry(shape) => shape,
        }
    }
}

pub(super) type Scale = Vec2;

/// How the colliders of this model were built. Saves hold its path, which differs by dimension.
#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_lifespan::avian2d"]
pub(super) struct ModelColliders(pub(super) avian2d::prelude::ColliderConstructorHierarchy);

/// Avian keeps this type to itself, but reflects it.
pub(super) const ANCESTOR_MARKER: &str = "avian2d::ancestor_marker::AncestorMarker\
    <avian2d::collision::collider::backend::ColliderMarker>";

pub(super) fn widen(vector: Vec2) -> Vec3 {
    vector.extend(0.0)
}

pub(super) fn flatten(vector: Vec3) -> Vec2 {
    vector.truncate()
}

/// A placement that turns the plane over reverses it.
pub(super) fn turn_spin(spin: &mut avian2d::prelude::AngularVelocity, at: &Transform) {
    spin.0 *= (at.rotation * Vec3::Z).z.signum();
}
