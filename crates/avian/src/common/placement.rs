//! Has `SubScene::at` move what avian keeps in the coordinates of the world.

use bevy::prelude::*;
use bevy_lifespan::prelude::*;

use super::{
    avian::{
        math::{ToF32Precision, ToRealPrecision},
        prelude::*,
    },
    specific::{flatten, turn_spin, widen},
};

pub(super) fn build(app: &mut App) {
    app.place_with::<Position>(|position, at| {
        if *position != Position::PLACEHOLDER {
            position.0 = flatten(at.transform_point(widen(position.0.f32()))).real();
        }
    })
    .place_with::<Rotation>(|rotation, at| {
        if *rotation != Rotation::PLACEHOLDER {
            *rotation = Rotation::from(at.rotation * Quat::from(*rotation));
        }
    })
    .place_with::<LinearVelocity>(|velocity, at| {
        velocity.0 = flatten(at.rotation * widen(velocity.0));
    })
    .place_with::<AngularVelocity>(turn_spin);
}
