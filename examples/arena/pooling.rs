//! Starts what is short-lived, with a pool or without.

use bevy_ecs::{bundle::NoBundleEffect, prelude::*};
use bevy_lifespan::PhaseWriter;

/// Whether shots and debris take over those that have just died.
#[derive(Resource, Clone, Copy)]
pub struct Pooling(pub bool);

impl Pooling {
    pub fn spawn(self, buffer: &mut PhaseWriter, bundle: impl Bundle<Effect: NoBundleEffect>) {
        if self.0 {
            buffer.spawn_pooled(bundle);
        } else {
            buffer.spawn(bundle);
        }
    }
}
