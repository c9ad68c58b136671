//! The ways to ask for a death.

use bevy_ecs::{entity::EntityIndexSet, prelude::*, system::EntityCommands};

use super::forced::{ForcedDestroy, ForcedList};
use crate::{
    buffer::{PhaseWriter, Target},
    death::{Death, DestroyReason},
    destroy_flag::DestroyEntity,
    enableable::Enableable,
    linger::Remains,
};

/// What the next destroy step must do besides reading the flags.
#[derive(Resource, Default)]
pub struct DestroyRequests {
    forced: ForcedList,
    pub(super) disposals: EntityIndexSet,
}

impl DestroyRequests {
    /// Moves the forced deaths to the end of `list`.
    pub(super) fn take_forced(world: &mut World, list: &mut ForcedList) {
        if let Some(mut requests) = world.get_resource_mut::<Self>() {
            list.append(core::mem::take(&mut requests.forced));
        }
    }
}

impl Extend<ForcedDestroy> for DestroyRequests {
    fn extend<T: IntoIterator<Item = ForcedDestroy>>(&mut self, forced: T) {
        self.forced.extend(forced);
    }
}

/// Ends an entity through `DestroySystemGroup`, from [`EntityCommands`] or [`EntityWorldMut`].
///
/// A request only marks the entity, which stays in queries until the next round. From `Update`,
/// that round is in the next frame, so filter by [`Alive`](crate::Alive) meanwhile. A request adds
/// `DestroyEntity` where it is missing, and does nothing to an entity that is gone.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let goblin = game.world_mut().spawn(Lifecycle::default()).id();
/// game.add_systems(Update, move |mut commands: Commands| {
///     commands.entity(goblin).destroy();
/// });
///
/// assert!(game.step().world().get_entity(goblin).is_ok());
/// assert!(game.step().world().get_entity(goblin).is_err());
/// ```
pub trait DestroyExt: sealed::Sealed {
    /// Marks the entity for destruction in the next round.
    fn destroy(&mut self) -> &mut Self;

    /// Like [`Self::destroy`], and also runs the disposers registered for the components of the
    /// entity and of all that it owns.
    fn dispose(&mut self) -> &mut Self;

    /// Passes in the server's removal of this `Ghost`. It dies in the next round, and that
    /// cannot be cancelled.
    fn confirm_removal(&mut self) -> &mut Self {
        self.confirm_removal_for(DestroyReason::Request)
    }

    /// Like [`Self::confirm_removal`], with the server's reason. One that is no kill overrules a
    /// pending local request.
    fn confirm_removal_for(&mut self, reason: DestroyReason) -> &mut Self;

    /// Has these [`Remains`] despawned in the next round, with all that they own, whatever time
    /// they have left. It does nothing to an entity that is not remains.
    fn release_remains(&mut self) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_ecs::world::EntityWorldMut<'_> {}
    impl Sealed for bevy_ecs::system::EntityCommands<'_> {}
}

impl DestroyExt for EntityWorldMut<'_> {
    fn release_remains(&mut self) -> &mut Self {
        if !self.is_despawned()
            && let Some(Death { reason, origin }) = self.get().map(Remains::death)
        {
            let forced = ForcedDestroy::new(self.id(), reason, origin).even_if_remains();
            self.world_scope(|world| {
                world
                    .get_resource_or_init::<DestroyRequests>()
                    .extend([forced])
            });
        }
        self
    }

    fn destroy(&mut self) -> &mut Self {
        if self.is_despawned() {
            return self;
        }
        match self.get_mut::<DestroyEntity>() {
            Some(flag) if flag.is_enabled() => {}
            Some(mut flag) => flag.enable(),
            None => {
                let reason = Some(DestroyReason::Request);
                self.insert(DestroyEntity { reason });
            }
        }
        self
    }

    fn dispose(&mut self) -> &mut Self {
        let entity = self.destroy().id();
        self.world_scope(|world| {
            world
                .get_resource_or_init::<DestroyRequests>()
                .disposals
                .insert(entity)
        });
        self
    }

    fn confirm_removal_for(&mut self, reason: DestroyReason) -> &mut Self {
        if self.is_despawned() {
            return self;
        }
        let mut flag = self.entry::<DestroyEntity>().or_default().into_mut();
        if reason.is_kill() {
            flag.mark(reason);
        } else {
            flag.reason = Some(reason);
        }
        let forced = ForcedDestroy::new(self.id(), reason, self.id()).even_if_ghost();
        self.world_scope(|world| {
            world
                .get_resource_or_init::<DestroyRequests>()
                .extend([forced])
        });
        self
    }
}

impl DestroyExt for EntityCommands<'_> {
    fn release_remains(&mut self) -> &mut Self {
        self.queue_silenced(|mut entity: EntityWorldMut| _ = entity.release_remains())
    }

    fn destroy(&mut self) -> &mut Self {
        self.queue_silenced(|mut entity: EntityWorldMut| _ = entity.destroy())
    }

    fn dispose(&mut self) -> &mut Self {
        self.queue_silenced(|mut entity: EntityWorldMut| _ = entity.dispose())
    }

    fn confirm_removal_for(&mut self, reason: DestroyReason) -> &mut Self {
        self.queue_silenced(move |mut entity: EntityWorldMut| {
            _ = entity.confirm_removal_for(reason)
        })
    }
}

impl PhaseWriter {
    /// Marks the target for destruction, enrolling it if need be.
    pub fn destroy(&mut self, target: impl Into<Target>) {
        self.record_on(target, |mut entity| _ = entity.destroy());
    }

    /// Like [`Self::destroy`], and also runs disposers. See [`DestroyExt::dispose`].
    pub fn dispose(&mut self, target: impl Into<Target>) {
        self.record_on(target, |mut entity| _ = entity.dispose());
    }

    /// Has the target despawned, if it is remains. See [`DestroyExt::release_remains`].
    pub fn release_remains(&mut self, target: impl Into<Target>) {
        self.record_on(target, |mut entity| _ = entity.release_remains());
    }
}
