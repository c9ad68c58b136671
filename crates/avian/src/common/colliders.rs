//! The saved forms of what avian hides from reflection.

use bevy::prelude::*;
use bevy_lifespan::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    avian::{parry::shape::SharedShape, physics_transform::ApplyPosToTransform, prelude::*},
    specific::{Scale, Shape},
};

/// As many as avian uses for a round shape that is scaled unevenly.
const SUBDIVISIONS: u32 = 10;

pub(super) fn build(app: &mut App) {
    app.save_as::<Collider, SavedCollider>(SavedCollider::new, SavedCollider::into_collider)
        .save_as_reflected::<ShapeCaster, SavedCaster>(SavedCaster::new, SavedCaster::into_caster)
        .save_as::<ActiveCollisionHooks, u8>(
            ActiveCollisionHooks::bits,
            ActiveCollisionHooks::from_bits_retain,
        )
        .save_as::<ApplyPosToTransform, ()>(|_| (), |()| ApplyPosToTransform);
}

/// The scaled shape is made again. It would double the size, and parry cannot write all of them.
#[derive(Reflect, Clone, Serialize, Deserialize)]
#[reflect(opaque, Clone, Serialize, Deserialize)]
struct SavedCollider {
    shape: Shape,
    scale: Scale,
}

impl SavedCollider {
    #[allow(clippy::useless_conversion, reason = "only 2D has its own `Shape`")]
    fn new(collider: &Collider) -> Self {
        Self {
            shape: collider.shape().clone().into(),
            scale: collider.scale(),
        }
    }

    #[allow(clippy::useless_conversion, reason = "only 2D has its own `Shape`")]
    fn into_collider(self) -> Collider {
        let mut collider = Collider::from(SharedShape::from(self.shape));
        collider.set_scale(self.scale, SUBDIVISIONS);
        collider
    }
}

/// Reflection reaches the entities that a caster ignores, but not its shape.
#[derive(Reflect)]
struct SavedCaster {
    caster: ShapeCaster,
    shape: SavedCollider,
}

impl SavedCaster {
    fn new(caster: &ShapeCaster) -> Self {
        let mut caster = caster.clone();
        let shape = SavedCollider::new(&std::mem::take(&mut caster.shape));
        Self { caster, shape }
    }

    fn into_caster(mut self) -> ShapeCaster {
        self.caster.shape = self.shape.into_collider();
        self.caster
    }
}
