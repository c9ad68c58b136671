//! The pooled spawns that wait for a destroy step.

use core::any::Any;
use std::collections::VecDeque;

use bevy_ecs::{bundle::NoBundleEffect, component::ComponentId, prelude::*};

use super::{
    layout::Layout,
    overwrite::{Overwrite, Scratch},
};

/// Instances of one bundle or one prefab that are to come into the world, oldest first.
pub(crate) trait Request: Any + Send + Sync {
    fn name(&self) -> &'static str;

    fn len(&self) -> usize;

    fn layout(&self, world: &mut World) -> Layout;

    /// Whether [`Self::overwrite`] can write a part. It asks `check` about each bundle, in order.
    fn can_overwrite(&self, part: usize, check: &mut ConstructorCheck) -> bool;

    /// Writes one part of the oldest instances, which are used up with part 0.
    fn overwrite(&mut self, part: usize, rows: &mut Overwrite);

    /// Inserts the oldest instance on `entities`, one for each part.
    fn insert(&mut self, world: &mut World, entities: &[Entity]);

    /// Spawns all that are left.
    fn spawn(self: Box<Self>, world: &mut World);
}

/// Finds out whether the required components of a part can be made without `insert`.
pub(crate) struct ConstructorCheck<'a> {
    pub(super) world: &'a mut World,
    pub(super) scratch: &'a mut Scratch,
    /// The required components that no bundle has shown to bring.
    pub(super) missing: Vec<ComponentId>,
}

impl ConstructorCheck<'_> {
    /// Whether `B` can bring the missing components that it requires.
    pub fn bundle<B: Bundle<Effect: NoBundleEffect>>(&mut self) -> bool {
        let bundle = self.world.register_bundle::<B>();
        let is_required = |id: &mut ComponentId| bundle.required_components().contains(id);
        let required: Vec<_> = self.missing.extract_if(.., is_required).collect();
        required.is_empty() || self.scratch.constructs::<B>(self.world, &required)
    }
}

#[derive(Resource, Default)]
pub(crate) struct PooledSpawns {
    pub(super) waiting: VecDeque<Box<dyn Request>>,
    pub(super) scratch: Scratch,
}

impl PooledSpawns {
    /// The waiting request that `is_same`, or else a new one.
    pub fn entry<R: Request>(
        world: &mut World,
        is_same: impl Fn(&R) -> bool,
        new: impl FnOnce() -> R,
    ) -> &mut R {
        let waiting = &mut world.get_resource_or_init::<Self>().into_inner().waiting;
        let is_same = |request: &dyn Any| request.downcast_ref().is_some_and(&is_same);
        let position = waiting.iter().rposition(|request| is_same(&**request));
        let position = position.unwrap_or_else(|| {
            waiting.push_back(Box::new(new()));
            waiting.len() - 1
        });
        let request: &mut dyn Any = &mut *waiting[position];
        request.downcast_mut().expect("it was found by its type")
    }

    pub fn are_waiting(world: &World) -> bool {
        (world.get_resource::<Self>()).is_some_and(|all| !all.waiting.is_empty())
    }

    /// Drops what waits, as shutdown does with the buffers.
    pub fn clear(world: &mut World) {
        if let Some(mut all) = world.get_resource_mut::<Self>() {
            all.waiting.clear();
        }
    }
}
