use std::sync::{Arc, RwLockReadGuard};

use bevy_ecs::{
    batching::BatchingStrategy,
    change_detection::Tick,
    prelude::*,
    query::QueryItem,
    system::{
        ReadOnlySystemParam, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError,
    },
    world::unsafe_world_cell::UnsafeWorldCell,
};

use super::{
    copies::{Copied, Copies, CopiesOf, Lists},
    data::{Fetch, LeavingData, Refs},
    record::LeavingPass,
};
use crate::{
    death::Death,
    pass::{PassIter, PassParIter, PassQuery},
};

type Live<'w, 's, T> = PassQuery<'w, 's, LeavingPass, (Entity, Fetch<T>)>;

/// The entities with a `T` that are ending their stay in this world, for `DestroySystemGroup`.
///
/// It shows each entity that has [entered](crate::Entering) once, however it goes. `T` is a
/// component that is `Clone`, or a tuple of them, and an item is `(Entity, &T)` or
/// `(Entity, (&A, &B))`.
///
/// After anyone's direct `despawn`, it shows a copy of `T` in the next round, with the reason
/// [`Despawned`](crate::DestroyReason::Despawned). That entity is gone by then, so use its id only
/// as a key. An entity that has lost its `T` is not shown. In another schedule the system fails
/// with an error.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Clone)]
/// struct Weight(u32);
///
/// #[derive(Resource, Default)]
/// struct Load(u32);
///
/// fn add(new: Entering<&Weight>, mut load: ResMut<Load>) {
///     load.0 += new.iter().map(|weight| weight.0).sum::<u32>();
/// }
///
/// fn take_off(gone: Leaving<Weight>, mut load: ResMut<Load>) {
///     for (_entity, weight) in &gone {
///         load.0 -= weight.0;
///     }
/// }
///
/// let mut game = Harness::default();
/// game.init_resource::<Load>()
///     .add_systems(InitializeSystemGroup, add)
///     .add_systems(DestroySystemGroup, take_off);
/// let barrel = game.world_mut().spawn((Weight(40), Lifecycle::default())).id();
/// assert_eq!(game.step().world().resource::<Load>().0, 40);
///
/// game.world_mut().despawn(barrel);
/// assert_eq!(game.step().world().resource::<Load>().0, 0);
/// ```
pub struct Leaving<'w, 's, T: LeavingData> {
    live: Live<'w, 's, T>,
    copies: RwLockReadGuard<'s, Lists<T>>,
}

#[inline]
fn live_item<'a, T: LeavingData>(
    (entity, item): (Entity, QueryItem<'a, '_, Fetch<T>>),
) -> (Entity, Refs<'a, T>) {
    (entity, T::from_item(item))
}

fn copied_item<T: LeavingData>(copy: &Copied<T>) -> (Entity, Refs<'_, T>) {
    (copy.entity, copy.data.refs())
}

impl<'s, T: LeavingData> Leaving<'_, 's, T> {
    /// Iterates over the copies, then over the entities of the pass, alike on every run.
    pub fn iter(&self) -> LeavingIter<'_, 's, T> {
        LeavingIter {
            copies: self.copies.shown.iter(),
            live: self.live.iter(),
        }
    }

    /// Iterates in parallel.
    pub fn par_iter(&self) -> LeavingParIter<'_, 's, T> {
        LeavingParIter {
            copies: &self.copies.shown,
            live: self.live.par_iter(),
        }
    }

    /// Iterates over every item, with the reason and origin of its death.
    pub fn with_deaths(&self) -> impl Iterator<Item = ((Entity, Refs<'_, T>), Death)> {
        let copies = (self.copies.shown.iter()).map(|copy| (copied_item(copy), copy.death));
        copies.chain((self.live.detailed()).map(|(item, death)| (live_item::<T>(item), death)))
    }

    /// Iterates over deaths by request or timer.
    pub fn killed(&self) -> impl Iterator<Item = (Entity, Refs<'_, T>)> {
        (self.with_deaths()).filter_map(|(item, death)| death.reason.is_kill().then_some(item))
    }

    /// Why `entity` leaves, if it is shown here. In a loop, [`Self::with_deaths`] is faster.
    pub fn death(&self, entity: Entity) -> Option<Death> {
        if self.live.contains(entity) {
            return self.live.detail(entity);
        }
        let mut copies = self.copies.shown.iter();
        copies.find_map(|copy| (copy.entity == entity).then_some(copy.death))
    }

    /// Whether `entity` is shown here.
    pub fn contains(&self, entity: Entity) -> bool {
        self.death(entity).is_some()
    }

    /// Whether nothing is shown.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// How many entities are shown.
    pub fn count(&self) -> usize {
        self.copies.shown.len() + self.live.count()
    }
}

/// Iterates over a [`Leaving`].
#[must_use = "it visits nothing until it is iterated"]
pub struct LeavingIter<'a, 's, T: LeavingData> {
    copies: core::slice::Iter<'a, Copied<T>>,
    live: PassIter<'a, 's, (Entity, Fetch<T>), ()>,
}

impl<'a, T: LeavingData> Iterator for LeavingIter<'a, '_, T> {
    type Item = (Entity, Refs<'a, T>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match self.copies.next() {
            Some(copy) => Some(copied_item(copy)),
            None => self.live.next().map(live_item::<T>),
        }
    }

    #[inline(always)]
    fn fold<B, Visit: FnMut(B, Self::Item) -> B>(self, all: B, mut visit: Visit) -> B {
        let all = self.copies.map(copied_item).fold(all, &mut visit);
        self.live.map(live_item::<T>).fold(all, visit)
    }
}

impl<'a, 's, T: LeavingData> IntoIterator for &'a Leaving<'_, 's, T> {
    type Item = (Entity, Refs<'a, T>);
    type IntoIter = LeavingIter<'a, 's, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// Runs a closure over a [`Leaving`], in parallel. The copies run on the calling thread.
#[must_use = "it visits nothing until `for_each` is called"]
pub struct LeavingParIter<'a, 's, T: LeavingData> {
    copies: &'a [Copied<T>],
    live: PassParIter<'a, 's, (Entity, Fetch<T>), ()>,
}

impl<'a, T: LeavingData> LeavingParIter<'a, '_, T> {
    /// Sets how the pass is cut into tasks.
    pub fn batching_strategy(mut self, batching: BatchingStrategy) -> Self {
        self.live = self.live.batching_strategy(batching);
        self
    }

    /// Runs `visit` for each item, in no fixed order.
    pub fn for_each(self, visit: impl Fn((Entity, Refs<'a, T>)) + Send + Sync) {
        self.copies.iter().map(copied_item).for_each(&visit);
        self.live.for_each(|item| visit(live_item::<T>(item)));
    }
}

#[expect(
    unsafe_code,
    reason = "`SystemParam` is unsafe to implement, and the derive cannot hold a lock's guard"
)]
// SAFETY: each method is that of the pass query, and the copies are outside the world.
unsafe impl<T: LeavingData> SystemParam for Leaving<'_, '_, T> {
    type State = (
        <Live<'static, 'static, T> as SystemParam>::State,
        Arc<CopiesOf<T>>,
    );
    type Item<'w, 's> = Leaving<'w, 's, T>;

    fn init_state(world: &mut World) -> Self::State {
        (Live::<T>::init_state(world), Copies::of(world))
    }

    fn init_access(
        (live, _): &Self::State,
        meta: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        Live::<T>::init_access(live, meta, access, world);
    }

    fn apply((live, _): &mut Self::State, meta: &SystemMeta, world: &mut World) {
        Live::<T>::apply(live, meta, world);
    }

    unsafe fn get_param<'w, 's>(
        (live, copies): &'s mut Self::State,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        Ok(Leaving {
            // SAFETY: the caller's contract is the same for the pass query.
            live: unsafe { Live::<T>::get_param(live, meta, world, tick) }?,
            copies: copies.read(),
        })
    }
}

#[expect(unsafe_code, reason = "the marker trait is unsafe")]
// SAFETY: the pass query only reads.
unsafe impl<T: LeavingData> ReadOnlySystemParam for Leaving<'_, '_, T> {}
