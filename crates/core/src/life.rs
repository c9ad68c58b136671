//! Tells the lives of a pooled entity apart, since its `Entity` repeats.

use core::sync::atomic::{AtomicU64, Ordering};

use bevy_ecs::{entity::MapEntities, prelude::*};
use bevy_reflect::Reflect;

use crate::destroy_flag::DestroyEntity;

/// A number that is higher than any handed out before, in any world. It orders system runs and
/// reuses among each other.
pub(crate) fn next_serial() -> u64 {
    static SERIALS: AtomicU64 = AtomicU64::new(1);
    SERIALS.fetch_add(1, Ordering::Relaxed)
}

/// Counts the lives of an entity that a pooled spawn made. Each reuse begins another.
///
/// The `Entity` stays the same from life to life. To refer to one life, keep a [`LifeHandle`],
/// whose example shows both.
#[derive(Component, Reflect, Debug)]
#[component(immutable)]
#[require(DestroyEntity)]
#[reflect(Component, Debug)]
#[type_path = "bevy_lifespan"]
pub struct Pooled {
    lives: u32,
    /// The serial at which this life began, in halves that need no padding.
    #[reflect(ignore)]
    began: [u32; 2],
}

impl Pooled {
    pub(crate) const FIRST: Self = Self {
        lives: 1,
        began: [0; 2],
    };

    /// How many lives the entity has had, with this one.
    pub fn lives(&self) -> u32 {
        self.lives
    }

    /// A handle to the present life of `entity`, which must be the one that has this component.
    pub fn life(&self, entity: Entity) -> LifeHandle {
        let number = self.lives;
        LifeHandle { entity, number }
    }

    #[inline]
    pub(crate) fn next(&self, serial: u64) -> Self {
        Self {
            lives: self.lives.wrapping_add(1),
            began: [(serial >> u32::BITS) as u32, serial as u32],
        }
    }

    /// Whether `entity` has been reused since `serial` was handed out.
    #[inline]
    pub(crate) fn was_reused_since(world: &World, entity: Entity, serial: u64) -> bool {
        (world.get::<Self>(entity)).is_some_and(
            |Self {
                 began: [high, low], ..
             }| u64::from(*high) << u32::BITS | u64::from(*low) > serial,
        )
    }
}

/// Names one life of an entity. Keep it in place of an `Entity` that may be pooled.
///
/// It is also a target for phase commands, which are dropped once that life is over. For an entity
/// that is not pooled it is as good as the `Entity`, and a save remaps it like one.
///
/// A life is over when the round that destroys it has removed or reused the entity. A marked entity
/// and [`Remains`](crate::Remains) still count as current, so filter by [`Alive`](crate::Alive)
/// where that matters.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let shoot = |mut buffer: InstantiateCommands| buffer.spawn_pooled(Name::new("shot"));
/// game.add_systems(Update, shoot);
///
/// let world = game.step_frames(2).world_mut();
/// let shot = world.query_filtered::<Entity, With<Pooled>>().single(world).unwrap();
/// let life = LifeHandle::of(world, shot).unwrap();
/// world.entity_mut(shot).destroy();
///
/// game.step(); // The next shot takes the entity over.
/// assert_eq!(game.world().get::<Pooled>(shot).unwrap().lives(), 2);
/// assert!(!life.is_current(game.world()));
/// ```
#[derive(Reflect, MapEntities, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[reflect(Clone, Debug, PartialEq, Hash)]
#[type_path = "bevy_lifespan"]
pub struct LifeHandle {
    #[entities]
    entity: Entity,
    number: u32,
}

impl LifeHandle {
    fn new(entity: Entity, pooled: Option<&Pooled>) -> Self {
        pooled.unwrap_or(&Pooled::FIRST).life(entity)
    }

    /// The present life of `entity`, if that exists. In a system, use [`LifeHandles::of`].
    pub fn of(world: &World, entity: Entity) -> Option<Self> {
        Some(Self::new(entity, world.get_entity(entity).ok()?.get()))
    }

    /// The entity, which may have begun another life by now.
    pub fn entity(self) -> Entity {
        self.entity
    }

    /// Whether the entity still exists, in this life. In a system, use [`LifeHandles::get`].
    pub fn is_current(self, world: &World) -> bool {
        Self::of(world, self.entity) == Some(self)
    }
}

/// A system parameter that makes and checks a [`LifeHandle`]. Hidden entities count as gone.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Homing(LifeHandle);
///
/// fn give_up(missiles: Query<(Entity, &Homing)>, lives: LifeHandles, mut commands: Commands) {
///     for (missile, Homing(target)) in &missiles {
///         if lives.get(*target).is_none() {
///             commands.entity(missile).destroy();
///         }
///     }
/// }
///
/// let mut game = Harness::default();
/// let world = game.add_systems(Update, give_up).world_mut();
/// let target = world.spawn(Lifecycle::default()).destroy().id();
/// let life = LifeHandle::of(world, target).unwrap();
/// let missile = world.spawn(Homing(life)).id();
/// assert!(game.step_frames(2).world().get_entity(missile).is_err());
/// ```
#[derive(bevy_ecs::system::SystemParam)]
pub struct LifeHandles<'w, 's> {
    all: Query<'w, 's, Option<&'static Pooled>>,
}

impl LifeHandles<'_, '_> {
    /// The present life of `entity`, if that exists.
    pub fn of(&self, entity: Entity) -> Option<LifeHandle> {
        Some(LifeHandle::new(entity, self.all.get(entity).ok()?))
    }

    /// The entity of `life`, unless that life is over.
    pub fn get(&self, life: LifeHandle) -> Option<Entity> {
        (self.of(life.entity) == Some(life)).then_some(life.entity)
    }
}
