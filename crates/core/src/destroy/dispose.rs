use bevy_ecs::prelude::*;

use crate::death::Doomed;

type Disposer = Box<dyn FnMut(&mut World, Entity) + Send + Sync>;

/// Functions that release what a component holds, in the order in which they were added.
#[derive(Resource, Default)]
pub(crate) struct Disposers(Vec<Disposer>);

impl Disposers {
    pub fn add<T: Component>(
        &mut self,
        mut dispose: impl FnMut(T, &mut World) + Send + Sync + 'static,
    ) {
        self.0.push(Box::new(move |world, entity| {
            let entity = world.get_entity_mut(entity).ok();
            if let Some(component) = entity.and_then(|mut entity| entity.take::<T>()) {
                dispose(component, world);
            }
        }));
    }

    /// Returns whether any entity was to be disposed of.
    pub(super) fn run(world: &mut World, doomed: &[Doomed]) -> bool {
        if !doomed.iter().any(|doomed| doomed.disposes) {
            return false;
        }
        let mut disposers = core::mem::take(&mut world.get_resource_or_init::<Self>().0);
        for doomed in doomed.iter().filter(|doomed| doomed.disposes) {
            for dispose in &mut disposers {
                crate::contain::contain(world, "a disposer", |world| dispose(world, doomed.entity));
            }
        }
        world
            .get_resource_or_init::<Self>()
            .0
            .splice(0..0, disposers);
        true
    }
}
